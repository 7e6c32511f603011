"""`diagnose` and `quarantine`."""

from functools import partial
from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import (
    DEFAULT_CONTRACT,
    By,
    CaseId,
    ContractPath,
    Expires,
    Reason,
    Recorded,
    TextOrJson,
)
from shipworthy.core.errors import EXIT_NO_EVIDENCE

group = typer.Typer(no_args_is_help=True, help="Keep a flaky case from counting, for a while.")
app = typer.Typer()
app.add_typer(group, name="quarantine")


@app.command()
def diagnose(
    case: CaseId,
    recorded: Recorded = None,
    repeats: Annotated[
        int,
        typer.Option(metavar="N", min=2, help="Samples of the case, and scorings of one reply."),
    ] = 10,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Tell a flaky evaluation from a flaky feature."""
    from shipworthy.report.public.flakes import render_diagnosis
    from shipworthy.workflows import diagnose as workflow

    found = console.run_sealed(
        lambda progress: workflow.diagnose(
            contract, case, recorded=recorded or (), repeats=repeats, progress=progress
        )
    )
    console.present(found, partial(render_diagnosis, contract), format)
    raise typer.Exit(0 if found.checks or found.crashes else EXIT_NO_EVIDENCE)


@group.command()
def add(
    case: CaseId,
    owner: Annotated[str, typer.Option("--owner", metavar="NAME", help="Who will fix it.")],
    reason: Reason,
    expires: Expires,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Quarantine a case. It still runs and shows. A critical case is refused."""
    from shipworthy.report.public.flakes import render_quarantined
    from shipworthy.workflows import quarantine

    added = quarantine.add(contract, case, owner=owner, reason=reason, expires=expires)
    console.present(added, render_quarantined, format)


@group.command("list")
def listing(contract: ContractPath = DEFAULT_CONTRACT, format: TextOrJson = "text") -> None:
    """List the quarantined cases, soonest expiry first."""
    from shipworthy.report.public.flakes import render_quarantined
    from shipworthy.workflows import quarantine

    console.present(quarantine.listing(contract), render_quarantined, format)


@group.command()
def release(
    case: CaseId,
    by: By,
    reason: Reason,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Make a quarantined case count again."""
    from shipworthy.report.public.flakes import render_quarantined
    from shipworthy.workflows import quarantine

    console.present(
        quarantine.release(contract, case, by=by, reason=reason), render_quarantined, format
    )
