"""Prints what a command found, for people or for programs."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar, cast

import typer

from shipworthy.cli import console
from shipworthy.report.screen import Screen

T = TypeVar("T")

TextOrJson = Annotated[
    Literal["text", "json"], typer.Option("--format", help="What to print on stdout.")
]


def report(facts: T, render: Callable[[T, Screen], None], format: str) -> None:
    screen = console.screen()
    if format == "json":
        from shipworthy.report.public import json

        console.out(json.render(cast(Any, facts), screen))
    else:
        render(facts, screen)
        console.out(screen)
