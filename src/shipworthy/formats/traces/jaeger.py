"""Spans in Jaeger's JSON."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct, field

from shipworthy.formats.traces.spans import (
    Attributes,
    Event,
    Pair,
    Span,
    error_of,
    hex_id,
    is_ok,
)


class _Reference(Struct, rename={"span": "spanID", "trace": "traceID"}):
    trace: str
    span: str


class _Log(Struct):
    fields: list[Pair] = []


class _Span(Struct, rename="camel"):
    trace: str = field(name="traceID")
    id: str = field(name="spanID")
    start_time: Annotated[int, Meta(ge=0, le=2**53)]
    duration: Annotated[int, Meta(ge=0, le=2**53)]
    operation_name: str = ""
    process: str = field(default="", name="processID")
    references: list[_Reference] | None = None
    tags: list[Pair] | None = None
    logs: list[_Log] | None = None


class Trace(Struct):
    spans: list[_Span]
    processes: dict[str, Attributes] = {}


def decode(trace: Trace) -> Iterator[Span]:
    for span in trace.spans:
        tags = {tag.key: tag.value for tag in span.tags or ()}
        logs = [{pair.key: pair.value for pair in log.fields} for log in span.logs or ()]
        parents = (link.span for link in span.references or () if link.trace == span.trace)
        code = "ERROR" if tags.get("error") in (True, "true") else tags.get("otel.status_code")
        yield Span(
            trace=hex_id(span.trace, 32),
            id=hex_id(span.id, 16),
            parent=hex_id(next(parents, None), 16),
            name=span.operation_name,
            start=span.start_time / 1e6,
            end=(span.start_time + span.duration) / 1e6,
            error=error_of(code, tags.get("otel.status_description"), tags),
            ok=is_ok(code),
            attributes=tags,
            events=[Event(str(fields.pop("event", "")), fields) for fields in logs],
            service=trace.processes.get(span.process, {}).get("serviceName"),
        )
