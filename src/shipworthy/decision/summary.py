"""Boils a decision down to its line in the history."""

from collections import Counter
from collections.abc import Iterable

from shipworthy.core.finding import Decision, Finding, Status
from shipworthy.core.spend import Spend
from shipworthy.core.summary import Summary

SEGMENTS_KEPT = 24


def summary_of(decision: Decision) -> Summary:
    manifest, rows = decision.manifest, decision.gates
    ending = manifest.ending
    spend = ending.application + ending.evaluation if ending else Spend()
    counting = [row for row in rows if row.tier != "informational" and row.rules]
    values, seen = {}, Counter[str]()
    for row in rows:
        seen[row.name] += 1
        if seen[row.name] <= SEGMENTS_KEPT:
            values[row.label] = row.value
    troubled = set(_names(row for row in counting if _statuses(row) != {"pass"}))
    return Summary(
        run=decision.run,
        time=manifest.started,
        stage=decision.stage,
        verdict=decision.verdict,
        commit=manifest.candidate.commit,
        fingerprint=manifest.candidate.fingerprint,
        question=manifest.attempt,
        shadow=decision.shadow,
        values=values,
        stopped=_names(row for row in rows if row.outcome in ("review", "block")),
        failed=_names(r for r in counting if "fail" in _statuses(r) and r.status != "error"),
        passed=[name for name in _names(counting) if name not in troubled],
        overridden=_names(row for row in rows if row.overridden),
        samples=sum(row.samples for row in rows),
        unscored=sum(row.unscored for row in rows),
        seconds=ending.seconds if ending else 0,
        usd=None if spend.unpriced else spend.usd,
        recorded=bool(manifest.recorded),
    )


def _statuses(row: Finding) -> set[Status]:
    """Of its rules, which an earlier attempt's failure does not change."""
    return {rule.status for rule in row.rules} - {"no_baseline"} or {"pass"}


def _names(rows: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(row.name for row in rows))
