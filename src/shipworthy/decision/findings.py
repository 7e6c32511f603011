"""A row's finding: its status, and the evidence that a reader needs to act on it."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Literal, get_args

from msgspec.structs import replace

from shipworthy.core.evidence import Purpose, Sample
from shipworthy.core.figures import counted
from shipworthy.core.finding import CaseResult, Finding, RuleResult, Status
from shipworthy.core.score import Mark
from shipworthy.decision import outcomes
from shipworthy.decision.bounds import Ruling, Tally
from shipworthy.decision.readings import Values
from shipworthy.decision.rows import Row
from shipworthy.stats.summary import mean, mean_interval

RUNS_FOR_A_P95 = 59
"""With fewer, the slowest run is under the true p95 more than once in twenty."""

_ORDER = get_args(Status)


def with_concerns(finding: Finding, concerns: Iterable[Status]) -> Finding:
    """The finding with further statuses. Its outcome is set last, by `decide`."""
    ordered = sorted({*finding.concerns, *concerns} - {"pass"}, key=_ORDER.index)
    return replace(finding, concerns=ordered, status=ordered[0] if ordered else "pass")


def bare_finding(row: Row) -> Finding:
    gate, policy = row.gate, row.board.policy
    return Finding(
        name=row.name,
        segment=row.segment,
        tier=gate.level,
        status="pass",
        outcome="pass",
        checks={check: policy.checks[check].version for check in gate.checks},
        metric=gate.metric,
        stat=gate.stat if gate.metric else None,
        owner=gate.owner,
        description=gate.description,
        line=policy.lines.get(row.name),
    )


def finding_of(row: Row) -> Finding:
    finding, reading = bare_finding(row), row.reading
    finding.quarantined = case_results(row, row.set_aside.high, row.set_aside.high)
    if not reading.low:
        why = row.stale or "all of its cases are quarantined"
        finding.notes.append(f"It has no evidence: {why}.")
        return with_concerns(finding, ["unscored"])

    finding.cases, finding.samples = len(reading.low), sum(map(len, reading.low.values()))
    finding.unscored, finding.unscored_cases = (
        sum(reading.unscored.values()),
        sorted(reading.unscored),
    )
    finding.unscored_reasons = unscored_reasons(row, reading.unscored, row.upto)
    concerns = _apply_rules(row, finding)
    _add_value(row, finding)
    _add_comparison(row, finding)
    if not rests_on_a_score(row):
        concerns.append("unscored")
    for check, why in row.distrusted.items():
        if any(check in sample.marks for sample in _samples(row, reading.low)):
            concerns.append("untrusted")
            finding.notes.append(f"The judge of `{check}` is not trusted: {why}.")
    return with_concerns(finding, concerns)


def rests_on_a_score(row: Row) -> bool:
    """Whether anything that the row counts was scored or observed."""
    samples, gate = _samples(row, row.reading.low), row.gate
    if gate.metric:
        return any(getattr(sample.metrics, gate.metric) is not None for sample in samples)
    marks = (sample.marks.get(check) for sample in samples for check in gate.checks)
    return any(mark is not None and mark.value is not None for mark in marks)


def _apply_rules(row: Row, finding: Finding) -> list[Status]:
    """A rule's status is the one that it has wherever the unscored samples lie."""
    concerns: list[Status] = []
    against: list[Ruling] = []
    readings = zip(row.rulings("worst"), row.rulings("best"), strict=True)
    for index, (worst, best) in enumerate(readings):
        status, condition = best.result.status, worst.result.condition
        if status == "fail" and row.distrusted and not _fails_without_judges(row, index):
            status = "untrusted"
        concerns.append(status)
        if worst.result.status != best.result.status:
            status, condition = "unscored", f"with unscored samples at their worst, {condition}"
            concerns.append(status)
        elif status != "pass" and row.reading.unscored:
            if condition != best.result.condition:
                condition = f"even with unscored samples at their best, {best.result.condition}"
            if _leads_to_less_than_unscored(row, status):
                concerns.append("unscored")  # or failing more cases would be a way out of it
        value = _finite(worst.result.value)
        finding.rules.append(replace(best.result, status=status, value=value, condition=condition))
        against.append(best)
    if (reference := row.reference) and reference.obstacle:
        rule = "max_increase" if row.gate.metric else "max_drop"
        limit = getattr(row.gate, rule)
        limit = None if limit == "calibrated" else float(limit)
        finding.rules.append(RuleResult(rule, limit, None, reference.obstacle, reference.why))
        concerns.append(reference.obstacle)

    broken = [ruling for ruling in against if ruling.result.status != "pass"] or against[:1]
    cases = dict.fromkeys(chain.from_iterable(ruling.cases() for ruling in broken))
    seen = row.reading.low if row.gate.metric else row.reading.high
    finding.failures = case_results(row, cases, seen)
    finding.failed_cases = [failure.id for failure in finding.failures]
    finding.kind = _kind(row, finding.failures)
    return concerns


def _leads_to_less_than_unscored(row: Row, status: Status) -> bool:
    led = outcomes.outcomes(with_concerns(bare_finding(row), [status, "unscored"]), row.gate)
    return outcomes.worst(led.values()) != led[status]


