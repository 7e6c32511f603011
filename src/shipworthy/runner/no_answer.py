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
from shipworthy.formats.json import texts_in, unpacked

EMPTY = "empty_reply"
_ANSWER_KEYS = ("answer", "response", "reply", "output", "completion")
_TEXT_KEYS = frozenset((*_ANSWER_KEYS, "text", "content", "message", "result", "data"))
_SHORTEST_PHRASE = 5
"""A shorter one, such as "no", stands in many an error message by chance."""
_speaks_of_errors = re.compile(
    r"(?:Error|Exception|Traceback)\b|\b(?:an error|error message|error\")"
).search


def failure_in(subject: Subject) -> str | None:
    """The reason why the application failed, if it did. A case may expect a blank or an error."""
    reply, case = subject.reply, subject.case
    if reply.error:
        return "app_error"
    if reply.output is None:
        return None  # it was not observed, which leaves the checks that read it unscored
    output = _answer_in(subject.data or reply.output)  # a written `{}` says "nothing found"
    if _is_blank(output):
        is_expected = case.expected is not None and _is_blank(_answer_in(unpacked(case.expected)))
        return None if is_expected or _acted(reply) else EMPTY
    if is_error(output) and not _is_asked_for(output, case):
        return "error_reply"
    return None


def is_silent(reply: Reply, case: Case) -> bool:
    """Whether a live reply without an output shows nothing else either."""
    if reply.output is not None or reply.error or reply.tool_calls:
        return False
    asks_for_no_call = case.expected_tools == () and case.expected is None
    return not asks_for_no_call and None is reply.retrieved is reply.state is reply.scores


def _answer_in(output: Any) -> Any:
    """An object's answer, if it names one and reports no error beside it."""
    if type(output) is dict and not is_error(output):
        for key in _ANSWER_KEYS:
            if type(answer := output.get(key)) is str:
                return answer
    return output


def _is_blank(value: Any) -> bool:
    """An empty list, or an object of nulls alone, is an answer: nothing was found."""
    if type(value) is str:
        return not (value[:1].isalnum() or visible(value).strip())
    if type(value) is list:
        return bool(value) and value[0] == "" and not any(value)
    if type(value) is not dict or (value and _TEXT_KEYS.isdisjoint(value)):
        return False
    return all(item in (None, []) or _is_blank(item) for item in value.values())


def _acted(reply: Reply) -> bool:
    """Whether it called a tool in its last turn."""
    calls = reply.tool_calls or []
    if not (calls and reply.earlier_outputs and reply.messages) or calls[-1].started is None:
        return bool(calls)
    speakers = [role for role, _ in groupby(role for role, _ in dialogue(reply.messages))]
    return calls[-1].turn >= speakers.count("user") - 1


def _is_asked_for(error: Any, case: Case) -> bool:
    """Whether what looks like an error is this case's answer, or explains the one it asks about."""
    wanted = [check for check in case.checks if not check.get("negate")]
    if _speaks_of_errors(to_text([case.expected, case.expected_behavior, wanted])):
        return True
    expected = list(texts_in(unpacked(case.expected)))
    if not isinstance(error, str):
        return bool(expected) and set(expected) <= set(texts_in(error))
    if (name := re.match(r"\W*(\w+(?:Error|Exception))", error)) and name[1] in to_text(case.input):
        return True
    if error.strip() in expected:
        return True
    return bool(expected) and all(len(t) >= _SHORTEST_PHRASE and t in error for t in expected)
