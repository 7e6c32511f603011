"""One trace as a row: the request, the answer, and what serving it took."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.formats.documents import lowest, observed, question
from shipworthy.formats.json import unpacked
from shipworthy.formats.paths import pick
from shipworthy.formats.traces.content import (
    Message,
    final_text,
    indexed,
    is_conversation,
    messages_in,
)
from shipworthy.formats.traces.spans import Span
from shipworthy.formats.traces.speakers import speakers_of
from shipworthy.formats.traces.steps import Step
from shipworthy.formats.traces.threads import Thread, rivals, said
from shipworthy.formats.traces.tools import tool_calls
from shipworthy.formats.traces.usage import model_of, spending

EVALUATION = "gen_ai.evaluation.name"

_FRAMES = ("", "agent", "chain")  # the kinds of step that hold calls and are none
_ANSWER_KEYS = ("answer", "output", "response", "generation")
_FEEDBACK = ("gen_ai.user.feedback", "user.feedback", "user_feedback")
_SCORE = ("gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label")
_THUMBS = {"up": 1, "thumbs_up": 1, "positive": 1, "down": 0, "thumbs_down": 0, "negative": 0}
_CONTENT = re.compile(
    r"^(input|output|llm|retrieval|embedding|exception|logfire|pydantic_ai|final_result|metadata$)"
    r"|^gen_ai\.(input|output|prompt|completion|tool|retrieval)|^(tool|traceloop\.entity)[._]"
    r"|^gcp\.vertex\.agent\.(llm|tool)_|header|url\.(full|query)|http\.(url|target)"
    r"|(message|prompt|instruction|description|comment|question|answer|query|text|body|content)s?$"
)
_LONGEST_LABEL = 200


def row_of(steps: list[Step], spans: list[Span]) -> dict[str, Any] | None:
    """None for a trace in which no model, tool or agent worked, such as a health check."""
    work = [step for step in steps if step.kind not in ("", "aid")]
    if not work:
        return None
    roots = _roots(steps)
    start, end = min(r.span.start for r in roots), max(r.span.end for r in roots)
    speakers = speakers_of(steps)
    threads = rivals(speakers)
    outer = _outer(steps, [call for thread in threads for call in thread])
    teller, output = _recorded_answer(outer, threads)
    threads = [thread for thread in threads if output and said(thread[-1]) == output] or threads
    last = threads[0][-1] if len(threads) == 1 else None
    if output is None and last:
        teller, output = last, said(last)
    row = {"id": spans[0].trace} | _about(steps, [*roots, *outer], start)
    row |= _request(outer, threads, speakers)
    unfinished = any(step.span.end < step.span.start for step in steps)
    if unfinished or (output is None and any(thread[-1].span.error for thread in threads)):
        return row | {"unavailable": True}
    # A failure further in is the application's only if it came after the answer, or in its place.
    blamed = [*roots, *(teller.lineage() if teller and output is not None else outer)]
    failures = (step.span.error for step in blamed if step.kind in _FRAMES)
    tools = tool_calls(steps, speakers, start)
    retrievals = [step for step in work if step.kind == "retrieval"]
    reply = observed(
        output=output,
        messages=_exchange(last, output) if last and tools is not None else None,
        tool_calls=tools,
        retrieved=_documents(retrievals),
        latency_ms=round(max(end - start, 0) * 1000, 3),
        model_calls=sum(step.kind in ("model", "embedding") for step in work) or None,
        retrievals=len(retrievals) or None,
        model=last and model_of(last),
        scores=lowest(_scores(spans)) or None,
        error=next(filter(None, failures), None),
    )
    return row | spending(steps) | reply


def _roots(steps: list[Step]) -> list[Step]:
    """The parentless steps that have work below them. An export can lack some parents."""
    roots: dict[Step, None] = {}
    root = steps[0]
    for step in steps:
        root = root if step.parent else step
        if step.kind:
            roots[root] = None
    return list(roots)


def _outer(steps: list[Step], speakers: list[Step]) -> list[Step]:
    """Only a span that encloses all the work, side calls apart, speaks for the application."""
    calls = [step for step in steps if step.kind not in (*_FRAMES, "aid")]
    if speakers:
        own = [step for step in calls if step.kind != "model" and not step.aside] + speakers
    else:
        own = calls
    began = min((step.span.start for step in own), default=max(s.span.end for s in steps))
    ended = max((step.span.end for step in own), default=min(s.span.start for s in steps))
    busy = {step for call in calls if call.kind == "model" for step in call.lineage()}
    held = Counter(step for speaker in speakers for step in speaker.lineage())
    return [
        step
        for step in steps
        if step.kind in _FRAMES
        and not (step.absorbed or step.aside)
        and (step.span.start <= began and ended <= step.span.end)
        and (step not in busy or not step.parent or held[step] == max(len(speakers), 1))
    ]


def _about(steps: list[Step], outer: list[Step], start: float) -> dict[str, Any]:
    def anywhere(*names: str) -> Any:
        return next(filter(None, (step.get(*names) for step in steps)), None)

    attributes: dict[str, Any] = {}
    for step in reversed(outer):
        attributes |= step.span.attributes
    if isinstance(metadata := unpacked(attributes.get("metadata")), dict):
        attributes |= {f"metadata.{name}": value for name, value in metadata.items()}
    return observed(
        timestamp=datetime.fromtimestamp(max(start, 0), UTC).isoformat(timespec="milliseconds"),
        service=outer[0].span.service,
        provider=anywhere("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system"),
        conversation_id=anywhere("gen_ai.conversation.id", "session.id"),
        tags=tags if isinstance(tags := unpacked(attributes.get("tag.tags")), list) else None,
        attributes={
            name: value
            for name, value in attributes.items()
            if isinstance(value, str | int | float)
            and len(str(value)) <= _LONGEST_LABEL
            and not _names_content(name)
        },
    )


@lru_cache(1024)  # the same few names are on every span
def _names_content(attribute: str) -> bool:
    return bool(_CONTENT.search(attribute))


def _request(outer: list[Step], threads: list[Thread], speakers: list[Step]) -> dict[str, Any]:
    """What the application was asked. A model's prompt is second best: it has been templated."""
    for step in outer:
        value = unpacked(given := step.get("input.value"))
        if asked := question(messages_in(value, "user") if is_conversation(value) else step.inputs):
            return asked
        if given and not is_conversation(value):
            return {"input": value}
    # Where the answer has no question beside it, that went to the agent that handed over.
    firsts = [thread[0] for thread in threads]
    asked, *others = [*filter(None, map(_prompt, firsts))] or [*map(_prompt, speakers[:1])] or [{}]
    for other in others:  # a side call puts its own words around the question
        asked = other if other["input"] in asked["input"] else asked
    return asked


