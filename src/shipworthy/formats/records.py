"""Rows from any file that a contract can name: a table, traces, or another tool's results."""

from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeAlias

from jiter import from_json

from shipworthy.core.errors import InputError, Problem, did_you_mean
from shipworthy.formats.mapping import Rows
from shipworthy.formats.tables import read_table

Format: TypeAlias = Literal["table", "traces", "promptfoo", "inspect", "deepeval"]

_READERS = {
    "traces": "shipworthy.formats.traces.reader",
    "promptfoo": "shipworthy.formats.results.promptfoo",
    "inspect": "shipworthy.formats.results.inspect",
    "deepeval": "shipworthy.formats.results.deepeval",
}
_PEEK = 1 << 19


def read_records(path: Path, label: str, format: str | None = None) -> Rows:
    """Without `format`, the start of the file decides."""
    format = format or _recognise(path, label)
    if format == "table":
        return read_table(path, label)
    if format not in _READERS:
        advice = did_you_mean(format, ["table", *_READERS])
        raise InputError(Problem(f"`{format}` is not a format. {advice}", label))
    rows: Rows = import_module(_READERS[format]).read(path, label)
    return rows


def _recognise(path: Path, label: str) -> str:
    if path.suffix.lower() == ".eval":
        return "inspect"
    start = _peek(path)
    match start[0] if isinstance(start, list) and start else start:
        case (
            {"resourceSpans": list()}
            | {"resource_spans": list()}
            | {"resourceLogs": list()}
            | {"resourceMetrics": list()}
            | {"batches": [{"resource": _} | {"scopeSpans": _}, *_]}
            | {"trace": {"resourceSpans": list()}}
            | {"data": [{"spans": [{"spanID": _}, *_]}, *_]}
            | {"spans": [{"spanID": _} | {"span_id": _} | {"context": {"span_id": _}}, *_]}
            | {"context": {"trace_id": _, "span_id": _}, "start_time": _}
            | {"trace_id": _, "span_id": _, "start_time": _, "attributes": dict()}
        ):
            return "traces"
        case (
            {"evalId": _, "results": dict()}
            | {"results": {"version": int(), "results": list()}}
            | {"version": int(), "results": [{"prompt": {"raw": _}}, *_]}
            | {"promptIdx": _, "testIdx": _}
        ):
            return "promptfoo"
        case {"eval": {"task": _, "created": _}}:
            return "inspect"
        case (
            {"testRunData": dict()}
            | {"metricsScores": list()}
            | {"testCases": [{"metricsData": _}, *_]}
            | {"conversationalTestCases": [_, *_]}
        ):
            return "deepeval"
        case {"results": dict(), "configs": dict()} | {"results": dict(), "n-shot": dict()}:
            message = (
                "is an lm-eval summary, which holds no samples. Run lm-eval with --log_samples "
                "and name the samples file, mapping its columns with `fields`"
            )
        case {"localEndpoint": dict(), "traceId": _} | [{"localEndpoint": dict()}, *_]:
            message = "holds Zipkin spans, which are not supported. Export them as OTLP JSON"
        case _:
            return "table"
    raise InputError(Problem(message, label))


def _peek(path: Path) -> Any:
    """The file's first JSON value, as far as it fits the peek; None if it starts otherwise."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(_PEEK).lstrip()
        if not head.startswith(("{", "[")):
            return None
        # Only the shape matters here, so a lone surrogate need not stop the parser.
        return from_json(head.replace("\\ud", "\\u0").encode(), partial_mode=True)
    except (OSError, ValueError):
        return None  # the table reader says what is wrong, and where
