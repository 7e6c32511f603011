"""`diff`."""

from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, RUN, ContractPath, TextOrJson

app = typer.Typer()


@app.command()
def diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help=RUN)],
    after: Annotated[
        str | None, typer.Argument(metavar="AFTER", help="Another run. Default: the latest.")
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Show what changed between two runs, and which cases flipped."""
    from shipworthy.report.public.diff import render
    from shipworthy.workflows import diff as workflow

    console.present(workflow.diff(contract, before, after), render, format)
