"""`intake` and `import`."""

import typer

app = typer.Typer()
