"""`lint`."""

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded

app = typer.Typer()


@app.command()
def lint(contract: ContractPath = DEFAULT_CONTRACT, recorded: Recorded = None) -> None:
    """Validate the contract and its cases, without calling anything."""
    from shipworthy.core.figures import counted
    from shipworthy.workflows.lint import validated

    found = validated(contract, recorded or ())
    sizes = (len(found.cases), "case"), (len(found.checks), "check"), (len(found.gates), "gate")
    screen = console.screen()
    for note in found.notes:
        screen.prose(note)
    screen.prose(f"{contract} is valid: {', '.join(counted(*size) for size in sizes)}.")
    console.out(screen)
