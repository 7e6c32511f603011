"""`plan` and `schema`."""

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded, StageName, TextOrJson

app = typer.Typer()


@app.command()
def plan(
    stage: StageName = None,
    recorded: Recorded = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """List the calls that a run would make, and their likely cost."""
    from shipworthy.report.public.forecast import render_forecast
    from shipworthy.workflows.forecast import forecast
    from shipworthy.workflows.run import open_contract

    found = forecast(open_contract(contract, stage, recorded or ()), stage)
    console.present(found, render_forecast, format)


@app.command()
def schema() -> None:
    """Print the contract's JSON Schema, for editors."""
    from shipworthy.contract.schema import contract_schema
    from shipworthy.report.public.json import as_json

    console.out(as_json(contract_schema()))
