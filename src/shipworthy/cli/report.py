"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath

app = typer.Typer()


@app.command()
def report(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN", help="A run, or all of its shards. Default: the latest."),
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    output: Annotated[
        Path | None,
        typer.Option("--output", metavar="FILE", help="Default: in the run's private folder."),
    ] = None,
    encrypt_to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY|ROLE", help="An age or SSH public key, or a role's keys. Repeatable."
        ),
    ] = None,
) -> None:
    """Write a run's HTML report. This is private content."""
    from shipworthy.core.figures import counted
    from shipworthy.workflows.report import write_report

    console.seal()
    path, recipients, url = write_report(
        contract, runs or (), output=output, encrypt_to=encrypt_to or ()
    )
    screen = console.screen()
    screen.line(f"Report: {path}")
    if recipients.keys:
        keys = counted(len(recipients.keys), "key")
        screen.prose(f"Encrypted to {keys}. Open it with `age -d -i KEY -o report.html FILE`.")
        if recipients.keyless:
            screen.prose(f"No `ssh_key`, so not encrypted to: {', '.join(recipients.keyless)}.")
    else:
        screen.prose("It holds prompts and answers, and is not encrypted.", style="dim")
    if url:
        screen.line(f"Public output links to {url}")
    console.out(screen)
