"""Spans and log records in OTLP JSON."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from shipworthy.formats.traces.spans import (
    Attributes,
    Event,
    Nanoseconds,
    Pair,
    Span,
    error_of,
    hex_id,
    is_ok,
    log_event,
)


class _Attributed(Struct, rename="camel", kw_only=True):
    attributes: list[Pair] | None = None

    def plain(self) -> Attributes:
        return {pair.key: _value(pair.value) for pair in self.attributes or ()}


class _Event(_Attributed):
    name: str = ""


class _Log(_Attributed):
    event_name: str = ""
    body: Any = None
    trace_id: str = ""
    span_id: str = ""


class _Span(_Attributed):
    trace_id: str
    span_id: str
    start_time_unix_nano: Nanoseconds
    end_time_unix_nano: Nanoseconds
    parent_span_id: str | None = None
    name: str = ""
    events: list[_Event] | None = None
    status: Attributes | None = None


class _Scope(Struct, rename="camel"):
    spans: list[_Span] = []
    log_records: list[_Log] = []


class _Resource(Struct, rename="camel"):
    resource: _Attributed = field(default_factory=_Attributed)
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []


class Export(Struct, rename="camel"):
    resource_spans: list[_Resource] = []
    batches: list[_Resource] = []
    resource_logs: list[_Resource] = []


def decode(export: Export) -> Iterator[Span | Event]:
    for group in export.resource_spans + export.batches + export.resource_logs:
        service = group.resource.plain().get("service.name")
        for scope in group.scope_spans + group.instrumentation_library_spans + group.scope_logs:
            for log in scope.log_records:
                body = _value(log.body)
                yield log_event(log.event_name, log.plain(), body, log.trace_id, log.span_id)
            for span in scope.spans:
                attributes, status = span.plain(), span.status or {}
                yield Span(
                    trace=hex_id(span.trace_id, 32),
                    id=hex_id(span.span_id, 16),
                    parent=hex_id(span.parent_span_id, 16),
                    name=span.name,
                    start=span.start_time_unix_nano / 1e9,
                    end=span.end_time_unix_nano / 1e9,
                    error=error_of(status.get("code"), status.get("message"), attributes),
                    ok=is_ok(status.get("code")),
                    attributes=attributes,
                    events=[Event(event.name, event.plain()) for event in span.events or ()],
                    service=service,
                )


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
