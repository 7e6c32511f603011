"""`baseline update` and `baseline show`."""

from functools import partial
from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import (
    DEFAULT_CONTRACT,
    By,
    ContractPath,
    Reason,
    Recorded,
    Resume,
    TextOrJson,
)
from shipworthy.core.errors import EXIT_NO_EVIDENCE

group = typer.Typer(no_args_is_help=True, help="Record or show what regression gates compare with.")
app = typer.Typer()
app.add_typer(group, name="baseline")


@group.command()
def update(
    by: By,
    reason: Reason,
    recorded: Recorded = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Samples of each case. Default: 5.")
    ] = None,
    resume: Resume = False,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Run every case afresh and make that the baseline."""
    from shipworthy.report.public.baseline import render_update
    from shipworthy.workflows import baseline as workflow

    result = console.run_sealed(
        lambda progress: workflow.update(
            contract,
            by=by,
            reason=reason,
            recorded=recorded or (),
            repeats=repeats,
            resume=resume,
            progress=progress,
        )
    )
    console.present(result, render_update, format)
    raise typer.Exit(EXIT_NO_EVIDENCE if result.problems else 0)


@group.command()
def show(contract: ContractPath = DEFAULT_CONTRACT, format: TextOrJson = "text") -> None:
    """Show the baseline, its drift, and the noise calibration."""
    from shipworthy.report.public.baseline import render_overview
    from shipworthy.workflows import baseline as workflow

    console.present(workflow.show(contract), partial(render_overview, contract), format)
