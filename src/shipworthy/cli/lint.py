"""`lint`."""

import typer

from shipworthy.cli.facts import TextOrJson, report
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded

app = typer.Typer()


@app.command()
def lint(
    contract: ContractPath = DEFAULT_CONTRACT,
    recorded: Recorded = None,
    format: TextOrJson = "text",
) -> None:
    """Validate the contract and describe its cases, without calling anything."""
    from shipworthy.report.public.health import render
    from shipworthy.workflows.health.survey import survey
    from shipworthy.workflows.lint import validated

    report(survey(validated(contract, recorded or ()), str(contract)), render, format)