def _fails_without_judges(row: Row, index: int) -> bool:
    return row.rulings("trusted")[index].result.status == "fail"


def _add_value(row: Row, finding: Finding) -> None:
    """Unscored samples show at their worst, so that missing evidence never flatters."""
    gate, tally = row.gate, row.view("worst", "max" if row.gate.rules == ["max"] else "min").tally
    if finding.unscored == finding.samples and (gate.metric or not finding.failures):
        return
    if gate.metric:  # whose worst is infinite, so show what was observed
        if finding.unscored:
            runs = row.reading.high.items()
            observed = {case: kept for case, v in runs if (kept := list(filter(math.isfinite, v)))}
            tally = Tally(gate, observed)
        finding.value = tally.value
        count = finding.samples - finding.unscored
        if gate.stat in ("p95", "p99") and gate.rules and count < RUNS_FOR_A_P95:
            finding.notes.append(f"LOW POWER: a {gate.stat} of only {counted(count, 'sample')}.")
    elif row.is_pairwise:
        finding.value, finding.record = tally.win_rate, tally.record
    elif finding.rules and finding.rules[0].rule == "min_pass_all":
        finding.value = finding.rules[0].value
    else:
        finding.value = tally.value
        finding.interval = None if row.counts_failures else mean_interval(sorted(tally.means))


def _add_comparison(row: Row, finding: Finding) -> None:
    finding.comparison = row.reference.comparison if row.reference else None
    if (test := row.test("worst")) is None:
        return
    finding.baseline = test.baseline
    # An unobserved metric's worst is infinite, which is no evidence of a rise.
    finding.p_value = test.p_value if math.isfinite(test.current) else None
    if finding.comparison:
        finding.comparison = test.described(finding.comparison, row.board.level(row, "worst"))
    finding.notes += test.cautions()


def case_results(row: Row, cases: Iterable[str], values: Values) -> list[CaseResult]:
    """The cases with their scores and reasons: the worst first, after any critical failure."""
    board, gate, results = row.board, row.gate, []
    before = row.reference.values if row.reference else {}
    for case in cases:
        runs = values[case]
        result = CaseResult(case, max(runs) if gate.metric else mean(runs), len(runs))
        result.critical = board.roster.severities.get(case) == "critical"
        if case in before:
            result.baseline = mean(before[case])
        if lowest := _lowest_mark(board.grid.by_case[case], gate.checks):
            result.check, mark = lowest
            result.reason, result.raw = mark.reason or None, mark.raw
            if mark.raw is not None:
                result.threshold = board.policy.checks[result.check].threshold
        results.append(result)
    sign = -1 if gate.metric or gate.rules == ["max"] else 1
    results.sort(key=lambda r: (sign * (r.score - (r.baseline or 0)), r.id))
    if not gate.metric:
        results.sort(key=lambda result: not result.critical)
    return results


def _lowest_mark(samples: list[Sample], checks: list[str]) -> tuple[str, Mark] | None:
    found, lowest = None, (2.0, 0, 0)
    for sample in samples:
        for order, check in enumerate(checks):
            mark = sample.marks.get(check)
            if mark is not None and mark.value is not None and mark.value <= lowest[0]:
                # A skipped judge is the consequence of another failure, not the cause.
                rank = (mark.value, order + len(checks) * (mark.reason == "skipped"), sample.repeat)
                if rank < lowest:
                    found, lowest = (check, mark), rank
    return found


def _kind(
    row: Row, failures: list[CaseResult]
) -> Literal["structural", "semantic", "application", "budget"] | None:
    if row.gate.metric:
        return "budget"
    if not failures:
        return None
    by_case, facts = row.board.grid.by_case, row.board.policy.checks
    if all(any(s.state == "failed" for s in by_case[failure.id]) for failure in failures):
        return "application"
    checks = {failure.check for failure in failures if failure.check}
    return "structural" if all(facts[check].structural for check in checks) else "semantic"


def unscored_reasons(row: Row, unscored: dict[str, int], upto: Purpose) -> dict[str, int]:
    """Why these cases have that many unscored samples, the commonest reason first."""
    reasons: Counter[str] = Counter()
    for sample in _samples(row, unscored):
        if sample.purpose == "streak" and upto != "streak":
            continue
        if reason := _why_unscored(row, sample):
            reasons[reason] += 1
    if lacking := sum(unscored.values()) - reasons.total():
        reasons["too_few_samples"] = lacking
    return dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0])))


def _why_unscored(row: Row, sample: Sample) -> str | None:
    if metric := row.gate.metric:
        is_cut_short = (metric, sample.reason) == ("latency_ms", "timeout")
        if getattr(sample.metrics, metric) is not None and not is_cut_short:
            return None
        return sample.reason or (
            "unknown_price" if metric == "cost_usd" and sample.usage else "not_observed"
        )
    marks = [sample.marks[check] for check in row.gate.checks if check in sample.marks]
    for mark in marks:
        if mark.value is None:
            return mark.reason
    fractional = row.fractions == "unscored" and any(0 < (mark.value or 0) < 1 for mark in marks)
    return "needs_threshold" if fractional else None


def _samples(row: Row, cases: Iterable[str]) -> Iterable[Sample]:
    return chain.from_iterable(row.board.grid.by_case[case] for case in cases)


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
