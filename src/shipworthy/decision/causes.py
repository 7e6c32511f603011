"""The cases behind a finding: why each one failed, or went unscored."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from shipworthy.core.evidence import Purpose, Sample
from shipworthy.core.finding import CaseResult, Kind
from shipworthy.core.score import Mark
from shipworthy.decision.readings import Values
from shipworthy.decision.rows import Row
from shipworthy.stats.summary import mean


def case_results(
    row: Row, cases: Iterable[str], values: Values, ceiling: bool = False
) -> list[CaseResult]:
    """The cases with their scores and reasons: the worst first, after any critical failure."""
    board, gate, results = row.board, row.gate, []
    before = row.reference.values if row.reference else {}
    crashed = {s.case: s.reason for s in sorted(row.crashes, key=attrgetter("repeat"))}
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
        if (gate.metric or ceiling) and case in crashed:
            result.reason = crashed[case]
        results.append(result)
    sign = -1 if gate.metric or ceiling else 1
    results.sort(key=lambda r: (sign * (r.score - (r.baseline or 0)), r.id))
    results.sort(key=lambda result: not (result.reason if gate.metric else result.critical))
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


def kind_of(row: Row, failures: list[CaseResult]) -> Kind | None:
    if row.gate.metric:
        return "application" if failures and all(f.reason for f in failures) else "budget"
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
    for sample in row.samples(unscored):
        if sample.purpose == "streak" and upto != "streak":
            continue
        if reason := _why_unscored(row, sample):
            reasons[reason] += 1
    if lacking := sum(unscored.values()) - reasons.total():
        reasons["too_few_samples"] = lacking
    return dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0])))


def _why_unscored(row: Row, sample: Sample) -> str | None:
    if metric := row.gate.metric:
        if getattr(sample.metrics, metric) is not None or sample.state == "failed":
            return None
        is_unpriced = metric == "cost_usd" and sample.usage
        return sample.reason or ("unknown_price" if is_unpriced else "not_observed")
    marks = [sample.marks[check] for check in row.gate.checks if check in sample.marks]
    for mark in marks:
        if mark.value is None:
            return mark.reason
    fractional = row.fractions == "unscored" and any(0 < (mark.value or 0) < 1 for mark in marks)
    return "needs_threshold" if fractional else None
