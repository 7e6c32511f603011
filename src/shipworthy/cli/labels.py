"""`labels export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, CheckName, ContractPath, Run
from shipworthy.core.figures import counted
from shipworthy.report.public.commands import command

group = typer.Typer(no_args_is_help=True, help="Get outputs labelled by people.")
app = typer.Typer()
app.add_typer(group, name="labels")


@group.command()
def export(
    check: CheckName,
    run: Run = None,
    raters: Annotated[
        str, typer.Option(metavar="A,B", help="Who will label; each gets a sheet.")
    ] = "rater",
    size: Annotated[int, typer.Option(metavar="N", min=1, help="Outputs in a sheet.")] = 150,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Where to write. Default: under .shipworthy/labels/.",
        ),
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: Annotated[Literal["xlsx", "csv"], typer.Option(help="The kind of sheet.")] = "xlsx",
) -> None:
    """Write a blind sheet of outputs for each rater. This is private content."""
    from shipworthy.decision.trust import FEWEST_LABELS
    from shipworthy.workflows.calibration.export import export as write_sheets

    names = [name.strip() for name in raters.split(",")]
    done = console.run_sealed(
        lambda _: write_sheets(
            contract, check, run, raters=names, size=size, out=out, format=format
        )
    )
    screen = console.screen()
    screen.prose(f"{counted(done.outputs, 'output')} of run {done.run} to label for {done.check}:")
    for sheet in done.sheets:
        screen.line(sheet, indent=2)
    if done.left_out:
        why = "too long for a cell, or lacking the other reply"
        screen.prose(f"Left out: {done.left_out:,} {why}.")
    if done.outputs < FEWEST_LABELS:
        screen.prose(f"Calibrating needs {FEWEST_LABELS} labels or more.", style="yellow")
    if key := done.scores or done.sides:
        screen.line("Keep this key from the raters: ", key)
    screen.blank()
    screen.prose("The sheets hold prompts and answers. When they are filled in:")
    files = filter(None, [*done.sheets, done.scores])
    screen.line(command(contract, "calibrate", "judge", done.check, "--labels", *files), indent=2)
    console.out(screen)
