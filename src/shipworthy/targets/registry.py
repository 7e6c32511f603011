"""Finds a target's class by the key that its options hold."""

from collections.abc import Collection
from importlib import import_module

from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.targets.base import Target

KEYS = ("python", "model", "http", "command", "recorded")
"""Each is also the name of its module, which is imported only when a contract uses it."""


def target_class(options: Collection[str]) -> type[Target]:
    keys = [key for key in KEYS if key in options]
    if len(keys) > 1:
        raise FieldError(keys[1], f"a target is `{keys[0]}` or `{keys[1]}`, not both")
    if not keys:
        hint = did_you_mean(next(iter(options), ""), KEYS)
        raise FieldError("", f"say how to reach it, such as `python: app:answer`. {hint}")
    found: type[Target] = next(
        item
        for item in vars(import_module(f"{__package__}.{keys[0]}")).values()
        if isinstance(item, type) and issubclass(item, Target) and vars(item).get("key") == keys[0]
    )
    return found
