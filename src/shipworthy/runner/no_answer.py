"""Tells a reply that holds no answer, so that no ban or length check passes on it."""

import re
from itertools import groupby
from typing import Any

from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.reply import Reply
from shipworthy.formats.conversation import dialogue
from shipworthy.formats.error_forms import is_error
from shipworthy.formats.folding import visible
from shipworthy.formats.json import unpacked

EMPTY = "empty_reply"
_speaks_of_errors = re.compile(r"(?i)error|exception|traceback").search


def failure_in(subject: Subject) -> str | None:
    """The reason why the application failed, if it did. A case may expect a blank or an error."""
    reply, case = subject.reply, subject.case
    if reply.error:
        return "app_error"
    if reply.output is None:
        return None  # it was not observed, which leaves the checks that read it unscored
    if _is_blank(output := subject.data or reply.output):  # a written `{}` says "nothing found"
        is_expected = case.expected is not None and _is_blank(unpacked(case.expected))
        return None if is_expected or _acted(reply) else EMPTY
    if is_error(output) and not _expects_an_error(case):
        return "error_reply"
    return None


def is_silent(reply: Reply, case: Case) -> bool:
    """Whether a live reply without an output shows nothing else either."""
    if reply.output is not None or reply.error or reply.tool_calls:
        return False
    asks_for_no_call = case.expected_tools == () and case.expected is None
    return not asks_for_no_call and None is reply.retrieved is reply.state is reply.scores


def _is_blank(value: Any) -> bool:
    if type(value) is str:
        return not (value[:1].isalnum() or visible(value).strip())
    if type(value) is not dict:
        return False
    for item in value.values():
        if not (item is None or item == [] or _is_blank(item)):
            return False
    # Empty lists alone are an answer: nothing was found.
    return not value or any(item != [] for item in value.values())


def _acted(reply: Reply) -> bool:
    """Whether it called a tool in its last turn."""
    calls = reply.tool_calls or []
    if not (calls and reply.earlier_outputs and reply.messages) or calls[-1].started is None:
        return bool(calls)
    speakers = [role for role, _ in groupby(role for role, _ in dialogue(reply.messages))]
    return calls[-1].turn >= speakers.count("user") - 1


def _expects_an_error(case: Case) -> bool:
    wanted = [check for check in case.checks if not check.get("negate")]
    expected = to_text([case.expected, case.expected_behavior, wanted])
    return is_error(unpacked(case.expected)) or _speaks_of_errors(expected) is not None
