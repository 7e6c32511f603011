"""The base of everything that a user writes in a contract."""

from typing import Annotated, Any, TypeAlias, cast

from msgspec import Meta, Struct


class Options(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    """Fields are the YAML keys. The editor schema and the reference pages are made from them.

    Subclasses repeat `kw_only=True`. Instances may keep what they compile in attributes.
    """


def doc(description: str, **limits: Any) -> Meta:
    """Describe an option: `Annotated[int, doc("Calls in flight.", ge=1)]`."""
    return Meta(description=description, **limits)


class Duration(float):
    """Seconds, written as `500ms`, `90s`, `30m`, `12h`, `3d` or a number of seconds."""

    @classmethod
    def parse(cls, value: object) -> "Duration":
        text = str(value).strip()
        number = text.rstrip("mshdw ")
        units = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
        try:
            seconds = float(number) * units[text[len(number) :].strip()]
        except (ValueError, KeyError):
            seconds = 0
        if not 0 < seconds < 1e10:
            raise ValueError("write a duration such as 500ms, 90s, 30m, 12h or 3d")
        return cls(seconds)


def seconds(number: float) -> Duration:
    """A default duration. It stays a plain number, which a schema can show."""
    return cast(Duration, number)


class Percent(float):
    """A share of a whole, written as `15%` or `0.15`."""

    @classmethod
    def parse(cls, value: object) -> "Percent":
        text = str(value).strip()
        try:
            share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            share = -1
        # A bare 15 could mean 15% or 1500%.
        if not 0 <= share <= (1e6 if text.endswith("%") else 1):
            raise ValueError("write a percentage such as 15%")
        return cls(share)


Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Count: TypeAlias = Annotated[int, Meta(ge=1)]
Names: TypeAlias = str | list[str]
"""One name or several; read it with `listed`."""

Where: TypeAlias = dict[str, Any]
"""Field or path to a value, a list of values (any of them), or `{not: ...}`."""


def listed(names: Names | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else names
