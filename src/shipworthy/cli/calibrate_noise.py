"""`calibrate noise`."""

from typing import Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.facts import TextOrJson, report
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath, Recorded
from shipworthy.core.errors import EXIT_NO_EVIDENCE

app = typer.Typer()


@app.command()
def noise(
    contract: ContractPath = DEFAULT_CONTRACT,
    stage: Annotated[str | None, typer.Option(metavar="NAME", help="Default: all stages.")] = None,
    recorded: Recorded = None,
    repeats: Annotated[int, typer.Option(metavar="N", min=2, help="Samples of each case.")] = 5,
    drop: Annotated[float, typer.Option(metavar="D", help="The drop you want to detect.")] = 0.05,
    format: TextOrJson = "text",
) -> None:
    """Measure how far each gate moves between runs of the unchanged application."""
    from shipworthy.report.public.noise import render_calibrated
    from shipworthy.workflows.loop import run_to_end
    from shipworthy.workflows.noise import calibrate_noise

    console.seal()
    with console.progress() as progress:
        result = run_to_end(
            calibrate_noise(
                contract,
                stage=stage,
                recorded=recorded or (),
                repeats=repeats,
                drop=drop,
                progress=progress,
            )
        )
    report(result, render_calibrated, format)
    raise typer.Exit(EXIT_NO_EVIDENCE if result.problems else 0)
