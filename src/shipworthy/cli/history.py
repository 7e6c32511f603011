"""`status`, `history` and `contracts`."""

import typer

from shipworthy.cli.contracts import contracts

app = typer.Typer()
app.command()(contracts)
