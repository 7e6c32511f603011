"""promptfoo's result files: `promptfoo eval -o out.json` (versions 1 to 3) or `-o out.jsonl`."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from shipworthy.formats.documents import Origin, observed
from shipworthy.formats.mapping import Rows
from shipworthy.formats.results.promptfoo_scores import Assertion, Grading, graders, scores_of
from shipworthy.formats.results.rows import case_id, columns, told_apart
from shipworthy.formats.text import read_text

_ERROR = 2  # a `failureReason`; `error` alone is also set by an ordinary failed assertion
_NAME = re.compile(r"[\w./@ -]{1,60}")
_URL_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*")
_MODEL = re.compile(r"[\w-]+:(?!//)(?:(?:chat|completion|messages|responses):)?(.+)")


class _Details(Struct, rename="camel"):
    reasoning: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Tokens(Struct, rename="camel"):
    prompt: int | None = None
    completion: int | None = None
    cached: int | None = None
    completion_details: _Details | None = None


class _Response(Struct, rename="camel"):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    cost: float | None = None
    token_usage: _Tokens | None = None


class _Prompt(Struct):
    raw: Any = ""
    label: str = ""
    display: str = ""


class _Provider(Struct):
    id: str = ""
    label: str | None = None


class _Test(Struct):
    description: Any = None
    vars: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    threshold: float | None = None
    assertions: list[Assertion] | None = field(default=None, name="assert")


class _Result(Struct, rename="camel"):
    success: bool
    prompt: _Prompt
    provider: _Provider = field(default_factory=_Provider)
    test_case: _Test = field(default_factory=_Test)
    vars: dict[str, Any] | None = None
    response: _Response | None = None
    grading_result: Grading | None = None
    named_scores: dict[str, Any] | None = None
    score: float | None = None
    error: Any = None
    failure_reason: int | None = None
    latency_ms: float | None = None
    prompt_idx: int = 0
    test_idx: int = 0


class _Stats(Struct):
    successes: int = 0
    failures: int = 0
    errors: int = 0


class _Head(Struct):
    prompts: list[_Prompt | str] = []


class _Table(Struct):
    head: _Head = field(default_factory=_Head)


class _Summary(Struct):
    version: int
    results: list[Any]
    stats: _Stats = field(default_factory=_Stats)
    table: _Table = field(default_factory=_Table)


def read(path: Path, label: str) -> Rows:
    origin = Origin(label, "a promptfoo result file")
    placed, prompts = _load(origin, read_text(path, label))
    results = list(placed.values())
    if not results:
        raise origin.refusal("holds no results. Check the run's tests and filters")
    if any(str(r.error).startswith("Evaluation exceeded max duration") for r in results):
        raise origin.refusal("is an unfinished run: it reached its time limit. Run it again")
    names = _column_names(results, prompts)
    ids = told_apart(map(_identity, results))
    for (place, result), name in zip(placed.items(), ids, strict=True):
        test = result.test_case
        provider, prompt = names[_column(result)]
        row = observed(
            id=name,
            input=_variables(result),
            description=test.description,
            provider=provider or None,
            prompt=prompt,
            column=" / ".join(filter(None, (provider, prompt))) if len(names) > 1 else None,
            success=result.success,
        )
        reply = _reply(result)
        row["graders"] = sorted({*graders(test.assertions or []), *reply.get("scores", ())})
        yield place, columns(test.metadata) | row | reply


def _load(origin: Origin, text: str) -> tuple[dict[int | str, _Result], list[str]]:
    """The results by place, and the prompts' labels in the suite's order if the file lists them."""
    documents = list(origin.documents(text))
    match documents:
        case [(_, {"results": dict() as body})] | [(_, {"results": _} as body)]:
            summary = origin.shaped(body, _Summary)
        case _:
            values: dict[int | str, Any] = dict(documents)
            if len(documents) == 1 and isinstance(array := documents[0][1], list):
                values = {f"result {n}": value for n, value in enumerate(array, 1)}
            elif len(values) < len(documents):
                raise origin.refusal("has several results on one line. Export it again")
            lines = {at: origin.at(at).shaped(value, _Result) for at, value in values.items()}
            tests = {result.test_idx for result in lines.values()}
            if tests and max(tests) >= len(tests):
                raise origin.refusal("is an unfinished run: tests are missing. Run it again")
            return lines, []
    if summary.version > 3:
        raise origin.refusal(f"is a promptfoo file of version {summary.version}; 1 to 3 are read")
    total = summary.stats.successes + summary.stats.failures + summary.stats.errors
    if len(summary.results) < total:
        held = f"holds {len(summary.results)} of its run's {total} results"
        raise origin.refusal(f"{held}. Export the whole run")
    places = ((f"result {n}", value) for n, value in enumerate(summary.results, 1))
    labels = [p if isinstance(p, str) else p.label or p.display for p in summary.table.head.prompts]
    return {place: origin.at(place).shaped(value, _Result) for place, value in places}, labels


def _column(result: _Result) -> tuple[int, str, str]:
    provider = result.provider.label or _URL_SECRETS.sub("", result.provider.id)
    return result.prompt_idx, provider, result.prompt.label or result.prompt.display


def _column_names(results: list[_Result], labels: list[str]) -> dict[object, tuple[str, str]]:
    """A printable provider and prompt name per column. An unlabelled prompt's label is its text."""
    found = {_column(result): str(result.prompt.raw) for result in results}
    order = list(dict.fromkeys([*labels, *(label for _, _, label in sorted(found))]))
    names: dict[object, tuple[str, str]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for column, text in sorted(found.items()):
        _, provider, label = column
        named = _NAME.fullmatch(label) and not (text and text in label)
        prompt = label if named else f"prompt-{order.index(label) + 1}"
        seen[provider, prompt] += 1
        twin = seen[provider, prompt]
        names[column] = (f"{provider}#{twin}" if twin > 1 else provider, prompt)
    return names


def _variables(result: _Result) -> dict[str, Any]:
    """The test's variables, without those that promptfoo adds anew to each run."""
    return {
        name: value
        for name, value in (result.test_case.vars or result.vars or {}).items()
        if not name.startswith("__") and name not in ("_conversation", "sessionId")
    }


def _identity(result: _Result) -> tuple[str, object]:
    test, variables = result.test_case, _variables(result)
    return case_id(test.metadata, [test.description, variables]), [variables, test.assertions]


def _reply(result: _Result) -> dict[str, Any]:
    response = result.response or _Response()
    unanswered = result.error and response.output is None and result.failure_reason is None
    if result.failure_reason == _ERROR or response.error or unanswered:
        return {"unavailable": True}
    tokens = response.token_usage or _Tokens()
    cached = response.cached or (tokens.cached and not tokens.prompt)
    model = _MODEL.fullmatch(result.provider.id)
    details = tokens.completion_details or _Details()
    usage = observed(
        input_tokens=tokens.prompt,
        output_tokens=tokens.completion,
        cached_tokens=details.cache_read_input_tokens,
        cache_write_tokens=details.cache_creation_input_tokens,
        reasoning_tokens=details.reasoning,
        model=model and model[1],
    )
    return observed(
        output=response.output,
        scores=scores_of(
            result.grading_result,
            success=result.success,
            score=result.score,
            named=result.named_scores or {},
            threshold=result.test_case.threshold,
        ),
        # promptfoo writes 0 for what it does not know, and a cache hit's time says nothing.
        usage=[usage] if tokens.prompt or tokens.completion else None,
        cost_usd=(response.cost or None) if cached else response.cost,
        latency_ms=None if cached else result.latency_ms,
    )
