"""`calibrate judge`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, By, ContractPath, Reason
from shipworthy.core.errors import EXIT_FAILED, EXIT_NO_EVIDENCE, InputError, Unavailable

app = typer.Typer()


@app.command()
def judge(
    check: Annotated[str, typer.Argument(metavar="CHECK", help="A judged or `score` check.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="FILE")] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="A file for each rater. Default: the check's own."),
    ] = None,
    labelled_by: Annotated[
        Literal["people", "model", "construction"] | None,
        typer.Option(help="Default: what the check's `labels` says, or else people."),
    ] = None,
    labelled_at: Annotated[
        datetime | None,
        typer.Option(
            metavar="YYYY-MM-DD", formats=["%Y-%m-%d"], help="If earlier than their first use."
        ),
    ] = None,
    by: By = "",
    reason: Reason = "",
    probes: Annotated[
        bool, typer.Option("--probes", help="Also ask again, and reworded: three times the calls.")
    ] = False,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print it.")] = "text",
) -> None:
    """Measure a judge's agreement with labels. Exits 0 if that earns trust, and 1 if not."""
    from shipworthy.report.public.calibration import calibration_json, render_calibration
    from shipworthy.workflows.calibration.judge import calibrate
    from shipworthy.workflows.loop import run_to_end

    if more and not labels:  # `--labels *.csv` arrives as one option and further arguments
        raise InputError("Calibrate one check at a time, and put --labels before its files.")
    console.seal()
    try:
        with console.progress("Judging") as progress:
            outcome = run_to_end(
                calibrate(
                    contract,
                    check,
                    labels=[*(labels or ()), *(more or ())],
                    labelled_by=labelled_by,
                    labelled_at=labelled_at and labelled_at.replace(tzinfo=UTC),
                    by=by,
                    reason=reason,
                    probes=probes,
                    progress=progress,
                )
            )
    except Unavailable as outage:
        console.err(f"error: {outage.advice}")
        raise typer.Exit(EXIT_NO_EVIDENCE) from None
    as_json = format == "json"
    console.out(
        calibration_json(outcome) if as_json else render_calibration(outcome, console.screen())
    )
    raise typer.Exit(EXIT_FAILED if outcome.shortfall else 0)
