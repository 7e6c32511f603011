"""Finds a target's class by the key that its options hold."""

from collections.abc import Collection
from importlib import import_module

from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.targets.base import Target

KEYS = ("python", "model", "http", "command", "recorded")
"""`http` is `HttpTarget` in the module `http`, which is imported only when a contract uses it."""


def target_class(options: Collection[str]) -> type[Target]:
    keys = [key for key in KEYS if key in options]
    if len(keys) > 1:
        raise FieldError(keys[1], f"a target is `{keys[0]}` or `{keys[1]}`, not both")
    if not keys:
        hint = did_you_mean(next(iter(options), ""), KEYS)
        raise FieldError("", f"say how to reach it, such as `python: app:answer`. {hint}")
    module = import_module(f"{__package__}.{keys[0]}")
    found: type[Target] = getattr(module, f"{keys[0].title()}Target")
    return found
