"""The real stdout and stderr, kept apart from whatever user code prints."""

import os
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, TextIO, TypeVar

from shipworthy.formats.text import naming
from shipworthy.report.screen import Screen, inert

LOG_WIDTH = 110

T = TypeVar("T")
Progress = Callable[[int, int], None]


@cache
def _stream(descriptor: int) -> TextIO:
    return open(os.dup(descriptor), "w", encoding="utf-8", errors="backslashreplace")


def reopen_closed() -> None:
    """A closed stdin, stdout or stderr would give its number to the next file that is opened."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def tell_runner(line: str) -> None:
    """Give the CI runner a command, on stderr so that stdout stays one document."""
    with suppress(OSError):
        print(line, file=_stream(2), flush=True)


def seal() -> None:
    """From now on only `out` and `err` reach the log, even from a thread that outlives the run."""
    with open(os.devnull, "wb") as nowhere:
        for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
            if stream:
                stream.flush()
            _stream(descriptor)
            os.dup2(nowhere.fileno(), descriptor)


def out(text: object) -> None:
    with naming("stdout"), suppress(BrokenPipeError):  # `| head` must not change the exit code
        _stream(1).write(str(text))
        _stream(1).flush()


def err(message: str) -> None:
    with suppress(OSError):
        _stream(2).write("".join(f"{inert(line)}\n" for line in message.split("\n")))
        _stream(2).flush()


def screen() -> Screen:
    """A screen that suits stdout."""
    stream, environment = _stream(1), os.environ
    width = os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0
    if environment.get("COLUMNS", "").isdigit():
        width = int(environment["COLUMNS"])
    color = stream.isatty() or bool(environment.get("FORCE_COLOR"))
    return Screen(width or LOG_WIDTH, color and not environment.get("NO_COLOR"))


def present(facts: T, render: Callable[[T, Screen], None], format: str) -> None:
    """Print what a command found, for people or for programs."""
    if format == "json":
        from shipworthy.report.public.json import as_json

        out(as_json(facts))
    else:
        render(facts, drawn := screen())
        out(drawn)


def run_sealed(
    work: Callable[[Progress | None], Coroutine[Any, Any, T]], label: str = "Sampling"
) -> T:
    """Carry out work that may run users' code, with a progress bar if there is a terminal."""
    from shipworthy.workflows.loop import run_to_end

    seal()
    bar = _Bar(label)
    try:
        return run_to_end(work(bar.update if _stream(2).isatty() else None))
    finally:
        bar.stop()


class _Bar:
    """Drawn only once the work has shown itself to be slow."""

    def __init__(self, label: str) -> None:
        self.label, self.due = label, time.monotonic() + 0.3
        self.draw: Progress | None = None
        self.stop: Callable[[], None] = lambda: None

    def update(self, done: int, total: int) -> None:
        if (now := time.monotonic()) >= self.due:
            self.due = now + 0.1
            self.draw = self.draw or self._start()
            self.draw(done, total)

    def _start(self) -> Progress:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            *progress.Progress.get_default_columns(),
            progress.MofNCompleteColumn(),
            console=Console(file=_stream(2)),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        task = bar.add_task(self.label)
        bar.start()
        self.stop = bar.stop
        return lambda done, total: bar.update(task, completed=done, total=total)
