"""Asks the application one case: a single request, or a scripted conversation."""

from typing import Any

from msgspec.structs import replace

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.reply import Reply, Request
from shipworthy.targets.base import Target
from shipworthy.targets.session import Session

_ADDED_UP = (
    "messages",
    "tool_calls",
    "retrieved",
    "usage",
    "cost_usd",
    "latency_ms",
    "model_calls",
    "retrievals",
    "external_calls",
    "retries",
)


async def converse(target: Target, case: Case, context: Any, session: Session) -> Reply:
    """Each turn sees the earlier ones in `context.prior_turns`. The last output is the answer."""
    if not case.turns:
        return await session.serve(target, Request(case.input, context, case))
    known = context_as_mapping(context)
    history, replies = list(known.get("prior_turns") or ()), []
    for message in case.turns if case.input is None else (case.input, *case.turns):
        request = Request(message, {**known, "prior_turns": list(history)}, case)
        replies.append(reply := await session.serve(target, request))
        if reply.error:
            break
        history.append({"role": "user", "content": message})
        history.append({"role": "assistant", "content": to_text(reply.output)})
    whole = _joined(replies)
    if whole.messages is None:
        whole.messages = history
    return whole


def context_as_mapping(context: Any) -> dict[str, Any]:
    return context if isinstance(context, dict) else {} if context is None else {"text": context}


def _joined(replies: list[Reply]) -> Reply:
    """A total is observed only if every turn's part was."""
    replies = [_this_turn(reply, turn, replies) for turn, reply in enumerate(replies)]
    whole = replace(replies[-1])
    for field in _ADDED_UP:
        first, *rest = parts = [getattr(reply, field) for reply in replies]
        setattr(whole, field, None if None in parts else sum(rest, first))
    waits = [reply.ttft_ms for reply in replies if reply.ttft_ms is not None]
    whole.ttft_ms = max(waits) if len(waits) == len(replies) else None
    return whole


def _this_turn(reply: Reply, turn: int, replies: list[Reply]) -> Reply:
    """An application that keeps its own history reports the earlier turns again."""
    messages, calls = reply.messages, reply.tool_calls
    earlier = replies[turn - 1] if turn else Reply()
    if messages and earlier.messages and _continues(messages, earlier.messages):
        messages = messages[len(earlier.messages) :]
        if calls and earlier.tool_calls and calls[: len(earlier.tool_calls)] == earlier.tool_calls:
            calls = calls[len(earlier.tool_calls) :]
    return replace(
        reply, messages=messages, tool_calls=calls and [replace(c, turn=turn) for c in calls]
    )


def _continues(messages: list[Any], earlier: list[Any]) -> bool:
    return len(messages) > len(earlier) and messages[: len(earlier)] == earlier
