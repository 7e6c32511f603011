"""The signs that a request went badly, and how much each counts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.reply import Reply
from shipworthy.formats.mapping import Row, spelling
from shipworthy.formats.numbers import to_number


class Signal(NamedTuple):
    weight: int
    marks: tuple[str, ...] = ()
    """The columns, attributes or scores that report it."""


SIGNALS = {
    "human_override": Signal(5, ("human_override", "overridden")),
    "thumbs_down": Signal(4, ("thumbs_down",)),
    "escalation": Signal(4, ("escalation", "escalated")),
    "ticket": Signal(3, ("ticket", "ticket_id")),
    "correction": Signal(3, ("correction", "corrected")),
    "error": Signal(3),
    "tool_error": Signal(2, ("tool_error",)),
    "fallback": Signal(2, ("fallback", "fallback_used")),
    "abandonment": Signal(1, ("abandonment", "abandoned")),
}
_FEEDBACK = ("user_feedback", "feedback", "thumbs")
_DOWN = ("0", "_1", "false", "no", "down", "thumbs_down", "negative", "bad", "dislike", "👎")
_UNSET = ("", "0", "false", "no", "n", "none", "null", "nan", "n/a", "na", "_", "[]", "{}")
_escalates = re.compile(r"escalat|to_?human|human_?hand", re.IGNORECASE).search
_corrects = re.compile(
    r"\s*(no\W+)?(that(['’]?s| is) (wrong|incorrect|not (right|what))|i (said|meant|asked)\b"
    r"|you(['’]re| are) wrong|you misunderstood)",
    re.IGNORECASE,
).match


def signals_of(row: Row, asked: Case, reply: Reply) -> list[str]:
    marks = list(_marks(row, reply))
    present = {name for name, value in marks if value not in _UNSET}
    calls = reply.tool_calls or ()
    follows = isinstance(asked.context, dict) and asked.context.get("prior_turns")
    later = [*([asked.input] if follows else []), *asked.turns]
    seen = {
        "thumbs_down": any(name in _FEEDBACK and value in _DOWN for name, value in marks),
        "escalation": any(_escalates(call.name) for call in calls),
        "correction": any(_corrects(to_text(turn)) for turn in later),
        "error": reply.error is not None,
        "tool_error": any(call.ok is False for call in calls),
    }
    return [name for name, s in SIGNALS.items() if seen.get(name) or present.intersection(s.marks)]


def weight(signals: Iterable[str]) -> int:
    return sum(SIGNALS[name].weight for name in signals)


def _marks(row: Row, reply: Reply) -> Iterator[tuple[str, str]]:
    """Names and values, loosely spelt. The attribute `app.escalated` goes by `escalated`."""
    places: list[Any] = [row, row.get("attributes"), row.get("metadata"), reply.scores]
    for place in places:
        for name, value in place.items() if isinstance(place, dict) else ():
            text = to_text(value)[:20]
            with suppress(ValueError):
                text = f"{to_number(text):g}"
            yield spelling(name.rpartition(".")[2]), spelling(text)
