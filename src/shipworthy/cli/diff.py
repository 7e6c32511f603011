"""`diff`."""

from typing import Annotated

import typer

from shipworthy.cli.facts import TextOrJson, report
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath

app = typer.Typer()


@app.command()
def diff(
    before: Annotated[
        str, typer.Argument(metavar="RUN", help="An id, an end of one, or a folder.")
    ],
    after: Annotated[str | None, typer.Argument(metavar="RUN", help="Default: the latest.")] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Show what changed between two runs, and the cases that flipped."""
    from shipworthy.report.public.diff import render
    from shipworthy.workflows import diff as workflow

    report(workflow.diff(contract, before, after), render, format)
