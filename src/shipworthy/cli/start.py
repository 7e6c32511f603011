"""`init`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath
from shipworthy.report.public.commands import command
from shipworthy.report.screen import Cell

app = typer.Typer()

Template = Literal["support", "rag", "extraction", "coding", "agent"]


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where to write. Default: here.")
    ] = Path(),
    template: Annotated[
        Template | None, typer.Option(help="A kind of application. Default: the smallest start.")
    ] = None,
    ci: Annotated[
        Literal["github", "gitlab"] | None,
        typer.Option(help="Also write a pipeline; with an existing contract, only that."),
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
) -> None:
    """Write a first contract that runs without a key. No file is overwritten."""
    from shipworthy.workflows.init import write_starter

    path, created, steps = folder / contract, [], []
    if template or not (ci and path.exists()):
        created = write_starter(path, template or "minimal")
        steps.append(f"In {path}, point `target` at your application. Then write your own cases.")
    changes = dict.fromkeys(map(os.path.relpath, created), "Created")
    if ci:
        from shipworthy.workflows.ci_setup import remaining_steps, write_ci

        for written in write_ci(path, ci):
            verb = "Updated" if written.samefile(path) else "Created"
            changes.setdefault(os.path.relpath(written), verb)
        steps += remaining_steps(path, ci)

    screen = console.screen()
    for name, verb in changes.items():
        screen.line(Cell(verb, "green"), f" {name}")
    if not changes:
        screen.line("The CI files already exist, and were left as they are.")
    screen.blank()
    screen.line(Cell("Next", "bold"))
    screen.line("1. Try it: ", command(path, "run"), indent=2)
    for number, step in enumerate(steps, 2):
        screen.prose(f"{number}. {step}", indent=2, hang=3)
    console.out(screen)
