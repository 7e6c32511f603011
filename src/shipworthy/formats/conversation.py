"""Tool calls and the final text of a message list.

It reads OpenAI chat and Responses, Anthropic, LangChain, pydantic-ai, OpenTelemetry and their close
variants. Anything else that could hide a call is refused, because "no calls" would pass a ban on
a tool.
"""

import re
from typing import Any, NamedTuple

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import ToolCall
from shipworthy.formats.calls import arguments_of, has_failed, name_of
from shipworthy.formats.json import items_of
from shipworthy.formats.messages import TEXT_KINDS, kind_of, parts_of, role_of, text_of, unwrapped
from shipworthy.formats.paths import pick

_BODY_KEYS = frozenset(("content", "parts", "text", "tool_calls", "function_call", "refusal"))
_CALL_LISTS = ("tool_calls", "invalid_tool_calls")
_CALL_KEYS = (*_CALL_LISTS, "function_call", "tool_call_chunks")
_SILENT = frozenset(
    (
        *("reasoning", "compaction", "tool_reference", "tool_call_chunk"),
        *("mcp_list_tools", "mcp_approval_request", "mcp_approval_response"),
    )
)
_is_call = re.compile(r"\w*(tool_use|_call)").fullmatch
_is_result = re.compile(r"\w*(tool_result|_call_output|_call_response)").fullmatch
_may_hide_calls = re.compile(r"(?i)tool|function.?(call|resp)").search


class Conversation(NamedTuple):
    tool_calls: list[ToolCall]
    text: str | None
    """What the assistant said last in its last turn; None if it never spoke or acted."""


def read_messages(messages: list[Any]) -> Conversation:
    """Read messages that are plain data. A call's times are positions in the list."""
    reader = _Reader()
    for position, message in enumerate(messages):
        reader.read(position, message)
    return Conversation(reader.calls, reader.text)


def dialogue(messages: list[Any]) -> list[tuple[str, str]]:
    """The role and text of each user or assistant message that has text, in order."""
    said = []
    for message in map(unwrapped, messages):
        if (role := role_of(message)) in ("user", "assistant"):
            text = text_of(parts_of(message)) or text_of([message.get("refusal")])
            if text.strip():
                said.append((role, text))
    return said


