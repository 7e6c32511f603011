"""`calibrate noise` and `calibrate judge`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.options import (
    DEFAULT_CONTRACT,
    By,
    CheckName,
    ContractPath,
    Reason,
    Recorded,
    TextOrJson,
)
from shipworthy.core.errors import EXIT_FAILED, EXIT_NO_EVIDENCE, InputError

group = typer.Typer(no_args_is_help=True, help="Measure run-to-run noise, or a judge's agreement.")
app = typer.Typer()
app.add_typer(group, name="calibrate")


@group.command()
def noise(
    stage: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this stage. Default: each of them.")
    ] = None,
    recorded: Recorded = None,
    repeats: Annotated[int, typer.Option(metavar="N", min=2, help="Samples of each case.")] = 5,
    drop: Annotated[
        float, typer.Option(metavar="SHARE", help="The drop that you want to detect.")
    ] = 0.05,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Measure how far each gate moves when nothing has changed."""
    from shipworthy.report.public.noise import render_calibrated
    from shipworthy.workflows.noise import calibrate_noise

    result = console.run_sealed(
        lambda progress: calibrate_noise(
            contract,
            stage=stage,
            recorded=recorded or (),
            repeats=repeats,
            drop=drop,
            progress=progress,
        )
    )
    console.present(result, render_calibrated, format)
    raise typer.Exit(EXIT_NO_EVIDENCE if result.problems else 0)


@group.command()
def judge(
    check: CheckName,
    more: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="A file for each rater. Default: the check's own."),
    ] = None,
    labelled_by: Annotated[
        Literal["people", "model", "construction"] | None,
        typer.Option(help="Who made the labels. Default: what the check says, or else people."),
    ] = None,
    labelled_at: Annotated[
        datetime | None,
        typer.Option(
            metavar="YYYY-MM-DD",
            formats=["%Y-%m-%d"],
            help="When the labels were made. Default: their first use.",
        ),
    ] = None,
    by: By = "",
    reason: Reason = "",
    probes: Annotated[
        bool, typer.Option("--probes", help="Also ask again, and reworded: three times the calls.")
    ] = False,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Measure a judge's agreement with labels. Exits 0 if that earns trust, and 1 if not."""
    from shipworthy.report.public.calibration import facts_of, render_calibration
    from shipworthy.workflows.calibration.judge import calibrate

    if more and not labels:  # `--labels *.csv` arrives as one option and further arguments
        raise InputError("Calibrate one check at a time, and put --labels before its files.")
    outcome = console.run_sealed(
        lambda progress: calibrate(
            contract,
            check,
            labels=[*(labels or ()), *(more or ())],
            labelled_by=labelled_by,
            labelled_at=labelled_at and labelled_at.replace(tzinfo=UTC),
            by=by,
            reason=reason,
            probes=probes,
            progress=progress,
        ),
        "Judging",
    )
    console.present(
        facts_of(outcome), lambda _, screen: render_calibration(outcome, screen), format
    )
    raise typer.Exit(EXIT_FAILED if outcome.shortfall else 0)
