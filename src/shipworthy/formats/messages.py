"""One chat message, in the spelling of any provider or framework: its role, parts and text."""

from typing import Any

from shipworthy.formats.json import items_of
from shipworthy.formats.paths import pick

ROLES = {
    **dict.fromkeys(("user", "human", "humanmessagechunk"), "user"),
    **dict.fromkeys(("assistant", "ai", "aimessagechunk", "model", "agent", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolmessagechunk"), "tool"),
    **dict.fromkeys(("system", "developer", "systemmessagechunk"), "system"),
}
TEXT_KINDS = ("text", "input_text", "output_text", "refusal")


def unwrapped(message: Any) -> Any:
    """The messages of LangChain and pydantic-ai, and `(role, text)` pairs, as ordinary ones."""
    match message:
        case {"role": _}:
            return message
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            return {"type": name.removesuffix("Message"), **fields}
        case {"type": str(kind), "data": dict(fields)}:
            return {**fields, "type": kind}
        case {"kind": "request" | "response" as kind, "parts": list(parts)}:
            role = "user" if kind == "request" else "assistant"
            kept = [part for given in parts for part in _pydantic_ai_parts(given)]
            return {"role": role if kept or kind == "response" else "system", "parts": kept}
        case [str(role), content]:
            return {"role": role, "content": content}
    return message


def role_of(message: Any) -> str | None:
    """`user`, `assistant`, `tool` or `system`; None for what is no message."""
    if not isinstance(message := unwrapped(message), dict):
        return None
    return ROLES.get(str(message.get("role") or message.get("type")).lower())


def parts_of(message: dict[str, Any]) -> list[Any]:
    body = pick(message, "parts", "content", "text")
    return [] if body is None else items_of(body)


def kind_of(part: Any) -> str:
    """A part's type; empty if it cannot be told."""
    if isinstance(part, dict):
        return str(part.get("type") or ("text" if isinstance(part.get("text"), str) else ""))
    return "" if isinstance(part, list) else "text"


def text_of(parts: list[Any]) -> str:
    texts = (
        pick(part, "text", "content", "refusal") if isinstance(part, dict) else part
        for part in parts
        if kind_of(part) in TEXT_KINDS
    )
    return "".join(str(text) for text in texts if text is not None)


def _pydantic_ai_parts(part: Any) -> list[Any]:
    match part:
        case {"part_kind": "text" | "user-prompt", "content": content}:
            return [text for text in items_of(content) if isinstance(text, str)] or [""]
        case {"part_kind": "tool-call" | "builtin-tool-call"}:
            return [{**part, "type": "tool_use"}]
        case {"part_kind": "tool-return" | "builtin-tool-return"}:
            return [{**part, "type": "tool_result"}]
        case {"part_kind": "retry-prompt", "tool_name": str()}:
            return [{**part, "type": "tool_result", "is_error": True}]
        case {"part_kind": str()} if not part.get("tool_name"):
            return []  # instructions, thinking and the like
    return [[part]]  # which the reader refuses
