"""`override`, `approve`, `revoke` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import (
    DEFAULT_CONTRACT,
    RUN,
    By,
    ContractPath,
    Expires,
    Reason,
    Recorded,
    TextOrJson,
)

app = typer.Typer()

Key = Annotated[
    Path | None, typer.Option("--key", metavar="FILE", help="Sign with this SSH private key.")
]
SignedRun = Annotated[
    str | None, typer.Option("--run", metavar="RUN", help=f"{RUN} Default: the latest.")
]
DecisionFile = Annotated[
    Path | None,
    typer.Option("--decision", metavar="FILE", help="Take the candidate from CI's JSON decision."),
]


@app.command()
def override(
    gate: Annotated[str, typer.Argument(metavar="GATE", help="The gate that failed.")],
    by: By,
    reason: Reason,
    expires: Expires,
    case: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CASE", help="Only this case. Repeatable. Default: those that failed."
        ),
    ] = None,
    limit: Annotated[
        float | None,
        typer.Option(metavar="VALUE", help="The worst value it covers. Default: the one observed."),
    ] = None,
    missing: Annotated[
        bool, typer.Option("--missing", help="Waive unscored cases instead of a failure.")
    ] = False,
    segment: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this segment. Default: each that failed."),
    ] = None,
    follow_up: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who sees to the fix. Default: --by.")
    ] = None,
    key: Key = None,
    run: SignedRun = None,
    decision: DecisionFile = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Let one candidate ship with a known failure. It is for a time, and on the record."""
    from shipworthy.report.public.signoff import render_receipt
    from shipworthy.workflows import signoff
    from shipworthy.workflows.signer import Signer

    signer = Signer(contract, by, reason, key)
    receipt = signoff.override(
        signer,
        signer.decision(run, decision),
        gate,
        expires=expires,
        segment=segment,
        cases=case or (),
        limit=limit,
        missing=missing,
        follow_up=follow_up,
    )
    console.present(receipt, render_receipt, format)


@app.command()
def approve(
    by: By,
    reason: Reason,
    gate: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GATE", help="Only this gate. Repeatable. Default: all that you may approve."
        ),
    ] = None,
    key: Key = None,
    run: SignedRun = None,
    decision: DecisionFile = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Resolve the rows of a decision that wait for a person."""
    from shipworthy.report.public.signoff import render_receipt
    from shipworthy.workflows import signoff
    from shipworthy.workflows.signer import Signer

    signer = Signer(contract, by, reason, key)
    receipt = signoff.approve(signer, signer.decision(run, decision), gate or ())
    console.present(receipt, render_receipt, format)


@app.command()
def revoke(
    event: Annotated[
        str, typer.Argument(metavar="EVENT", help="A ledger event's id, or its start.")
    ],
    by: By,
    reason: Reason,
    key: Key = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Undo a ledger event, with a new one."""
    from shipworthy.report.public.signoff import render_receipt
    from shipworthy.workflows import signoff
    from shipworthy.workflows.signer import Signer

    console.present(
        signoff.revoke(Signer(contract, by, reason, key), event), render_receipt, format
    )


@app.command()
def verify(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN", help="Further run folders, such as a CI artifact."),
    ] = None,
    stage: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The stage that must have run. Default: a full run."),
    ] = None,
    max_age: Annotated[
        str, typer.Option(metavar="DURATION", help="How old the evidence may be.")
    ] = "7d",
    recorded: Recorded = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Check that this candidate may be deployed.

    Exits 0 only if it has complete, fresh, passing evidence. It makes no calls.
    """
    from shipworthy.report.public.signoff import render_verification
    from shipworthy.workflows import verify as workflow

    result = workflow.verify(
        contract, stage, runs=runs or (), recorded=recorded or (), max_age=max_age
    )
    console.present(result, render_verification, format)
    raise typer.Exit(result.exit_code)
