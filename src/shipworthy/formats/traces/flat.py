"""Spans and log records as the Python SDK's `to_json()` and agent libraries dump them."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from shipworthy.formats.traces.spans import (
    Attributes,
    Event,
    Id,
    Nanoseconds,
    Span,
    error_of,
    hex_id,
    is_ok,
    log_event,
)


class _Context(Struct):
    trace_id: Id = None
    span_id: Id = None


class _Event(Struct):
    name: str = ""
    event_name: str = ""
    attributes: Attributes | None = None


class Log(_Context):
    event_name: str | None = None
    attributes: Attributes | None = None
    body: Any = None


class Dump(_Context, kw_only=True):
    start_time: Nanoseconds | datetime
    end_time: Nanoseconds | datetime
    name: str = ""
    context: _Context | None = None
    parent: _Context | None = None
    parent_id: Id = None
    parent_span_id: Id = None
    status: Attributes | None = None
    status_code: Any = None
    attributes: Attributes | None = None
    events: list[_Event] | None = None
    span_events: list[_Event] | None = None
    resource: _Event | None = None


def event_of(log: Log) -> Event:
    return log_event(log.event_name, log.attributes or {}, log.body, log.trace_id, log.span_id)


def span_of(span: Dump) -> Span:
    context, status, attributes = span.context or span, span.status or {}, span.attributes or {}
    code = status.get("status_code", status.get("code", span.status_code))
    parent = span.parent.span_id if span.parent else span.parent_id or span.parent_span_id
    start, end = (
        time.timestamp() if isinstance(time, datetime) else time / 1e9
        for time in (span.start_time, span.end_time)
    )
    return Span(
        trace=hex_id(context.trace_id, 32),
        id=hex_id(context.span_id, 16),
        parent=hex_id(parent, 16),
        name=span.name,
        start=start,
        end=end,
        error=error_of(code, status.get("description"), attributes),
        ok=is_ok(code),
        attributes=attributes,
        events=[
            Event(event.name or event.event_name, event.attributes or {})
            for event in span.events or span.span_events or ()
        ],
        service=(span.resource.attributes or {}).get("service.name") if span.resource else None,
    )
