"""A row's finding: its status, and the evidence that a reader needs to act on it."""

import math
from itertools import chain

from msgspec.structs import replace

from shipworthy.core.figures import counted
from shipworthy.core.finding import Finding, RuleResult, Status
from shipworthy.decision.bounds import CEILINGS, FOR_CRITICAL, Ruling, Tally
from shipworthy.decision.causes import case_results, kind_of, unscored_reasons
from shipworthy.decision.crashes import RARE, account
from shipworthy.decision.critical import lacks_a_bound
from shipworthy.decision.outcomes import outcomes, with_concerns, worst
from shipworthy.decision.rows import Row
from shipworthy.stats.summary import mean_interval

RUNS_FOR_A_P95 = 59
"""With fewer, the slowest run is under the true p95 more than once in twenty."""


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
    finding.quarantined = case_results(
        row, row.set_aside.high, row.set_aside.low if row.gate.metric else row.set_aside.high
    )
    if not reading.low:
        why = row.stale or "all of its cases are quarantined"
        finding.notes.append(f"It has no evidence: {why}.")
        return with_concerns(finding, ["unscored"])

    finding.cases, finding.samples = len(reading.low), sum(map(len, reading.low.values()))
    finding.unscored = sum(reading.unscored.values())
    finding.unscored_cases = sorted(reading.unscored)
    finding.unscored_reasons = unscored_reasons(row, reading.unscored, row.upto)
    concerns = _apply_rules(row, finding)
    _add_value(row, finding)
    _add_comparison(row, finding)
    _explain_crashes(row, finding)
    if not rests_on_evidence(row) or _misses_a_threshold(row, finding):
        concerns.append("unscored")
    for check, why in row.distrusted.items():
        if any(check in sample.marks for sample in row.samples(reading.low)):
            concerns.append("untrusted")
            finding.notes.append(f"The judge of `{check}` is not trusted: {why}.")
    return with_concerns(finding, concerns)


def rests_on_evidence(row: Row) -> bool:
    """Crashes tell of the application, but not if all its answers went unscored."""
    return rests_on_an_answer(row) or bool(row.crashes and not row.reading.unscored)


def rests_on_an_answer(row: Row) -> bool:
    """Whether any answer that the row counts was scored or measured."""
    samples, gate = (s for s in row.samples(row.reading.low) if s.state != "failed"), row.gate
    if gate.metric:
        return any(getattr(sample.metrics, gate.metric) is not None for sample in samples)
    marks = (sample.marks.get(check) for sample in samples for check in gate.checks)
    return any(mark is not None and mark.value is not None for mark in marks)


def _apply_rules(row: Row, finding: Finding) -> list[Status]:
    """A rule's status is the one that it has wherever the unscored samples lie."""
    concerns: list[Status] = []
    against: list[Ruling] = []
    readings = zip(row.rulings("worst"), row.rulings("best"), strict=True)
    for index, (at_worst, at_best) in enumerate(readings):
        status, condition = at_best.result.status, at_worst.result.condition
        if status == "fail" and row.distrusted and not _fails_without_judges(row, index):
            status = "untrusted"
        if at_worst.result.rule in FOR_CRITICAL and at_worst.result.status == "pass":
            continue  # nobody wrote it, so it shows only where it matters
        concerns.append(status)
        if at_worst.result.status != at_best.result.status:
            status, condition = "unscored", f"with unscored samples at their worst, {condition}"
            concerns.append(status)
        elif status != "pass" and row.reading.unscored:
            if condition != at_best.result.condition:
                condition = f"even with unscored samples at their best, {at_best.result.condition}"
            if _leads_to_less_than_unscored(row, status):
                concerns.append("unscored")  # or failing more cases would be a way out of it
        value = _finite(at_worst.result.value)
        finding.rules.append(
            replace(at_best.result, status=status, value=value, condition=condition)
        )
        against.append(at_best)
    if (reference := row.reference) and reference.obstacle:
        rule, limit = row.gate.baseline_rule, row.gate.tolerance
        finding.rules.append(RuleResult(rule, limit, None, reference.obstacle, reference.why))
        concerns.append(reference.obstacle)

    broken = [ruling for ruling in against if ruling.result.status != "pass"] or against[:1]
    cases = dict.fromkeys(chain.from_iterable(ruling.cases() for ruling in broken))
    ceiling = _is_about_a_ceiling(finding) and not row.gate.metric
    reading = row.read(row.upto, ceiling=ceiling)
    seen = reading.low if row.gate.metric or ceiling else reading.high
    finding.failures = case_results(row, cases, seen, ceiling)
    finding.failed_cases = [failure.id for failure in finding.failures]
    finding.kind = kind_of(row, finding.failures)
    return concerns


def _is_about_a_ceiling(finding: Finding) -> bool:
    """Whether high numbers are the bad ones to the rules that are broken, or else to all rules."""
    rules = [rule for rule in finding.rules if rule.status == "fail"] or finding.rules
    return bool(rules) and all(rule.rule in CEILINGS for rule in rules)


def _explain_crashes(row: Row, finding: Finding) -> None:
    """Where a crash is no plain zero, the value would be a riddle without this."""
    gate = row.gate
    if not row.crashes or not gate.rules or not (gate.metric or gate.max is not None):
        return
    worth = "the worst value"
    if gate.metric and gate.stat == "mean" and gate.rules != ["min"]:
        if any(rule.value is not None for rule in finding.rules if rule.rule in CEILINGS):
            worth = "the highest value that was measured"
        else:
            worth += f". A mean can bear under {RARE:.0%} of them; `stat: p50` bears more"
    finding.notes.append(f"{account(row.crashes, finding.samples)}. Each counts as {worth}.")


def _misses_a_threshold(row: Row, finding: Finding) -> bool:
    """A check that turns out to be graded, where nothing says if a critical case has failed."""
    policy = row.board.policy
    for check in (check for check in row.held if lacks_a_bound(check, row.gate, policy)):
        scores = row.of_critical([check]).high
        if cases := [case for case, runs in scores.items() if min(runs) < 1]:
            finding.unscored_cases = sorted({*finding.unscored_cases, *cases})
            finding.notes.append(f"`{check}` is graded, and nothing bounds it on a critical case.")
            finding.next_step = "Give the check a `threshold`, or the gate `min_per_case`."
            return True
    return False


def _leads_to_less_than_unscored(row: Row, status: Status) -> bool:
    led = outcomes(with_concerns(bare_finding(row), [status, "unscored"]), row.gate)
    return worst(led.values()) != led[status]


def _fails_without_judges(row: Row, index: int) -> bool:
    return row.rulings("trusted")[index].result.status == "fail"


def _add_value(row: Row, finding: Finding) -> None:
    """Unscored samples show at their worst, so that missing evidence never flatters."""
    gate, view = row.gate, row.view("worst", "max" if _is_about_a_ceiling(finding) else "min")
    tally = view.tally
    if finding.unscored == finding.samples and (gate.metric or not finding.failures):
        return
    if gate.metric:  # whose worst is infinite, so show what was observed
        observed = view.reading.known() if gate.rules else row.answers()
        finding.value = _finite(Tally(gate, observed).value) if observed else None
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


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
