"""One sample of an Inspect log as a row, without what its scorers spent."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec import Struct, field

from shipworthy.core.errors import FieldError
from shipworthy.formats.conversation import read_messages
from shipworthy.formats.documents import Origin, observed, question
from shipworthy.formats.numbers import number_or_none
from shipworthy.formats.results.rows import columns

_ATTACHMENT = "attachment://"
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    reasoning_tokens: int | None = None
    total_cost: float | None = None


class _Part(Struct):
    type: str = ""
    text: str = ""


class _Message(Struct):
    role: str = ""
    content: str | list[_Part] = ""
    tool_calls: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text for part in self.content if part.type == "text")


class _Choice(Struct):
    message: _Message
    stop_reason: Any = None


class _Output(Struct):
    model: str | None = None
    completion: str | None = None
    choices: list[_Choice] = []
    usage: _Usage | None = None
    error: Any = None


class _Event(Struct):
    event: str
    type: Any = None
    working_start: float | None = None
    error: Any = None
    model: Any = None
    output: Any = None
    cache: Any = None
    function: Any = None
    arguments: Any = None
    result: Any = None
    failed: Any = None
    pending: Any = None

    def begins(self, *kinds: str) -> bool:
        return self.event in ("span_begin", "step") and self.type in kinds


class _Score(Struct):
    value: Any = None
    reason: Any = None
    explanation: Any = None


class _Error(Struct):
    message: str = ""


class _Sample(Struct):
    id: int | str
    input: str | list[_Message]
    epoch: int = 1
    target: Any = None
    choices: list[Any] | None = None
    messages: list[dict[str, Any]] = []
    output: _Output = field(default_factory=_Output)
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    events: list[_Event] = []
    model_usage: dict[str, _Usage] = {}
    working_time: float | None = None
    error: _Error | None = None
    limit: dict[str, Any] | None = None


def row_of(data: Any, origin: Origin) -> dict[str, Any]:
    if isinstance(data, dict) and isinstance(attachments := data.pop("attachments", None), dict):
        data = _resolved(data, attachments) if attachments else data
    sample = origin.shaped(data, _Sample)
    given = [_Message("user", sample.input)] if isinstance(sample.input, str) else sample.input
    case = question([{"role": message.role, "content": message.text} for message in given])
    if sample.choices:
        case["context"] = case.get("context", {}) | {"choices": sample.choices}
    case |= observed(id=str(sample.id), expected=sample.target or None, epoch=sample.epoch)
    return columns(sample.metadata) | case | _reply(sample, origin)


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return value


def _reply(sample: _Sample, origin: Origin) -> dict[str, Any]:
    events = sample.events
    end = next((n for n, e in enumerate(events) if e.begins("scorers", "scorer")), len(events))
    solving, scoring = events[:end], events[end:]
    start = next((event for event in solving if event.begins("solvers", "solver")), None)
    calls = [event for event in solving if event.event == "model"]
    if (sample.limit or {}).get("type") == "operator":  # stopped by hand, and then scored
        return {"unavailable": True}
    # With `score_on_error`, scorers also run after the solver has failed.
    if sample.error and (not scoring or any(event.event == "error" for event in solving)):
        cancelled = "CancelledError" in sample.error.message
        if start is None or cancelled or (calls and calls[-1].error):
            return {"unavailable": True}
        return {"error": sample.error.message or "error"}
    # The sample's own totals include what model-graded scorers spent.
    answered = [call for call in calls if not call.error]
    spent = [(str(e.model), origin.shaped(e.output or {}, _Output).usage) for e in answered]
    if not events:
        spent = list(sample.model_usage.items())
    costs = [usage.total_cost for _, usage in spent if usage and usage.total_cost is not None]
    began = start.working_start if start else None
    ended = scoring[0].working_start if scoring else None
    # Events in logs from before `working_time` hold a clock that was filled in afterwards.
    untimed = sample.working_time is None or any(call.cache == "read" for call in calls)
    output = sample.output
    # Earlier turns of the input are the case's, and so are the tool calls in them.
    given = takewhile(
        lambda m: m.get("source") == "input" or m.get("role") == "system", sample.messages
    )
    messages = sample.messages[max(len(list(given)) - 1, 0) :]
    text = output.completion or (output.choices[0].message.text if output.choices else None)
    answers = _is_answer(sample)
    return observed(
        output=text if answers else None,
        messages=(messages or None) if answers else None,
        tool_calls=_all_tool_calls(solving, messages, origin, answers),
        usage=[_tokens(model, usage) for model, usage in spent] or None,
        cost_usd=sum(costs) if spent and len(costs) == len(spent) else None,
        latency_ms=None if untimed or began is None or ended is None else (ended - began) * 1000,
        model_calls=len(spent) if calls else None,
        model=output.model or None,
        scores=dict(_scores(sample.scores or {})),
    )


def _is_answer(sample: _Sample) -> bool:
    """A rejected request has the provider's error as its text, and a limit stops work midway."""
    last = sample.output.choices[0] if sample.output.choices else _Choice(_Message())
    rejected = sample.output.error or last.stop_reason in ("model_length", "content_filter")
    return not (rejected or (sample.limit and last.message.tool_calls))


def _all_tool_calls(
    events: list[_Event], messages: list[dict[str, Any]], origin: Origin, has_messages: bool
) -> list[Any] | None:
    """The calls, unless the row's messages show them all. A sub-agent's are only events."""
    ran = [event for event in events if event.event == "tool"]
    if has_messages and not ran:
        return None
    try:
        listed = read_messages(messages).tool_calls
    except FieldError as error:
        raise origin.refusal(str(error)) from None
    if len(ran) <= len(listed):
        return None if has_messages or not messages else listed
    return [
        observed(
            name=e.function,
            arguments=e.arguments,
            result=None if e.pending else e.error or e.result,
            ok=False if e.error or e.failed else None,
        )
        for e in ran
    ]


def _tokens(model: str, usage: _Usage | None) -> dict[str, Any]:
    model = model.partition("/")[2] or model
    if usage is None:
        return {"input_tokens": None, "output_tokens": None, "model": model}
    read, written = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
    return {
        "input_tokens": usage.input_tokens + read + written,  # Inspect counts them apart
        "output_tokens": usage.output_tokens,
        "cached_tokens": read,
        "cache_write_tokens": written,
        "reasoning_tokens": usage.reasoning_tokens or 0,
        "model": model,
    }


def _scores(scores: dict[str, _Score]) -> Iterator[tuple[str, float | None]]:
    for scorer, score in scores.items():
        # Older logs give "incorrect" when the grader's answer could not be read.
        unread = str(score.explanation).startswith("Grade not found in model output")
        value = dict(enumerate(score.value)) if isinstance(score.value, list) else score.value
        if isinstance(value, dict):
            named = {f"{scorer}.{key}": item for key, item in value.items()}
        else:
            named = {scorer: value}
        for name, item in named.items():
            yield name, None if unread or score.reason == "grader_failed" else _grade(item)


def _grade(value: Any) -> float | None:
    return number_or_none(_GRADES.get(value.lower(), value) if isinstance(value, str) else value)
