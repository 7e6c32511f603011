"""`status`, `history` and `contracts`."""

from typing import Annotated

import typer

from shipworthy.cli.contracts import contracts
from shipworthy.cli.facts import TextOrJson, report
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath

app = typer.Typer()


@app.command()
def status(contract: ContractPath = DEFAULT_CONTRACT, format: TextOrJson = "text") -> None:
    """Show what is stale, or expires within a week."""
    from shipworthy.report.public.history import render_status
    from shipworthy.workflows import status as workflow

    report(workflow.status(contract), render_status, format)


@app.command()
def history(
    contract: ContractPath = DEFAULT_CONTRACT,
    stage: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this stage's runs. Default: all.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Read the latest N runs.")] = 2000,
    format: TextOrJson = "text",
) -> None:
    """Show releases, overrides and readiness for enforcement."""
    from shipworthy.report.public.history import render_history
    from shipworthy.workflows import history as workflow

    report(workflow.history(contract, stage, limit), render_history, format)


app.command()(contracts)
