"""Asks the application one case: a single request, or a scripted conversation."""

from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import ApplicationError, Unavailable
from shipworthy.core.reply import Reply, Request
from shipworthy.targets.base import Target
from shipworthy.targets.session import Session
from shipworthy.transcripts.records import Transcript

_LISTS = ("messages", "tool_calls", "retrieved")
_AMOUNTS = ("usage", "cost_usd", "latency_ms")
_COUNTS = ("model_calls", "retrievals", "external_calls", "retries")


async def converse(target: Target, session: Session, transcript: Transcript, context: Any) -> Reply:
    """Each turn sees the earlier ones in `context.prior_turns`. The last output is the answer.

    If a later turn goes wrong, what the earlier ones did is left in the transcript.
    """
    case = transcript.case
    if not case.turns:
        return await session.serve(target, Request(case.input, context, case))
    known = context_as_mapping(context)
    history, replies = list(known.get("prior_turns") or ()), list[Reply]()
    for message in case.turns if case.input is None else (case.input, *case.turns):
        request = Request(message, {**known, "prior_turns": list(history)}, case)
        try:
            reply = await session.serve(target, request)
        except (ApplicationError, Unavailable):
            transcript.reply = _joined(replies, history) if replies else None
            raise
        if reply.error and replies:
            unreported: dict[str, Any] = {f: [] for f in _LISTS if getattr(reply, f) is None}
            transcript.reply = _joined([*replies, replace(reply, **unreported)], history)
        replies.append(reply)
        if reply.error:
            break
        history.append({"role": "user", "content": message})
        history.append({"role": "assistant", "content": to_text(reply.output)})
    return _joined(replies, history)


def context_as_mapping(context: Any) -> dict[str, Any]:
    return context if isinstance(context, dict) else {} if context is None else {"text": context}


def _joined(replies: list[Reply], history: list[Any]) -> Reply:
    """A total is observed only if every turn's part was."""
    pairs = enumerate(pairwise([Reply(), *replies]))
    turns = [_this_turn(reply, earlier, turn) for turn, (earlier, reply) in pairs]
    whole = replace(turns[-1])
    for field in (*_LISTS, *_AMOUNTS, *_COUNTS):
        first, *rest = parts = [getattr(reply, field) for reply in turns]
        setattr(whole, field, None if None in parts else sum(rest, first))
    waits = [reply.ttft_ms for reply in turns if reply.ttft_ms is not None]
    whole.ttft_ms = max(waits) if len(waits) == len(turns) else None
    if whole.messages is None:
        whole.messages = history
    return whole


def _this_turn(reply: Reply, earlier: Reply, turn: int) -> Reply:
    """An application that keeps its own history reports the earlier turns again."""
    messages, calls = reply.messages, reply.tool_calls
    if messages and earlier.messages and _continues(messages, earlier.messages):
        messages = messages[len(earlier.messages) :]
        if calls and earlier.tool_calls and calls[: len(earlier.tool_calls)] == earlier.tool_calls:
            calls = calls[len(earlier.tool_calls) :]
    numbered = calls and [replace(call, turn=turn) for call in calls]
    return replace(reply, messages=messages, tool_calls=numbered)


def _continues(messages: list[Any], earlier: list[Any]) -> bool:
    return len(messages) > len(earlier) and messages[: len(earlier)] == earlier
