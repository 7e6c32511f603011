"""promptfoo's grading as scores. It counts a broken grader as a failure; here that is unscored."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct, field

from shipworthy.formats.documents import lowest
from shipworthy.formats.results.rows import Scores

# Assertions that run code report a crash in their reason alone.
_CRASHES = (
    "Custom function threw error",
    "Python code execution failed",
    "Ruby code execution failed",
    "Webhook error",
    "Could not extract JSON from",
    "API error",
    "API call error",
)


class Assertion(Struct):
    type: str = ""
    value: Any = None
    metric: str | None = None
    weight: float | None = None
    members: "list[Assertion] | None" = field(default=None, name="assert")


class Grading(Struct, rename="camel"):
    passed: bool = field(name="pass")
    reason: Any = None
    assertion: Assertion | None = None
    metadata: dict[str, Any] | None = None
    component_results: "list[Grading] | None" = None

    @property
    def source(self) -> Assertion:
        match self.metadata:
            case {"assertionSet": {"metric": str(metric)}}:
                return Assertion("assert-set", metric=metric)
            case {"assertionSet": _}:
                return Assertion("assert-set")
        return self.assertion or Assertion()

    @property
    def broken(self) -> bool:
        return (
            bool((self.metadata or {}).get("graderError"))
            or str(self.reason).startswith(_CRASHES)
            or any(part.broken for part in self.component_results or ())
        )


def graders(assertions: list[Assertion]) -> Iterator[str]:
    """The names of the scores that these assertions give when they run."""
    for assertion in assertions:
        if assertion.weight != 0:
            yield assertion.type
            yield from ("pass", "score") if assertion.type != "assert-set" else ()
        if assertion.metric:
            yield assertion.metric
        yield from graders(assertion.members or [])


def scores_of(
    grading: Grading | None,
    *,
    success: bool,
    score: float | None,
    named: dict[str, Any],
    threshold: float | None,
) -> Scores:
    parts = (grading.component_results or []) if grading else []
    counted = [part for part in parts if part.source.weight != 0]  # weight 0 always passes
    by_type = lowest(
        (part.source.type, None if part.broken else float(part.passed))
        for part in counted
        if _could_fail(part) and part.source.type
    )
    lost = {part.source.metric for part in parts if part.broken and part.source.metric}
    templated = any("{{" in metric for metric in lost)
    metrics = {name: None if templated or name in lost else value for name, value in named.items()}
    broken = any(part.broken for part in counted) if parts else bool(grading and grading.broken)
    failed_anyway = threshold is None and any(
        not part.passed and not part.broken for part in _top_level(parts)
    )
    whole: Scores = {
        "pass": None if broken and not success and not failed_anyway else float(success),
        "score": None if broken else float(success) if score is None else score,
    }
    # promptfoo passes a test in which nothing can fail, and old files do not say what was checked.
    return by_type | metrics | (whole if _could_fail(grading) or not success else {})


def _could_fail(grading: Grading | None) -> bool:
    if grading is None or grading.source.weight == 0:
        return False
    if parts := grading.component_results:
        return any(map(_could_fail, _top_level(parts)))
    return grading.source.type not in ("", "assert-set")


def _top_level(parts: list[Grading]) -> Iterator[Grading]:
    """promptfoo lists the members of a set again after the set, whose threshold may excuse them."""
    rest = iter(parts)
    for part in rest:
        yield part
        list(islice(rest, len(part.component_results or ())))
