"""`labels export`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, ContractPath
from shipworthy.core.errors import EXIT_NO_EVIDENCE, Unavailable
from shipworthy.core.figures import counted

group = typer.Typer(no_args_is_help=True, help="Get outputs labelled by people.")
app = typer.Typer()
app.add_typer(group, name="labels")


@group.command()
def export(
    check: Annotated[str, typer.Argument(metavar="CHECK", help="A judged or `score` check.")],
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="Default: the latest.")] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    raters: Annotated[str, typer.Option(metavar="A,B", help="Each gets a sheet.")] = "rater",
    size: Annotated[int, typer.Option(metavar="N", min=1, help="Outputs in a sheet.")] = 150,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Default: under .shipworthy/labels/."),
    ] = None,
    format: Annotated[Literal["xlsx", "csv"], typer.Option(help="The kind of sheet.")] = "xlsx",
) -> None:
    """Write a blind sheet of a run's outputs for each rater. The sheets are private content."""
    from shipworthy.decision.trust import FEWEST_LABELS
    from shipworthy.workflows.calibration.export import export as write_sheets
    from shipworthy.workflows.loop import run_to_end

    names = [name.strip() for name in raters.split(",")]
    console.seal()
    try:
        done = run_to_end(
            write_sheets(contract, check, run, raters=names, size=size, out=out, format=format)
        )
    except Unavailable as outage:
        console.err(f"error: {outage.advice}")
        raise typer.Exit(EXIT_NO_EVIDENCE) from None
    screen = console.screen()
    screen.prose(f"{counted(done.outputs, 'output')} of run {done.run} to label for {done.check}:")
    for sheet in done.sheets:
        screen.line(sheet, indent=2)
    if done.left_out:
        screen.prose(
            f"Left out: {done.left_out:,} too long for a cell, or lacking the other reply."
        )
    if done.outputs < FEWEST_LABELS:
        screen.prose(f"Calibrating needs {FEWEST_LABELS} labels or more.", style="yellow")
    if key := done.scores or done.sides:
        screen.line("Keep this key from the raters: ", key)
    screen.blank()
    screen.prose("The sheets hold prompts and answers. When they are filled in:")
    locator = [] if contract == DEFAULT_CONTRACT else ["-c", str(contract)]
    files = filter(None, [*done.sheets, done.scores])
    words = ["shipworthy", "calibrate", "judge", done.check, *locator, "--labels", *files]
    screen.line(shlex.join(words), indent=2)
    console.out(screen)
