"""A file of traces as rows, one for each trace."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shipworthy.formats.documents import Origin
from shipworthy.formats.mapping import Rows
from shipworthy.formats.text import read_text
from shipworthy.formats.traces import flat, jaeger, otlp
from shipworthy.formats.traces.rows import EVALUATION, row_of
from shipworthy.formats.traces.spans import Event, Span
from shipworthy.formats.traces.steps import steps_of

Traces = dict[str, dict[str, Span]]

_RESPONSE = "gen_ai.response.id"
# These events carry what other instrumentations write on the span itself.
_SPAN_DETAILS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)


def read(path: Path, label: str) -> Rows:
    origin = Origin(label, "a trace export")
    found = False
    for trace, spans in read_spans(path, label).items():
        here = origin.at(f"trace {trace}")
        if (steps := steps_of(spans)) is None:
            raise here.refusal("has spans that are their own ancestors. Export it again")
        if row := row_of(steps, list(spans.values())):
            found = True
            yield here.place, row
    if not found:
        raise origin.refusal(
            "holds no span of a model, tool or agent. "
            "Export spans with OpenTelemetry GenAI or OpenInference attributes"
        )


def read_spans(path: Path, label: str) -> Traces:
    """Spans by trace and id, with their events. A span that was exported twice is kept once."""
    origin = Origin(label, "a trace export")
    traces: Traces = {}
    logs: list[Event] = []
    for line, document in origin.documents(read_text(path, label)):
        for item in _decode(document, origin.at(line)):
            if isinstance(item, Event):
                logs.append(item)
            elif item.trace and item.id:
                traces.setdefault(item.trace, {})[item.id] = item
            else:
                raise origin.at(line).refusal("has a span without its ids. Export it again")
    _attach(logs, traces)
    return traces


def _decode(document: Any, origin: Origin) -> Iterator[Span | Event]:
    for item in document if isinstance(document, list) else [document]:
        match item:
            case {"resourceMetrics": _} | {"resource_metrics": _}:
                pass
            case {"resourceSpans": _} | {"batches": _} | {"resourceLogs": _}:
                yield from otlp.decode(origin.shaped(item, otlp.Export))
            case {"trace": {"resourceSpans": _} as export}:
                yield from otlp.decode(origin.shaped(export, otlp.Export))
            case {"resource_spans": _}:
                raise origin.refusal(
                    "has snake_case keys, which OTLP JSON does not allow. "
                    "Export it without preserving_proto_field_name"
                )
            case {"data": traces}:
                for trace in origin.shaped(traces, list[jaeger.Trace]):
                    yield from jaeger.decode(trace)
            case {"spans": [{"spanID": _}, *_]}:
                yield from jaeger.decode(origin.shaped(item, jaeger.Trace))
            case {"spans": spans}:
                yield from map(flat.span_of, origin.shaped(spans, list[flat.Dump]))
            case {"body": _, "severity_number": _}:
                yield flat.event_of(origin.shaped(item, flat.Log))
            case _:
                yield flat.span_of(origin.shaped(item, flat.Dump))


def _attach(logs: list[Event], traces: Traces) -> None:
    """Give each event to its span. A late evaluation may name only the response that it judged."""
    spans = [span for trace in traces.values() for span in trace.values()]
    responses = {str(s.attributes[_RESPONSE]): s for s in spans if _RESPONSE in s.attributes}
    for log in logs:
        judged = EVALUATION in log.attributes and responses.get(str(log.attributes.get(_RESPONSE)))
        if owner := traces.get(log.trace, {}).get(log.span) or judged:
            owner.events.append(log)
    for span in spans:
        for event in span.events:
            if event.name in _SPAN_DETAILS:
                span.attributes = event.attributes | span.attributes
