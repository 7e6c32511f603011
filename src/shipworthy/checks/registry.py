"""Finds check classes by their `type`: ours in this package, and others by entry point."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from shipworthy.checks.base import Check
from shipworthy.core.errors import FieldError, did_you_mean

ENTRY_POINTS = "shipworthy.checks"


def check_class(name: str) -> type[Check]:
    # Stop at the first match: importing every family, let alone reading entry points, is slow.
    for found in _classes():
        if found.type == name:
            return found
    raise FieldError("type", f"unknown check type `{name}`. {did_you_mean(name, check_classes())}")


def check_classes() -> dict[str, type[Check]]:
    return {found.type: found for found in _classes()}


def _classes() -> Iterator[type[Check]]:
    for family in _families():
        for item in vars(import_module(f"{__package__}.{family}")).values():
            if isinstance(item, type) and issubclass(item, Check) and "type" in vars(item):
                yield item
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        yield entry.load()


@cache
def _families() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    commonest = ["structure", "text", "rules", "external"]
    return [*commonest, *(name for name in names if name not in commonest)]
