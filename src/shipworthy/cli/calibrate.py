"""`calibrate`: the group that holds `noise` and `judge`."""

import typer

from shipworthy.cli import calibrate_judge, calibrate_noise

group = typer.Typer(no_args_is_help=True, help="Measure run-to-run noise, or a judge's agreement.")
group.add_typer(calibrate_noise.app)
group.add_typer(calibrate_judge.app)

app = typer.Typer()
app.add_typer(group, name="calibrate")
