"""Spans from each way of writing them down: OTLP JSON, Jaeger JSON and flat dumps."""

import re
from base64 import b64decode
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from shipworthy.formats.documents import Origin

Attributes = dict[str, Any]
_Id = str | int | None
_Time = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_BASE64_ID = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)


class Event(Struct):
    """A span's event, or a log record that names its span."""

    name: str
    attributes: Attributes
    trace: str = ""
    span: str = ""


class Span(Struct, eq=False):
    trace: str
    id: str
    parent: str
    name: str
    start: float
    end: float
    """Both in seconds since 1970."""
    error: str | None
    attributes: Attributes
    events: list[Event]
    service: Any


def decode(document: Any, origin: Origin) -> Iterator[Span | Event]:
    for item in document if isinstance(document, list) else [document]:
        match item:
            case {"resourceMetrics": _} | {"resource_metrics": _}:
                pass
            case {"resourceSpans": _} | {"batches": _} | {"resourceLogs": _}:
                yield from _otlp(origin.shaped(item, _Export))
            case {"trace": {"resourceSpans": _} as export}:
                yield from _otlp(origin.shaped(export, _Export))
            case {"resource_spans": _}:
                raise origin.refusal(
                    "has snake_case keys, which OTLP JSON does not allow. "
                    "Export it without preserving_proto_field_name"
                )
            case {"data": traces}:
                for trace in origin.shaped(traces, list[_JaegerTrace]):
                    yield from _jaeger(trace)
            case {"spans": [{"spanID": _}, *_]}:
                yield from _jaeger(origin.shaped(item, _JaegerTrace))
            case {"spans": spans}:
                yield from map(_flat, origin.shaped(spans, list[_FlatSpan]))
            case {"body": _, "severity_number": _}:
                log = origin.shaped(item, _FlatLog)
                yield _log(
                    log.event_name, log.attributes or {}, log.body, log.trace_id, log.span_id
                )
            case _:
                yield _flat(origin.shaped(item, _FlatSpan))


def _id(value: _Id, digits: int) -> str:
    """Lower-case hex, whether written so, as a number or in base64. No id is the empty text."""
    if isinstance(value, int):
        value = f"{value:0{digits}x}"
    elif value and _BASE64_ID.fullmatch(value):
        value = b64decode(value, b"-_").hex()
    text = (value or "").lower().removeprefix("0x")
    return text if text.strip("0") else ""


def _error(code: object, message: object, attributes: Attributes) -> str | None:
    if code == 2 or str(code).upper().endswith("ERROR") or attributes.get("error.type"):
        return str(message or attributes.get("error.type") or "error")
    return None


def _log(name: str | None, attributes: Attributes, body: Any, trace: _Id, span: _Id) -> Event:
    name = name or str(attributes.get("event.name", ""))
    body = body if isinstance(body, dict) else {}
    return Event(name, attributes | body, _id(trace, 32), _id(span, 16))


class _Pair(Struct):
    key: str
    value: Any = None


class _Attributed(Struct, rename="camel", kw_only=True):
    attributes: list[_Pair] | None = None

    def plain(self) -> Attributes:
        return {pair.key: _value(pair.value) for pair in self.attributes or ()}


class _OtlpEvent(_Attributed):
    name: str = ""


class _OtlpLog(_Attributed):
    event_name: str = ""
    body: Any = None
    trace_id: str = ""
    span_id: str = ""


class _OtlpSpan(_Attributed):
    trace_id: str
    span_id: str
    start_time_unix_nano: _Time
    end_time_unix_nano: _Time
    parent_span_id: str | None = None
    name: str = ""
    events: list[_OtlpEvent] | None = None
    status: Attributes | None = None


class _Scope(Struct, rename="camel"):
    spans: list[_OtlpSpan] = []
    log_records: list[_OtlpLog] = []


class _Resource(Struct, rename="camel"):
    resource: _Attributed = field(default_factory=_Attributed)
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []


class _Export(Struct, rename="camel"):
    resource_spans: list[_Resource] = []
    batches: list[_Resource] = []
    resource_logs: list[_Resource] = []


def _value(value: Any) -> Any:
    match value:
        case {"stringValue": plain} | {"boolValue": plain} | {"doubleValue": plain}:
            return plain
        case {"intValue": number}:
            return int(number) if re.fullmatch(r"-?\d{1,20}", str(number)) else None
        case {"arrayValue": {"values": list(items)}}:
            return [_value(item) for item in items]
        case {"arrayValue": _}:
            return []
        case {"kvlistValue": {"values": list(pairs)}}:
            return {str(p.get("key")): _value(p.get("value")) for p in pairs if isinstance(p, dict)}
        case {"kvlistValue": _}:
            return {}
    return None


