"""The words for a decision, shared by every public format."""

from collections.abc import Iterable
from typing import get_args

from shipworthy.core.errors import EXIT_FAILED
from shipworthy.core.figures import counted, figure
from shipworthy.core.finding import CaseResult, Decision, Finding, RuleResult, Verdict
from shipworthy.core.signoff import listing
from shipworthy.core.spend import Spend

COLORS = {"pass": "green", "warn": "yellow", "review": "magenta", "block": "red"}
SIGNS = {"pass": "✓", "warn": "!", "review": "?", "block": "✗", "neutral": "·"}
_KINDS = {
    "structural": "structural failure",
    "semantic": "semantic failure",
    "application": "the application failed",
    "budget": "over budget",
}
_STATUSES = {
    "fail": "failed",
    "error": "the suite did not run",
    "unscored": "evidence is missing",
    "untrusted": "judge not trusted",
    "incomparable": "the baseline cannot be compared",
    "inconclusive": "inconclusive",
    "no_baseline": "no baseline",
    "pass": "passed",
}


def headline(decision: Decision) -> str:
    """Why the verdict is what it is, in one sentence."""
    causes = [f for f in decision.gates if f.outcome == decision.verdict]
    if decision.verdict == "pass":
        return "Every gate holds."
    if all(finding.status == "error" for finding in causes):
        return "The suite did not run, so there is no evidence."
    names = listing([finding.label for finding in causes], 4)
    if decision.verdict == "warn":
        return f"It may ship, with warnings from {names}."
    if all(finding.status == "untrusted" for finding in causes):
        return f"Calibrate the judge, or have a person approve {names}."
    if decision.verdict == "review" and all(f.status == "no_baseline" for f in causes):
        return f"Nothing was compared for {names}: it needs a baseline, or a person's approval."
    if decision.verdict == "review":
        return f"A person must approve {names}."
    if decision.exit_code == EXIT_FAILED:
        return f"Blocked by {names}."
    return f"Evidence is missing for {names}."


def scope(decision: Decision) -> str:
    parts = [decision.manifest.name, *([f"stage {decision.stage}"] if decision.stage else [])]
    counts = f"{counted(decision.cases, 'case')}, {counted(decision.samples, 'sample')}"
    missing = f" ({decision.missing:,} missing)" if decision.missing else ""
    return " · ".join([*parts, counts + missing])


def row_label(gate: str, segment: str | None) -> str:
    return gate if segment is None else f"{gate}[{segment}]"


def tone(finding: Finding) -> str:
    """An informational gate that did not pass changes nothing, but is not shown as green."""
    return "neutral" if finding.outcome == "pass" and finding.status != "pass" else finding.outcome


def exit_note(decision: Decision) -> str:
    """What follows the headline where the verdict stops a release."""
    if not (code := decision.exit_code):
        return ""
    return f" Shadow mode: exit 0, not {code}." if decision.shadow else f" Exit {code}."


def cause(finding: Finding) -> str:
    if finding.status == "fail" and finding.kind:
        return _KINDS[finding.kind]
    if finding.status == "fail" and finding.outcome == "review" and not finding.rules:
        return "awaits approval"
    return _STATUSES[finding.status]


def value(finding: Finding) -> str:
    return figure(finding.value, finding.metric)


def change(finding: Finding) -> str:
    """How far a budget has moved from the baseline."""
    rises = [r.value for r in finding.rules if r.rule == "max_increase" and r.value is not None]
    return "".join(f"{rise:+.0%}" for rise in rises)


def limit(finding: Finding) -> str:
    text = ", ".join(dict.fromkeys(_limit(rule, finding) for rule in finding.rules))
    return text if finding.stat in (None, "mean") else f"{finding.stat} {text}".strip()


def status(finding: Finding) -> str:
    text = finding.status.replace("_", " ")
    waiver = "overridden" if finding.overridden else "approved"
    return f"{text}, {waiver}" if finding.waived else text


