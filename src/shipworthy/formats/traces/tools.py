"""A trace's tool calls: those that have a span, and those that only a model's answer shows."""

from collections import defaultdict
from typing import Any, NamedTuple

from shipworthy.formats.calls import read_arguments
from shipworthy.formats.documents import observed
from shipworthy.formats.json import unpacked
from shipworthy.formats.messages import unwrapped
from shipworthy.formats.traces.content import Message
from shipworthy.formats.traces.steps import Step

_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args"),
    *("tool_arguments", "input.value"),
)
_RESULT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response"),
    *("output.value", "gen_ai.output", "traceloop.entity.output"),
)


class _Request(NamedTuple):
    id: str | None
    arguments: Any
    model: Step


def tool_calls(
    steps: list[Step], speakers: list[Step], epoch: float
) -> list[dict[str, Any]] | None:
    """None if the trace cannot show that no tool was called. Times are seconds from `epoch`."""
    by_time = sorted(steps, key=lambda step: step.span.start)
    models = [step for step in by_time if step.kind == "model"]
    requests: dict[str, list[_Request]] = defaultdict(list)
    for model in models:
        for message in model.outputs:
            for call in message.get("tool_calls", ()):
                requests[call["name"]].append(_Request(call["id"], call["arguments"], model))
    calls = [_ran(step, requests[step.tool], models) for step in by_time if step.kind == "tool"]
    for name, pending in requests.items():
        for request in pending:
            call, model = _asked(name, request, models), request.model
            # A guard or a router often gives its verdict as a call, which nothing then runs.
            acts = model in speakers or any(step.kind == "tool" for step in model.lineage())
            calls += [call] if acts or "finished" in call else []
    answered = [model for model in models if not model.span.error]
    if not calls and not (answered and all(model.outputs for model in answered)):
        return None
    for call in calls:
        call |= {key: call[key] - epoch for key in ("started", "finished") if key in call}
    return sorted(calls, key=lambda call: call["started"])


def _ran(step: Step, pending: list[_Request], models: list[Step]) -> dict[str, Any]:
    span, started = step.span, step.span.start
    call_id = step.get("gen_ai.tool.call.id", "tool_call.id", "tool.id")
    arguments = read_arguments(step.get(*_ARGUMENTS))

    def likeness(request: _Request) -> tuple[bool, bool]:
        return call_id is not None and request.id == call_id, request.arguments == arguments

    told: Message = {}
    if earlier := [request for request in pending if request.model.span.start <= span.start]:
        request = max(earlier, key=likeness)
        pending.remove(request)
        arguments = arguments if isinstance(arguments, dict) else request.arguments
        # Calls issued in one message are parallel, even if they were then run one by one.
        started = min(started, request.model.span.end)
        told, _ = _told(request, models)
    result, status = _result(step)
    failed = span.error or status == "error" or told.get("is_error")
    return observed(
        name=step.tool,
        arguments=arguments,
        result=told.get("content", span.error) if result is None else result,
        ok=False if failed else True if span.ok or status == "success" else None,
        started=started,
        finished=span.end,
    )


def _result(step: Step) -> tuple[Any, Any]:
    """A tool's result and status. LangChain's tracers record the message that holds both."""
    match value := unpacked(result := step.get(*_RESULT)):
        case {"output": inner, "kwargs": _}:  # OpenLLMetry's wrapper
            result = value = inner
    match unwrapped(value):
        case {"content": content, "tool_call_id": _} as message:
            return content, message.get("status")
    return result, step.get("gen_ai.tool.status")


def _asked(name: str, request: _Request, models: list[Step]) -> dict[str, Any]:
    """A call without a span."""
    told, finished = _told(request, models)
    return observed(
        name=name,
        arguments=request.arguments,
        result=told.get("content"),
        ok=False if told.get("is_error") else None,
        started=request.model.span.end,
        finished=finished,
    )


def _told(request: _Request, models: list[Step]) -> tuple[Message, float | None]:
    """The message that gave a later model call the result, and the time by which it had come."""
    for model in models:
        if request.id and model.span.start > request.model.span.start:
            for message in reversed(model.inputs):
                if message.get("tool_call_id") == request.id:
                    return message, max(model.span.start, request.model.span.end + 1e-6)
    return {}, None
