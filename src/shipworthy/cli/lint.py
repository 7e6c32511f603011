"""`lint`."""

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded, TextOrJson

app = typer.Typer()


@app.command()
def lint(
    recorded: Recorded = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Validate the contract and describe its cases. It makes no calls."""
    from shipworthy.report.public.health import render
    from shipworthy.workflows.health.survey import survey
    from shipworthy.workflows.lint import validated

    console.present(survey(validated(contract, recorded or ()), str(contract)), render, format)
