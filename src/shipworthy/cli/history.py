"""`status`, `history` and `contracts`."""

from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.contracts import contracts
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath

app = typer.Typer()

Format = Annotated[Literal["text", "json"], typer.Option("--format", help="What to print.")]


@app.command()
def status(contract: ContractPath = DEFAULT_CONTRACT, format: Format = "text") -> None:
    """Show what is stale, or expires within a week."""
    from shipworthy.report.public.history import render_status
    from shipworthy.report.public.json import as_json
    from shipworthy.workflows import status as workflow

    found = workflow.status(contract)
    console.out(as_json(found) if format == "json" else render_status(found, console.screen()))


@app.command()
def history(
    contract: ContractPath = DEFAULT_CONTRACT,
    stage: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this stage's runs. Default: all.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Read the latest N runs.")] = 2000,
    format: Format = "text",
) -> None:
    """Show releases, overrides and readiness for enforcement."""
    from shipworthy.report.public.history import render_history
    from shipworthy.report.public.json import as_json
    from shipworthy.workflows import history as workflow

    found = workflow.history(contract, stage, limit)
    console.out(as_json(found) if format == "json" else render_history(found, console.screen()))


app.command()(contracts)
