"""Prints what a command found, for people or for programs."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

import typer

from shipworthy.cli import console
from shipworthy.report.screen import Screen

T = TypeVar("T")

TextOrJson = Annotated[
    Literal["text", "json"], typer.Option("--format", help="What to print on stdout.")
]


def report(facts: T, render: Callable[[T, Screen], None], format: str) -> None:
    if format == "json":
        from shipworthy.report.public.json import as_json

        console.out(as_json(facts))
    else:
        screen = console.screen()
        render(facts, screen)
        console.out(screen)
