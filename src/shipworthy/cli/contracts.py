"""`contracts`: lists a repository's contracts, and runs those that a change affects."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shipworthy.cli import console
from shipworthy.cli.options import Base, Shadow, TextOrJson
from shipworthy.core.errors import (
    EXIT_FAILED,
    EXIT_NO_EVIDENCE,
    EXIT_REVIEW,
    EXIT_SHIP,
    EXIT_USAGE,
    InputError,
)
from shipworthy.report.screen import Cell, Screen

if TYPE_CHECKING:
    from shipworthy.workflows.contracts import Listed

_WORST_FIRST = (EXIT_FAILED, EXIT_USAGE, EXIT_NO_EVIDENCE, EXIT_REVIEW, EXIT_SHIP)
_REPORTS = {"json": "json", "junit": "xml", "markdown": "md"}
_STYLES = {"affected": "bold", "unaffected": "dim", "removed": "yellow"}

app = typer.Typer()


@app.command()
def contracts(
    base: Base = None,
    run: Annotated[
        bool, typer.Option("--run", help="Run the affected ones; exit with the worst code.")
    ] = False,
    stage: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this stage, in the contracts that have it."),
    ] = None,
    shadow: Shadow = False,
    contract: Annotated[
        list[Path] | None,
        typer.Option("--contract", "-c", metavar="FILE", help="Only this contract. Repeatable."),
    ] = None,
    format: TextOrJson = "text",
) -> None:
    """List the contracts that a change affects, or run them."""
    from shipworthy.workflows.contracts import list_contracts

    if run and format == "json":
        raise InputError("--run writes each decision to .shipworthy/reports/. Leave out --format.")
    listing = list_contracts(contract or (), base, stage)
    facts = {"format": 1, "contracts": listing}
    console.present(facts, lambda _, screen: _render(listing, screen), format)
    if run:
        _summarise([each for each in listing if each.status != "affected"])
        shared = [*([f"--base={base}"] if base else []), *(["--shadow"] if shadow else [])]
        codes = [_run(each, stage, shared) for each in listing if each.status == "affected"]
        raise typer.Exit(min(codes, key=_WORST_FIRST.index, default=EXIT_SHIP))


def _render(listing: list["Listed"], screen: Screen) -> None:
    for each in listing:
        status = Cell(f"{each.status:<12}", _STYLES[each.status])
        screen.line(status, each.contract, Cell(f": {each.why}", "dim"))


def _run(listed: "Listed", stage: str | None, shared: list[str]) -> int:
    """In a process of its own, since two applications may have modules of one name."""
    from shipworthy.store.home import Home

    path, screen = Path(listed.contract), console.screen()
    reports = Home(path.parent).create().path / "reports"
    arguments = [f"--contract={path}", *([f"--stage={stage}"] if listed.stage else []), *shared]
    arguments += [f"--output={name}={reports / path.stem}.{end}" for name, end in _REPORTS.items()]
    screen.line()
    if stage and not listed.stage:
        screen.prose(f"{path} has no stage `{stage}`, so every gate runs.", style="dim")
    console.out(screen)
    code = subprocess.call([sys.executable, "-P", "-m", "shipworthy", "run", *arguments])
    return code if code in _WORST_FIRST else EXIT_NO_EVIDENCE


def _summarise(idle: list["Listed"]) -> None:
    from shipworthy.hosts.github import HostError
    from shipworthy.hosts.publish import add_to_summary
    from shipworthy.report.public.markdown import code

    if idle:
        lines = [f"- {code(each.contract)} is {each.status}, and was not run.\n" for each in idle]
        with suppress(HostError):
            add_to_summary("".join(lines))
