"""Writes a decision in the formats asked for. No format changes the exit code."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn, get_args

import typer

from shipworthy.cli import console
from shipworthy.core.errors import InputError, did_you_mean
from shipworthy.formats.text import naming
from shipworthy.hosts import ci
from shipworthy.report.screen import Screen

if TYPE_CHECKING:
    from shipworthy.core.finding import Decision

Format = Literal["text", "json", "markdown", "junit"]

AnyFormat = Annotated[Format, typer.Option("--format", help="What to print.")]
OutputFiles = Annotated[
    list[str] | None,
    typer.Option("--output", metavar="FORMAT=FILE", help="Also write a file. Repeatable."),
]


class Outputs:
    """Checked before the run starts, so that a typo costs no calls."""

    def __init__(self, printed: str, files: list[str] | None, contract: Path) -> None:
        self.printed, self.files = printed, [_parsed(given) for given in files or ()]
        self.contract = contract.absolute()
        for name, path in self.files:
            path.parent.mkdir(parents=True, exist_ok=True)
            # After a crash, neither an earlier verdict nor an absent file may pass for this one.
            if path.is_file() or not path.exists():
                _write(path, _unfinished(name))

    def finish(self, decision: "Decision") -> NoReturn:
        console.out(_rendered(self.printed, decision, console.screen()))
        for name, path in self.files:
            _write(path, _rendered(name, decision, Screen()))
        if (job := ci.current()) and job.host == "github":
            from shipworthy.cli.publish import publish

            publish(decision, job, self.contract)
        raise typer.Exit(0 if decision.shadow else decision.exit_code)


def _write(path: Path, text: str) -> None:
    with naming(path):
        path.write_text(text, encoding="utf-8")


def _parsed(given: str) -> tuple[str, Path]:
    name, _, file = given.partition("=")
    if not file or Path(file).is_dir():
        raise InputError(f"--output takes FORMAT=FILE, such as json=decision.json, not `{given}`.")
    if name not in get_args(Format):
        raise InputError(
            f"--output: unknown format `{name}`. {did_you_mean(name, get_args(Format))}"
        )
    return name, Path(file).absolute()  # the application may change the working folder


def _rendered(name: str, decision: "Decision", screen: Screen) -> str:
    module = import_module(f"shipworthy.report.public.{'terminal' if name == 'text' else name}")
    text: str = module.render(decision, screen)
    return text


def _unfinished(name: str) -> str:
    if name == "json":
        from shipworthy.core.finding import NO_DECISION

        return f"{NO_DECISION}\n"
    if name == "text":
        return "Shipworthy: no verdict.\n"
    text: str = import_module(f"shipworthy.report.public.{name}").unfinished()
    return text
