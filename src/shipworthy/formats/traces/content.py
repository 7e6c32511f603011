"""What a span was asked and what it answered, in each convention, as OpenAI-style messages."""

import re
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.formats.calls import arguments_of, name_of
from shipworthy.formats.json import unpacked
from shipworthy.formats.messages import ROLES
from shipworthy.formats.paths import pick
from shipworthy.formats.traces.spans import Attributes, Span

Message = dict[str, Any]

_MESSAGE_EVENTS = {f"gen_ai.{r}.message": r for r in ("system", "user", "assistant", "tool")}
_opens_messages = re.compile(r'\s*\[\s*\{\s*"(role|tool\.name)"').match
_opens_parts = re.compile(r'\s*\[\s*\{\s*"type":\s*"(text|tool_use|tool_call|thinking)"').match
_PART_TYPES = (
    *("text", "tool_call", "tool_call_response", "tool_use", "tool_result", "reasoning"),
    *("thinking", "refusal", "image", "image_url", "audio", "file", "document", "blob", "uri"),
    "binary",
)
_PART_KEYS = frozenset(
    (
        *("text", "function_call", "function_response", "thought", "thought_signature"),
        *("inline_data", "file_data", "toolUse", "toolResult", "reasoningContent"),
    )
)


def indexed(attributes: Attributes, prefix: str, wrapper: str = "") -> list[Attributes]:
    """The list that was flattened into `prefix.N.wrapper.key` attributes."""
    items: dict[int, Attributes] = {}
    prefix += "."
    for name, value in attributes.items():
        if name.startswith(prefix):
            index, _, key = name[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 9:
                items.setdefault(int(index), {})[key.removeprefix(f"{wrapper}.")] = value
    return [items[index] for index in sorted(items)]


def inputs(span: Span) -> list[Message]:
    attributes = span.attributes
    events = [
        {"role": _MESSAGE_EVENTS[event.name], **event.attributes}
        for event in span.events
        if event.name in _MESSAGE_EVENTS
    ]
    return messages_in(
        _whole(attributes.get("gen_ai.input.messages"))
        or _flattened(attributes, "llm.input_messages")
        or _flattened(attributes, "gen_ai.prompt")
        or attributes.get("gen_ai.prompt")
        or events
        or pick(unpacked(attributes.get("gcp.vertex.agent.llm_request")), "contents"),
        "user",
    )


def outputs(span: Span) -> list[Message]:
    attributes = span.attributes
    choices = [
        unpacked(event.attributes.get("message", event.attributes))
        for event in span.events
        if event.name == "gen_ai.choice"
    ]
    given = (
        _whole(attributes.get("gen_ai.output.messages"))
        or _flattened(attributes, "llm.output_messages")
        or _flattened(attributes, "gen_ai.completion")
        or attributes.get("gen_ai.completion")
        or [choice if isinstance(choice, dict) else {"content": choice} for choice in choices]
        or pick(unpacked(attributes.get("gcp.vertex.agent.llm_response")), "content")
    )
    if isinstance(given, dict):
        given = [given]
    given = given or _any_agent_output(attributes.get("gen_ai.output"))
    return [m for m in messages_in(given, "assistant") if m["role"] == "assistant"]


def final_text(messages: list[Message]) -> str | None:
    """The answer among a call's outputs. Text that comes with a tool call only announces it."""
    if any("tool_calls" in message for message in messages):
        return None
    said = (message["content"] for message in messages if message["role"] == "assistant")
    return next((text for text in said if text is not None), None)


def is_conversation(value: Any) -> bool:
    """Whether a value is a list of messages, bare or under `messages`."""
    match value:
        case {"messages": [dict(), *_]} | [{"role": _}, *_]:
            return True
    return False


def messages_in(given: Any, role: str) -> list[Message]:
    """Text that holds no messages is one message in `role`."""
    value = unpacked(given)
    if is_conversation(value):
        items = value["messages"] if isinstance(value, dict) else value
    elif isinstance(given, list):
        items = given
    elif isinstance(value, str) and _opens_messages(value):
        items = []
    else:
        items = [{"content": given}] if given else []
    return [m for item in items if isinstance(item, dict) for m in _messages(item, role)]


def _any_agent_output(output: Any) -> list[Message]:
    match unpacked(output):
        case [{"tool.name": _}, *_] as asked:
            calls = [{"name": pick(r, "tool.name"), "args": pick(r, "tool.args")} for r in asked]
            return [{"tool_calls": calls}]
        case str(text) if _opens_messages(text):  # cut short
            return []
    return [] if output is None else [{"content": output}]


def _whole(messages: Any) -> list[Any] | None:
    """Messages cut by a limit on attribute length could hide a tool call, so they go unobserved."""
    return value if isinstance(value := unpacked(messages), list) else None


def _flattened(attributes: Attributes, prefix: str) -> list[Attributes]:
    items = indexed(attributes, prefix, "message")
    for item in items:
        calls = [
            {key.removeprefix("function."): value for key, value in call.items()}
            for call in indexed(item, "tool_calls", "tool_call")
        ]
        if name := pick(item, "function_call.name", "function_call_name"):
            arguments = pick(item, "function_call.arguments", "function_call_arguments_json")
            calls.append({"name": name, "arguments": arguments})
        item |= {"parts": indexed(item, "contents", "message_content") or None, "tool_calls": calls}
    return items


def _messages(item: Attributes, default_role: str) -> list[Message]:
    """One message, after a message for each tool result that it holds."""
    if isinstance(fields := pick(item, "kwargs", "data"), dict):  # LangChain's serialised forms
        item = fields
    role = str(pick(item, "role", "type") or default_role).lower()
    role = ROLES.get(role, role)
    body = pick(item, "parts", "content")
    if role == "tool" and not item.get("parts"):
        return [_result(pick(item, "tool_call_id", "id"), body, item)]
    listed = unpacked(item.get("tool_calls"))
    if isinstance(listed, str) and listed.lstrip().startswith("["):
        return []  # cut short, and without its calls the message would say that there were none
    requests, texts, results = list(listed) if isinstance(listed, list) else [], [], []
    for part in _parts(body):
        kind = part.get("type")
        if request := pick(part, "function_call", "toolUse"):
            requests.append(request)
        elif kind in ("tool_call", "server_tool_call", "tool_use"):
            requests += [] if listed else [part]
        elif answer := pick(part, "function_response", "toolResult"):
            result = pick(answer, "response", "content")
            results.append(_result(pick(answer, "id", "toolUseId"), result, answer))
        elif kind in ("tool_call_response", "tool_result"):
            result = pick(part, "response", "result", "content")
            results.append(_result(pick(part, "id", "tool_use_id"), result, part))
        elif kind in (None, "text", "input_text", "output_text") and not part.get("thought"):
            texts.append(pick(part, "text", "content"))
    said = [to_text(text) for text in texts if text is not None]
    message: Message = {"role": role, "content": "".join(said) if said else None}
    if requests:
        message["tool_calls"] = [_call(request) for request in requests]
    return [*results, message] if said or requests else results


def _parts(body: Any) -> list[Attributes]:
    if isinstance(body, list) and all(isinstance(part, dict) for part in body):
        return body
    parts = unpacked(body)
    if isinstance(parts, list) and parts and all(map(_is_part, parts)):
        return parts
    cut_short = isinstance(parts, str) and _opens_parts(parts)
    return [] if cut_short else [{"text": body}]


def _is_part(part: Any) -> bool:
    """Tells a list of content parts from an answer that is itself a JSON list."""
    if not isinstance(part, dict):
        return False
    if "type" in part:
        return str(part["type"]).endswith(_PART_TYPES)
    return not _PART_KEYS.isdisjoint(part) and part.keys() <= _PART_KEYS


def _call(request: Any) -> dict[str, Any]:
    call_id, name = _id(pick(request, "id", "toolUseId")), name_of(request) or "unnamed"
    return {"id": call_id, "name": name, "arguments": arguments_of(request)}


def _result(call_id: Any, content: Any, holder: Any) -> Message:
    message = {"role": "tool", "tool_call_id": _id(call_id), "content": content}
    failed = pick(holder, "is_error", "isError", "error") or pick(holder, "status") == "error"
    return message | {"is_error": True} if failed else message


def _id(value: Any) -> str | None:
    return str(value) if value else None