def _otlp(export: _Export) -> Iterator[Span | Event]:
    for group in export.resource_spans + export.batches + export.resource_logs:
        service = group.resource.plain().get("service.name")
        for scope in group.scope_spans + group.instrumentation_library_spans + group.scope_logs:
            for log in scope.log_records:
                yield _log(log.event_name, log.plain(), _value(log.body), log.trace_id, log.span_id)
            for span in scope.spans:
                attributes, status = span.plain(), span.status or {}
                yield Span(
                    trace=_id(span.trace_id, 32),
                    id=_id(span.span_id, 16),
                    parent=_id(span.parent_span_id, 16),
                    name=span.name,
                    start=span.start_time_unix_nano / 1e9,
                    end=span.end_time_unix_nano / 1e9,
                    error=_error(status.get("code"), status.get("message"), attributes),
                    attributes=attributes,
                    events=[Event(event.name, event.plain()) for event in span.events or ()],
                    service=service,
                )


class _Reference(Struct, rename={"span": "spanID", "trace": "traceID"}):
    trace: str
    span: str


class _JaegerLog(Struct):
    fields: list[_Pair] = []


class _JaegerSpan(Struct, rename="camel"):
    trace: str = field(name="traceID")
    id: str = field(name="spanID")
    start_time: Annotated[int, Meta(ge=0, le=2**53)]
    duration: Annotated[int, Meta(ge=0, le=2**53)]
    operation_name: str = ""
    process: str = field(default="", name="processID")
    references: list[_Reference] | None = None
    tags: list[_Pair] | None = None
    logs: list[_JaegerLog] | None = None


class _JaegerTrace(Struct):
    spans: list[_JaegerSpan]
    processes: dict[str, Attributes] = {}


def _jaeger(trace: _JaegerTrace) -> Iterator[Span]:
    for span in trace.spans:
        tags = {tag.key: tag.value for tag in span.tags or ()}
        logs = [{pair.key: pair.value for pair in log.fields} for log in span.logs or ()]
        parents = (link.span for link in span.references or () if link.trace == span.trace)
        code = "ERROR" if tags.get("error") in (True, "true") else tags.get("otel.status_code")
        yield Span(
            trace=_id(span.trace, 32),
            id=_id(span.id, 16),
            parent=_id(next(parents, None), 16),
            name=span.operation_name,
            start=span.start_time / 1e6,
            end=(span.start_time + span.duration) / 1e6,
            error=_error(code, tags.get("otel.status_description"), tags),
            attributes=tags,
            events=[Event(str(fields.pop("event", "")), fields) for fields in logs],
            service=trace.processes.get(span.process, {}).get("serviceName"),
        )


class _Context(Struct):
    trace_id: _Id = None
    span_id: _Id = None


class _FlatEvent(Struct):
    name: str = ""
    event_name: str = ""
    attributes: Attributes | None = None


class _FlatLog(_Context):
    event_name: str | None = None
    attributes: Attributes | None = None
    body: Any = None


class _FlatSpan(_Context, kw_only=True):
    """The Python SDK's `to_json()`, and the dumps that agent libraries model on it."""

    start_time: _Time | datetime
    end_time: _Time | datetime
    name: str = ""
    context: _Context | None = None
    parent: _Context | None = None
    parent_id: _Id = None
    parent_span_id: _Id = None
    status: Attributes | None = None
    status_code: Any = None
    attributes: Attributes | None = None
    events: list[_FlatEvent] | None = None
    span_events: list[_FlatEvent] | None = None
    resource: _FlatEvent | None = None


def _flat(span: _FlatSpan) -> Span:
    context, status, attributes = span.context or span, span.status or {}, span.attributes or {}
    code = status.get("status_code", status.get("code", span.status_code))
    start, end = (
        time.timestamp() if isinstance(time, datetime) else time / 1e9
        for time in (span.start_time, span.end_time)
    )
    return Span(
        trace=_id(context.trace_id, 32),
        id=_id(context.span_id, 16),
        parent=_id(
            span.parent.span_id if span.parent else span.parent_id or span.parent_span_id, 16
        ),
        name=span.name,
        start=start,
        end=end,
        error=_error(code, status.get("description"), attributes),
        attributes=attributes,
        events=[
            Event(event.name or event.event_name, event.attributes or {})
            for event in span.events or span.span_events or ()
        ],
        service=(span.resource.attributes or {}).get("service.name") if span.resource else None,
    )
