"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Shards

app = typer.Typer()


@app.command()
def report(
    runs: Shards = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write. Default: in the run's private folder."),
    ] = None,
    encrypt_to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY|ROLE", help="An age or SSH public key, or a role's keys. Repeatable."
        ),
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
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