def conditions(finding: Finding) -> list[str]:
    """Everything that explains a finding, but for its cases."""
    lines = [
        _sentence(rule.condition)
        for rule in finding.rules
        if rule.status != "pass" and (rule.rule, rule.status) != ("no_failure", "unscored")
    ]
    if finding.unscored:
        reasons = ", ".join(f"{why} ×{n:,}" for why, n in finding.unscored_reasons.items())
        lines.append(
            f"{finding.unscored:,} of {counted(finding.samples, 'sample')} unscored: {reasons}."
        )
    compared = finding.comparison
    if compared and (
        finding.status != "pass" or compared.new + compared.changed + compared.removed
    ):
        versions = "".join(f"; {name} version {v}" for name, v in finding.checks.items())
        pair = ""
        # The gate's value also covers new and changed cases, so it is not the one compared.
        if compared.current is not None and compared.new + compared.changed:
            then, now = (
                figure(side, finding.metric) for side in (finding.baseline, compared.current)
            )
            pair = f" ({then} → {now})"
        lines.append(
            f"Baseline {compared.baseline[:8]}: {compared.compared:,} compared{pair}, "
            f"{compared.new:,} new, {compared.changed:,} changed, "
            f"{compared.removed:,} removed{versions}."
        )
    if compared and finding.status == "pass" and compared.detectable_drop is not None:
        lines.append(_power(compared.detectable_drop, compared.low_power))
    if finding.quarantined:
        cases = ", ".join(
            f"{case.id} ({figure(case.score, finding.metric)})" for case in finding.quarantined
        )
        lines.append(f"Quarantined, so not counted: {cases}.")
    return lines + finding.notes


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    order = get_args(Verdict)
    return sorted(findings, key=lambda row: (-order.index(row.outcome), row.status == "pass"))


def culprits(finding: Finding) -> list[CaseResult]:
    """The cases that failed, if it matters that they did."""
    broken = any(rule.status != "pass" for rule in finding.rules)
    return finding.failures if broken and finding.status != "no_baseline" else []


def case_score(case: CaseResult, finding: Finding) -> str:
    if finding.metric and case.reason:
        return "no answer"
    text = figure(case.score, finding.metric)
    if case.baseline is not None:
        text = f"{figure(case.baseline, finding.metric)} → {text}"
    how = "worst" if finding.metric else "mean"
    return text + (f" ({how} of {case.samples})" if case.samples > 1 else "")


def case_reason(case: CaseResult) -> str:
    text = ": ".join(filter(None, (case.check, case.reason)))
    if case.raw is not None and case.threshold is not None:
        text += f" ({case.raw:.3g}, threshold {case.threshold:g})"
    return text


def spending(decision: Decision) -> list[str]:
    ending = decision.manifest.ending
    parts = {"Application": ending.application, "Evaluation": ending.evaluation} if ending else {}
    return [
        f"{who}: {_spend(spend)}" for who, spend in parts.items() if spend.calls or spend.cached
    ]


def _spend(spend: Spend) -> str:
    parts = [counted(spend.calls, "call")]
    if spend.cached:
        parts.append(f"{spend.cached:,} cached")
    if spend.retries:
        parts.append(f"{spend.retries:,} retried after {spend.waited_s:,.1f} s of waiting")
    if tokens := spend.input_tokens + spend.output_tokens:
        parts.append(counted(tokens, "token"))
    if spend.usd:
        parts.append(figure(spend.usd, "cost_usd"))
    if spend.unpriced:
        parts.append(f"{spend.unpriced:,} unpriced")
    return ", ".join(parts)


def _limit(rule: RuleResult, finding: Finding) -> str:
    bound = f"{rule.limit:g}" if rule.limit is not None else ""
    if finding.metric:
        bound = figure(rule.limit, finding.metric)
    return {
        "no_failure": "no failure",
        "min": f"≥ {bound}",
        "max": f"≤ {bound}",
        "min_per_case": f"each ≥ {bound}",
        "min_critical": "each critical",
        "max_critical": "each critical",
        "min_pass_all": f"pass^k ≥ {bound}",
        "min_win_rate": f"wins ≥ {bound}",
        "max_losses": f"losses ≤ {bound}",
        "max_drop": f"drop ≤ {bound or 'noise'}",
        "max_increase": f"≤ +{(rule.limit or 0) * 100:g}%",
        "broken_cases": "none broken",
    }.get(rule.rule, rule.rule)


def _power(drop: float, low: bool) -> str:
    seen = f"About 80% chance of catching a drop of {figure(drop)}"
    if drop >= 1:
        seen = "Too few cases to detect any drop"
    return f"{'LOW POWER. ' * low}{seen}."


def _sentence(text: str) -> str:
    starts_with_name = text.startswith(("p5", "p9", "pass^"))
    return f"{text}." if starts_with_name else f"{text[:1].upper()}{text[1:]}."