def _prompt(call: Step) -> dict[str, Any]:
    text = to_text(call.get("llm.prompts.0.prompt.text"))
    return question(call.inputs) or observed(input=text or None)


def _recorded_answer(outer: list[Step], threads: list[Thread]) -> tuple[Step | None, Any]:
    """The outermost span that records an answer, and that answer."""
    spoken = [text for thread in threads if (text := said(thread[-1]))]
    for step in outer:
        value = unpacked(given := step.get("output.value", "final_result"))
        if is_conversation(value):
            given = final_text(messages_in(value, "assistant")[-1:])
        elif isinstance(value, dict) and given not in spoken:
            # A chain's whole state, of which the rest is the question and its sources.
            parts = value.values() if len(threads) == 1 else map(value.get, _ANSWER_KEYS)
            given = next((part for part in parts if part in spoken), value)
        if (answer := final_text(step.outputs) or given) is not None:
            return step, answer
    return None, None


def _exchange(last: Step, output: Any) -> list[Message] | None:
    """The conversation from the last user message on, ending as the user saw it end."""
    asked = [n for n, message in enumerate(last.inputs) if message["role"] == "user"]
    if not asked or output is None:
        return None
    return [*last.inputs[asked[-1] :], {"role": "assistant", "content": to_text(output)}]


def _documents(retrievals: list[Step]) -> list[Any] | None:
    lists = []
    for step in retrievals:
        listed = unpacked(step.get("gen_ai.retrieval.documents"))
        flattened = indexed(step.span.attributes, "retrieval.documents", "document")
        for document in flattened:
            document |= observed(metadata=unpacked(document.get("metadata")))
        lists.append(listed if isinstance(listed, list) else flattened or None)
    seen = [documents for documents in lists if documents is not None]
    return [document for documents in seen for document in documents] if seen else None


def _scores(spans: list[Span]) -> Iterator[tuple[str, Any]]:
    for span in spans:
        feedback = [pick(span.attributes, *_FEEDBACK)]
        for event in span.events:
            fields = event.attributes
            if event.name in _FEEDBACK:
                feedback.append(pick(fields, "score", "value", "rating"))
            elif EVALUATION in fields:
                score = None if fields.get("error.type") else pick(fields, *_SCORE)
                yield str(fields[EVALUATION]), score
        for value in feedback:
            if value is not None:
                yield "user_feedback", _THUMBS.get(str(value).lower(), value)
