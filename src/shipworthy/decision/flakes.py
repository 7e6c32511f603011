"""Names why one case's result varies: the application, its evaluation, or what they run on."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from msgspec import Struct

from shipworthy.core.evidence import Sample
from shipworthy.core.score import EPSILON, SKIPPED

Cause: TypeAlias = Literal[
    "unstable_product",
    "evaluator_variance",
    "infrastructure",
    "consistent_failure",
    "model_variance",
    "stable",
]
"""Where several apply, the first matters most."""

SLIP_RATE = 0.1
"""The share of misses that is a model's ordinary sampling, where a gate tolerates any."""


RETRIALS = 10
"""The fresh verdicts that it takes to overturn a cached one."""


class Retrial(NamedTuple):
    """How fresh verdicts on the same reply lie to a cached one. Every retrial adds to it, so that
    asking until the judge gives way cannot overturn a verdict that it often gives."""

    verdicts: int = 0
    as_low: int = 0
    as_high: int = 0

    def including(self, cached: float, fresh: Sequence[float]) -> "Retrial":
        return Retrial(
            self.verdicts + len(fresh),
            self.as_low + sum(score <= cached + EPSILON for score in fresh),
            self.as_high + sum(score >= cached - EPSILON for score in fresh),
        )

    @property
    def shows_a_slip(self) -> bool:
        """At most one in five goes as far."""
        return self.verdicts >= RETRIALS and 5 * min(self.as_low, self.as_high) <= self.verdicts


class Observation(NamedTuple):
    sample: Sample
    reply: str | None
    """A hash of the reply, if it is at hand."""


class CheckSpread(Struct, kw_only=True):
    check: str
    frozen: list[float]
    """The scores of one reply, judged again and again."""
    replies: list[float]
    """The scores of replies that the application gave afresh, or in earlier runs."""
    cause: Cause


class Diagnosis(Struct, kw_only=True):
    format: int = 1
    case: str
    run: str
    critical: bool
    can_quarantine: bool
    """Whether a quarantine would keep it out of every gate."""
    slips: list[str]
    """The checks whose cached verdict was shown to be a slip, and dropped."""
    cause: Cause
    causes: list[Cause]
    samples: int
    earlier: int
    """How many of the samples come from earlier runs of the same candidate."""
    distinct_replies: int
    crashes: int
    outages: dict[str, int]
    """Time-outs, missing replies and missing scores, by reason."""
    checks: list[CheckSpread]


def diagnosis_of(
    case: str,
    run: str,
    *,
    fresh: Sequence[Observation],
    earlier: Sequence[Observation],
    frozen: Sequence[Observation],
    strict: Collection[str],
    critical: bool,
    can_quarantine: bool,
    slips: list[str],
) -> Diagnosis:
    """`strict` names the checks that this case may never fail."""
    given = [*earlier, *fresh]
    names = dict.fromkeys(name for seen in given for name in seen.sample.marks)
    checks = [_spread(name, given, frozen, name in strict) for name in names]
    checks = [spread for spread in checks if spread.replies]
    outages = Counter(why for seen in (*given, *frozen) if (why := _outage(seen.sample)))
    crashes = sum(s.state == "failed" and not _outage(s) for s, _ in given)
    distinct = len({seen.reply for seen in given if seen.reply})

    found: set[Cause] = {spread.cause for spread in checks}
    if crashes:
        found.add("unstable_product" if checks else "consistent_failure")
    if slips:
        found.add("evaluator_variance")
    if outages:
        found.add("infrastructure")
    if distinct > 1 and found <= {"stable"}:
        found.add("model_variance")
    causes = sorted(found - {"stable"}, key=get_args(Cause).index)
    return Diagnosis(
        case=case,
        run=run,
        critical=critical,
        can_quarantine=can_quarantine,
        slips=slips,
        cause=causes[0] if causes else "stable",
        causes=causes,
        samples=len(given),
        earlier=len(earlier),
        distinct_replies=distinct,
        crashes=crashes,
        outages=dict(outages.most_common()),
        checks=checks,
    )


def _spread(
    check: str, given: Sequence[Observation], frozen: Sequence[Observation], strict: bool
) -> CheckSpread:
    by_reply: dict[str | None, list[float]] = {}
    for reply, score in scores_of(check, [*given, *frozen]):
        by_reply.setdefault(reply, []).append(score)
    by_reply.pop(None, None)
    wobble = max((max(same) - min(same) for same in by_reply.values()), default=0.0)
    replies = [score for _, score in scores_of(check, given)]
    return CheckSpread(
        check=check,
        frozen=[score for _, score in scores_of(check, frozen)],
        replies=replies,
        cause=_cause(replies, wobble, strict) if replies else "stable",
    )


def _cause(scores: list[float], wobble: float, strict: bool) -> Cause:
    """`wobble` is how far the scores of one and the same reply lie apart."""
    best = max(scores)
    reach = best - min(scores)
    if wobble > EPSILON and 2 * wobble >= reach:
        return "evaluator_variance"
    if reach <= EPSILON:
        return "stable" if best else "consistent_failure"
    misses = sum(best - score > 0.5 for score in scores)
    tolerated = 0 if strict else SLIP_RATE * len(scores)
    return "unstable_product" if misses > tolerated + EPSILON else "model_variance"


def scores_of(check: str, seen: Sequence[Observation]) -> list[tuple[str | None, float]]:
    marks = ((reply, s.marks.get(check)) for s, reply in seen if s.state == "replied")
    return [
        (r, mark.value) for r, mark in marks if mark and mark.value is not None and mark != SKIPPED
    ]


def _outage(sample: Sample) -> str | None:
    if sample.state == "missing" or sample.reason == "timeout":
        return sample.reason
    return next((mark.reason for mark in sample.marks.values() if mark.value is None), None)
