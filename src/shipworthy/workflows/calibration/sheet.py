"""One row of a rater's sheet: what the judge would be shown, and nothing of what it said."""

from typing import Any

import msgspec

from shipworthy.checks.base import Check
from shipworthy.checks.judging import Judged
from shipworthy.checks.material import PARTS
from shipworthy.checks.pairwise import Pairwise
from shipworthy.checks.subject import Subject
from shipworthy.contract.checks import INLINE_JUDGED, BoundCheck
from shipworthy.core.encoding import to_json, to_text
from shipworthy.core.errors import Unavailable
from shipworthy.workflows.calibration.check import judged_inline, scheme_of

_PARSED = ("context", "messages", "retrieved", "tool_calls", "state")


def material(subject: Subject, bound: BoundCheck) -> dict[str, Any]:
    """The columns from which `calibrate judge` can rebuild the judge's prompt."""
    case, reply, shown = subject.case, subject.reply, set[str]()
    for check in (checks := bound.on(case)):
        shown.update(check.parts if isinstance(check, Judged) else PARTS)
        if getattr(check, "should_refuse", False) in (None, ""):
            shown.add("sources")
    row: dict[str, Any] = {"id": case.id, "input": case.input, "turns": case.turns or None}
    if shown & {"context", "conversation"}:
        row["context"] = case.context
    earlier = "conversation" in shown and PARTS["conversation"](subject)
    if earlier and not isinstance(checks[0], Pairwise):  # they would tell which side is ours
        row["messages"] = reply.messages
    if "sources" in shown:
        row["retrieved"] = PARTS["sources"](subject)
    for name in sorted(shown & {"tool_calls", "state"}):
        row[name] = getattr(reply, name)
    for name in sorted(bound.reads() | (shown & {"expected"})):
        row[name] = None if (value := case.get(name)) == () else value
    if bound.name == INLINE_JUDGED:
        row["checks"] = judged_inline(case)
    return row


def instruction(subject: Subject, bound: BoundCheck) -> str:
    checks = bound.on(subject.case)
    check, scheme = checks[0], scheme_of(checks[0])
    if isinstance(check, Pairwise):
        ask = f"{check.criterion} Write {scheme.choices} under `label`.{_scope(check)}"
    elif isinstance(check, Judged):
        statements = " ".join(_statement(each, subject) for each in checks)
        ask = f"Write pass under `label` if this is true, and fail if not: {statements}"
    else:
        ask = f"Rate the output for `{bound.name}`: write {scheme.choices} under `label`."
    return f"{ask} Leave it blank if you cannot tell."


def _statement(check: Check, subject: Subject) -> str:
    assert isinstance(check, Judged)
    try:
        text = check.statement_on(subject)
    except Unavailable:
        text = check.statement
    return (f"It is NOT so that: {text}" if check.negate else text) + _scope(check)


def _scope(check: Check) -> str:
    return f" Only the field `{check.field}` counts." if check.field else ""


def cell(column: str, value: Any) -> str:
    """Lists and mappings are JSON, spread over lines unless that would change what is judged."""
    if column not in _PARSED or not isinstance(value, dict | list | tuple):
        return to_text(value)
    return msgspec.json.format(to_json(value), indent=1).decode()
