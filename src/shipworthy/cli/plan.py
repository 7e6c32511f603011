"""`plan` and `schema`."""

from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded, StageName

app = typer.Typer()


@app.command()
def plan(
    contract: ContractPath = DEFAULT_CONTRACT,
    stage: StageName = None,
    recorded: Recorded = None,
    format: Annotated[Literal["text", "json"], typer.Option(help="What to print.")] = "text",
) -> None:
    """List the calls that a run would make, and estimate their cost."""
    from shipworthy.report.public.forecast import render_forecast
    from shipworthy.report.public.json import as_json
    from shipworthy.workflows.forecast import forecast
    from shipworthy.workflows.run import open_contract

    found = forecast(open_contract(contract, stage, recorded or ()), stage)
    console.out(as_json(found) if format == "json" else render_forecast(found, console.screen()))


@app.command()
def schema() -> None:
    """Print the contract's JSON Schema, for editors."""
    from shipworthy.contract.schema import contract_schema
    from shipworthy.report.public.json import as_json

    console.out(as_json(contract_schema()))
