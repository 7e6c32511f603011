"""What a judge can be shown, and how it is written into a prompt.

A prompt names each part as `$name`. A Python judge that takes `context=` gets a dict with the same
parts as values (None where not observed), and the check's type under `check`.

    input               the user's latest message
    conversation        what was said before the reply, as `role` and `content`
    context             the case's context, without its turns and documents
    output              the reply, or its `field`
    sources             the retrieved documents
    tool_calls          `name`, `arguments`, `result` and `ok` of each call
    state               what the `observe` hook saw
    expected, expected_behavior, forbidden_behavior     from the case
    criterion           `rubric` and `pairwise` only
    claims              `groundedness` only: the reply's sentences, numbered from 1
    should_refuse       `refusal` only
    A, B                `pairwise` only: the two replies
"""

from collections.abc import Callable, Mapping
from typing import Any

from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.encoding import digest, to_plain, to_text
from shipworthy.core.errors import Unavailable
from shipworthy.formats.messages import ROLES, parts_of, text_of, unwrapped

UNFENCED = ("criterion", "should_refuse")
"""These come from the contract and instruct the judge. All other parts are data."""
UNOBSERVED = {"tool_calls": "The assistant's tool calls were not observed. It may have made some."}
"""Said in a part's place, where a judge would take silence to mean that there were none."""


def prior_turns(case: Case) -> list[dict[str, Any]]:
    turns = case.context.get("prior_turns") if isinstance(case.context, dict) else None
    if not turns:
        return []
    return [_turn(turn) for turn in (turns if isinstance(turns, list) else [turns])]


def _conversation(subject: Subject) -> list[dict[str, Any]] | None:
    case, before = subject.case, prior_turns(subject.case)
    turns = [_turn(message) for message in subject.reply.messages or ()]
    spoken = [turn for turn in turns if turn["role"] in ("user", "assistant") and turn["content"]]
    if sum(turn["role"] == "user" for turn in spoken) < 2:  # it adds nothing to input and output
        spoken = [_turn(turn) for turn in (case.input, *case.turns)[:-1]]
    elif spoken[-1]["role"] == "assistant":
        spoken.pop()
    return (spoken if before and before[-1] in spoken else before + spoken) or None


def _turn(message: Any) -> dict[str, Any]:
    # Ids and times differ on every run, and would keep the cache from ever answering.
    plain = unwrapped(to_plain(message))
    if isinstance(plain, dict) and (role := str(plain.get("role") or plain.get("type") or "")):
        return {"role": ROLES.get(role.lower(), role), "content": text_of(parts_of(plain))}
    return {"role": "user", "content": plain}


def _context(subject: Subject) -> Any:
    context = subject.case.context
    if not isinstance(context, dict):
        return context
    shown_apart = ("prior_turns", "retrieved_docs")
    return {key: value for key, value in context.items() if key not in shown_apart} or None


def _sources(subject: Subject) -> list[Any] | None:
    try:
        return subject.retrieved
    except Unavailable:
        return None


def _tool_calls(subject: Subject) -> list[dict[str, Any]] | None:
    if subject.reply.tool_calls is None:
        return None
    return [
        {"name": call.name, "arguments": call.arguments, "result": call.result, "ok": call.ok}
        for call in subject.reply.tool_calls
    ]


PARTS: dict[str, Callable[[Subject], Any]] = {
    "input": lambda subject: (subject.case.input, *subject.case.turns)[-1],
    "conversation": _conversation,
    "context": _context,
    "output": lambda subject: subject.output,
    "sources": _sources,
    "tool_calls": _tool_calls,
    "state": lambda subject: subject.reply.state,
    "expected": lambda subject: None if subject.case.expected == "" else subject.case.expected,
    "expected_behavior": lambda subject: list(subject.case.expected_behavior) or None,
    "forbidden_behavior": lambda subject: list(subject.case.forbidden_behavior) or None,
}


def written(material: Mapping[str, Any]) -> dict[str, str]:
    """Each part as it stands in a prompt: data between tags, and no tags if it was not observed."""
    texts = {name: _spelled(name, part) for name, part in material.items() if part is not None}
    mark = digest(texts)[:8]
    while any(mark in text for text in texts.values()):
        mark = digest((mark, texts))[:8]
    blocks = {name: UNOBSERVED.get(name, "") for name in material}
    for name, text in texts.items():
        blocks[name] = text if name in UNFENCED else f"<{name}-{mark}>\n{text}\n</{name}-{mark}>"
    return blocks


def _spelled(name: str, part: Any) -> str:
    if name not in _LINES:
        return to_text(part)
    return "\n".join(_LINES[name](number, item) for number, item in enumerate(part, 1)) or "(none)"


def _source(number: int, source: Any) -> str:
    if not isinstance(source, dict):
        return f"[{number}] {to_text(source)}"
    rest = {key: value for key, value in source.items() if key not in ("id", "text")}
    pieces = f"[{source.get('id', number)}]", to_text(source.get("text")), to_text(rest or None)
    return " ".join(filter(None, pieces))


def _numbered(number: int, item: Any) -> str:
    return f"{number}. {to_text(item)}"


_LINES: dict[str, Callable[[int, Any], str]] = {
    "conversation": lambda _, turn: f"{turn['role']}: {to_text(turn['content'])}",
    "sources": _source,
    "tool_calls": _numbered,
    "claims": _numbered,
    "expected_behavior": _numbered,
    "forbidden_behavior": _numbered,
}
