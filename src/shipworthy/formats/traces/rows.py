"""One trace as a row: the request, the answer, and what serving it took."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from shipworthy.formats.documents import lowest, observed, question
from shipworthy.formats.json import unpacked
from shipworthy.formats.paths import pick
from shipworthy.formats.traces.content import Message, indexed, is_conversation, messages_in
from shipworthy.formats.traces.spans import Span
from shipworthy.formats.traces.steps import Step
from shipworthy.formats.traces.tools import tool_calls
from shipworthy.formats.traces.usage import model_of, spending

EVALUATION = "gen_ai.evaluation.name"

_FRAMES = ("", "agent", "chain")  # the kinds of step that hold calls and are none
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
    work = [step for step in steps if step.kind]
    if not work:
        return None
    roots = _roots(steps)
    start, end = min(r.span.start for r in roots), max(r.span.end for r in roots)
    models = [step for step in work if step.kind == "model"]
    speakers = [step for step in models if not step.delegated] or models
    first = min(speakers, key=lambda step: step.span.start, default=None)
    last = max(speakers, key=lambda step: step.span.end, default=None)
    # Only a span that encloses all the work can speak for the application as a whole.
    calls = [step.span for step in work if step.kind not in _FRAMES]
    began = min((span.start for span in calls), default=end)
    ended = max((span.end for span in calls), default=start)
    outer = [
        step
        for step in steps
        if step.kind in _FRAMES
        and not (step.absorbed or step.delegated)
        and (step.span.start <= began and ended <= step.span.end)
    ]
    row = {"id": spans[0].trace} | _about(steps, [*roots, *outer], start) | _request(outer, first)
    output = _answer(outer, last)
    if output is None and last and last.span.error:
        return row | {"unavailable": True}
    # A failure further in is the application's only if it then gave no answer.
    blamed = roots if output is not None else roots + outer
    failures = (step.span.error for step in blamed if step.kind in _FRAMES)
    tools = tool_calls(steps, start)
    retrievals = [step for step in work if step.kind == "retrieval"]
    reply = observed(
        output=output,
        messages=_exchange(last) if last and output is not None and tools is not None else None,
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


def _request(outer: list[Step], first: Step | None) -> dict[str, Any]:
    """What the application was asked. A model's prompt is second best: it has been templated."""
    for step in outer:
        value = unpacked(given := step.get("input.value"))
        if asked := question(messages_in(value, "user") if is_conversation(value) else step.inputs):
            return asked
        if given and not is_conversation(value):
            return {"input": value}
    if first is None:
        return {}
    return question(first.inputs) or observed(input=first.get("llm.prompts.0.prompt.text"))


def _answer(outer: list[Step], last: Step | None) -> Any:
    said = _text(last.outputs) if last else None
    for step in outer:
        value = unpacked(given := step.get("output.value", "final_result"))
        if is_conversation(value):
            given = _text(messages_in(value, "assistant")[-1:])
        elif said and isinstance(value, dict) and said in value.values():
            return said  # a chain's whole state, of which the rest is the question and its sources
        if (answer := _text(step.outputs) or given) is not None:
            return answer
    return said


def _text(messages: list[Message]) -> str | None:
    said = (message["content"] for message in messages if message["role"] == "assistant")
    return next((text for text in said if text is not None), None)


def _exchange(last: Step) -> list[Message] | None:
    """The conversation from the last user message on."""
    asked = [n for n, message in enumerate(last.inputs) if message["role"] == "user"]
    return last.inputs[asked[-1] :] + last.outputs if asked else None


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