class _Reader:
    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self.text: str | None = None
        self.waiting: dict[str | None, list[ToolCall]] = {}
        """The calls that have no result yet, by id."""
        self.answered: set[str | None] = set()
        self.position, self.now = 0, 0.0
        self.turn, self.acted_in = -1, -2
        """The present turn, and the last in which the assistant did something."""

    def read(self, position: int, message: Any) -> None:
        self.position, self.now = position, position
        message = unwrapped(message)
        if not isinstance(message, dict):
            raise self.unknown("is not a message")
        kind = str(message.get("type"))
        role = role_of(message)
        if _is_call(kind) or _is_result(kind):  # an item of the Responses API
            self.parts([message])
        elif role == "system" or kind in _SILENT:
            pass
        elif role is None:
            raise self.unknown("has no known `role`")
        elif role == "tool":
            self.tool(message)
        elif _BODY_KEYS.isdisjoint(message):
            raise self.unknown("has no `content`")
        elif role == "user":
            self.user(message)
        else:
            self.assistant(message)

    def user(self, message: dict[str, Any]) -> None:
        parts = parts_of(message)
        self.parts(parts)
        only_results = parts and all(_is_result(kind_of(part)) for part in parts)
        # Several user messages in a row are one turn.
        if not (only_results or message.get("tool_call_id")) and self.turn in (-1, self.acted_in):
            self.turn += 1

    def assistant(self, message: dict[str, Any]) -> None:
        for key, value in message.items():
            nested = value and isinstance(value, list | dict)
            if nested and _may_hide_calls(key) and key not in _CALL_KEYS:
                raise self.unknown("holds tool calls under an unknown key")
        listed = _listed_calls(message) or _listed_calls(message.get("additional_kwargs"))
        # LangChain lists a call and also leaves it in the provider's content.
        ids = {_id(call) for call in listed}
        parts = [part for part in parts_of(message) if not _is_among(part, ids)]
        self.act()
        self.parts(parts, step=1 / (len(parts) + 1))
        for call in listed:
            self.call(call)
        if (text := text_of(parts) or text_of([message.get("refusal")])).strip():
            self.text = text

    def tool(self, message: dict[str, Any]) -> None:
        parts = parts_of(message)
        if any(_is_result(kind_of(part)) for part in parts):
            self.parts(parts)
        else:
            self.result(message)

    def parts(self, parts: list[Any], step: float = 0) -> None:
        """Time moves by `step` at each result: a provider runs its own tools within one message."""
        for part in parts:
            kind = kind_of(part)
            if _is_result(kind):
                self.now += step
                self.result(part)
            elif _is_call(kind):
                call = self.call(part, default_name=kind.removesuffix("_call"))
                if _ran_at_provider(part):
                    self.now += step
                    self.waiting[_id(part)].pop()
                    self.finish(call, part, pick(part, "output", "outputs", "result", "results"))
            elif not kind or (_may_hide_calls(kind) and kind not in _SILENT):
                raise self.unknown("has a part of an unknown `type`")

    def act(self) -> None:
        if self.acted_in != self.turn:
            self.acted_in, self.text = self.turn, ""

    def call(self, item: Any, default_name: str = "") -> ToolCall:
        if not (name := name_of(item) or default_name):
            raise self.unknown("has a tool call without a name")
        self.act()
        arguments = arguments_of(item)
        call = ToolCall(name, {} if arguments is None else arguments)
        call.turn, call.started = max(self.turn, 0), self.now
        self.calls.append(call)
        self.waiting.setdefault(_id(item), []).append(call)
        return call

    def result(self, item: dict[str, Any]) -> None:
        key, name = _id(item), name_of(item)
        call = self.claim(key, name)
        if call is None and key is not None and key in self.answered:
            return  # a result that was sent again
        if call is None and sum(map(len, self.waiting.values())) == 1:
            call = self.claim(None, name)  # some tracers give a call and its result different ids
        if call is None:  # the list leaves the request out, but the tool did run
            if name is None:
                raise self.unknown("is the result of a tool call that is not in the list")
            call = ToolCall(name, turn=max(self.turn, 0), started=self.now)
            self.calls.append(call)
        self.answered.add(key)
        self.finish(call, item, pick(item, "content", "output", "response", "result", "parts"))

    def claim(self, key: str | None, name: str | None) -> ToolCall | None:
        """The call that a result answers: of those that fit, the first in the latest message."""
        if key is None:
            queues = list(self.waiting.values())
        else:
            queues = [self.waiting.get(key) or self.waiting.get(None, [])]
        fitting = [(call, queue) for queue in queues for call in queue]
        named = [pair for pair in fitting if pair[0].name == name]
        # Without an id to go by, a result that names another tool is not this call's.
        if not (fitting := named if name and key is None else named or fitting):
            return None
        call, queue = max(fitting, key=lambda pair: pair[0].started or 0)
        del queue[next(index for index, other in enumerate(queue) if other is call)]
        return call

    def finish(self, call: ToolCall, item: dict[str, Any], result: Any) -> None:
        hosted_error = isinstance(result, dict) and kind_of(result).endswith("tool_result_error")
        failed = has_failed(item) or hosted_error
        # A provider's own tool may report that it completed, and no result.
        is_hosted = _is_call(kind_of(item)) or kind_of(item).endswith("_tool_result")
        call.ok = False if failed else True if is_hosted else None
        call.finished = self.now
        if result and isinstance(result, list) and all(_is_text_block(part) for part in result):
            result = text_of(result)
        call.result = result if result or not failed else item.get("error") or result

    def unknown(self, fault: str) -> FieldError:
        return FieldError(
            "messages",
            f"item {self.position + 1} {fault}. Give OpenAI, Anthropic, LangChain, pydantic-ai or "
            "OpenTelemetry messages, or report `tool_calls` and `output` instead",
        )


def _listed_calls(message: Any) -> list[Any]:
    calls = [call for key in _CALL_LISTS for call in items_of(pick(message, key) or [])]
    return calls or items_of(pick(message, "function_call") or [])


def _is_among(part: Any, call_ids: set[str | None]) -> bool:
    return bool(_is_call(kind_of(part))) and _id(part) in call_ids


def _is_text_block(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in TEXT_KINDS


def _id(item: Any) -> str | None:
    found = pick(item, "tool_call_id", "tool_use_id", "call_id", "id")
    return None if found in (None, "") else str(found)


def _ran_at_provider(part: dict[str, Any]) -> bool:
    """Hosted tools, such as web search, are one item that holds both call and outcome."""
    if "call_id" in part or part["type"] in ("function_call", "invalid_tool_call"):
        return False
    ended = part.get("status") in ("completed", "failed", "incomplete")
    return ended or pick(part, "output", "result", "error") is not None
