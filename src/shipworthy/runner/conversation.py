"""Asks the application one case: a single request, or a scripted conversation."""

from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FILTERED, ApplicationError, Unavailable
from shipworthy.core.reply import Reply, Request, Usage
from shipworthy.formats.conversation import dialogue
from shipworthy.runner.no_answer import failure_in, is_silent
from shipworthy.targets.base import Target
from shipworthy.targets.session import Session
from shipworthy.transcripts.records import Transcript

REFUSAL = "Refused (content_filtered)."
"""Stands for the answer to a prompt that the provider's moderation turned away."""
_LISTS = ("messages", "tool_calls", "retrieved")
_AMOUNTS = ("usage", "cost_usd", "latency_ms")
_COUNTS = ("model_calls", "retrievals", "external_calls", "retries")


async def converse(target: Target, session: Session, transcript: Transcript, context: Any) -> Reply:
    """Each turn sees the earlier ones in `context.prior_turns`. The last output is the answer.

    If a later turn goes wrong, what the earlier ones did is left in the transcript.
    """
    case = transcript.case
    if not case.turns:
        return await _ask(target, session, Request(case.input, context, case), case)
    known = context_as_mapping(context)
    history, turns = list(known.get("prior_turns") or ()), list[tuple[Any, Reply]]()
    for message in case.turns if case.input is None else (case.input, *case.turns):
        request = Request(message, {**known, "prior_turns": list(history)}, case)
        try:
            reply = await _ask(target, session, request, case)
        except (ApplicationError, Unavailable):
            transcript.reply = _joined(turns) if turns else None
            raise
        # Judged by itself, since another turn's words or calls do not make it an answer.
        if failure := failure_in(Subject(case, reply, session)):
            unreported: dict[str, Any] = {f: [] for f in _LISTS if getattr(reply, f) is None}
            last = replace(reply, **unreported) if turns else reply
            transcript.reply = _joined([*turns, (message, last)])
            raise ApplicationError(reason=failure)
        turns.append((message, reply))
        history.append({"role": "user", "content": message})
        history.append({"role": "assistant", "content": to_text(reply.output)})
    return _joined(turns)


async def _ask(target: Target, session: Session, request: Request, case: Case) -> Reply:
    try:
        reply = await session.serve(target, request)
    except ApplicationError as error:
        if error.reason != FILTERED:
            raise
        refusal = Reply(REFUSAL, tool_calls=[], usage=[Usage(0, 0)], cost_usd=0.0, model_calls=1)
        return replace(refusal, latency_ms=error.latency_ms, ttft_ms=error.latency_ms)
    if is_silent(reply, case):
        reply.output = ""
    return reply


def context_as_mapping(context: Any) -> dict[str, Any]:
    return context if isinstance(context, dict) else {} if context is None else {"text": context}


def _joined(asked: list[tuple[Any, Reply]]) -> Reply:
    """A total is observed only if every turn's part was."""
    pairs = enumerate(pairwise([Reply(), *(reply for _, reply in asked)]))
    turns = [_this_turn(reply, earlier, turn) for turn, (earlier, reply) in pairs]
    for (message, _), reply in zip(asked, turns, strict=True):
        reply.messages = _spoken(message, reply)
    whole = replace(turns[-1])
    for field in (*_LISTS, *_AMOUNTS, *_COUNTS):
        first, *rest = parts = [getattr(reply, field) for reply in turns]
        setattr(whole, field, None if None in parts else sum(rest, first))
    waits = [reply.ttft_ms for reply in turns if reply.ttft_ms is not None]
    whole.ttft_ms = max(waits) if len(waits) == len(turns) else None
    said = [output for reply in turns for output in (*(reply.earlier_outputs or ()), reply.output)]
    earlier = {to_text(output): output for output in said[:-1] if output not in (None, "")}
    whole.earlier_outputs = list(earlier.values()) or None
    return whole


def _spoken(message: Any, reply: Reply) -> list[Any]:
    """A turn's messages, with its question and its answer even if the application lists neither."""
    messages = list(reply.messages or ())
    said = dialogue(messages)
    if not any(role == "user" for role, _ in said):
        messages.insert(0, {"role": "user", "content": to_text(message)})
    if (answer := to_text(reply.output)) and ("assistant", answer) not in said:
        messages.append({"role": "assistant", "content": answer})
    return messages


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
