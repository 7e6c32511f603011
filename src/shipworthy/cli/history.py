"""`status` and `history`."""

from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, TextOrJson

app = typer.Typer()


@app.command()
def status(contract: ContractPath = DEFAULT_CONTRACT, format: TextOrJson = "text") -> None:
    """Show what is stale, or expires within a week."""
    from shipworthy.report.public.status import render_status
    from shipworthy.workflows import status as workflow

    console.present(workflow.status(contract), render_status, format)


@app.command()
def history(
    stage: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this stage. Default: each of them.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Read the latest N runs.")] = 2000,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Show releases, overrides and readiness for enforcement."""
    from shipworthy.report.public.history import render_history
    from shipworthy.workflows import history as workflow

    console.present(workflow.history(contract, stage, limit), render_history, format)
