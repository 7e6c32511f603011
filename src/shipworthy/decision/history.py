"""What many runs and the ledger say together: releases, overrides, and readiness to enforce."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from statistics import fmean, median

from msgspec import Struct

from shipworthy.core.ledger import Ledger
from shipworthy.core.signoff import Override
from shipworthy.core.summary import Summary


class Release(Struct):
    """A candidate that an enforcing run let through."""

    run: str
    time: datetime
    stage: str | None
    verdict: str
    commit: str | None
    overridden: list[str]
    overrides: list[Override]


class Readiness(Struct, kw_only=True):
    """From shadow runs alone."""

    runs: int
    would_block_rate: float
    would_review_rate: float
    stopped_by: dict[str, int]
    rerun_candidates: int
    flake_rate: float | None
    """Of the candidates run more than once, the share on which a gate both passed and failed."""
    flaky_gates: dict[str, int]
    missing_score_rate: float | None
    median_seconds: float
    longest_seconds: float
    mean_usd: float | None
    """None if any run had a call at an unknown price."""


class History(Struct, kw_only=True):
    format: int = 1
    name: str
    stage: str | None
    runs: int
    releases: list[Release]
    """Newest first."""
    override_rate: float | None
    repeatedly_overridden: dict[str, int]
    """Each gate that was overridden for more than one candidate, and for how many."""
    overdue: list[Override]
    """Expired, and no later candidate has passed the gate."""
    readiness: Readiness | None
    notes: list[str] = []


def history_of(
    name: str,
    gates: Collection[str],
    summaries: Sequence[Summary],
    ledger: Ledger,
    stage: str | None,
    now: datetime,
) -> History:
    """`summaries` has every decision, oldest first, so deciding again hides no release."""
    runs = [summary for summary in summaries if stage in (None, summary.stage)]
    ever = [event for event in ledger.events if isinstance(event, Override)]
    releases = _releases(runs, ever)
    candidates = Counter(gate for gate, _ in {(event.gate, event.fingerprint) for event in ever})
    renewed = {(event.gate, event.segment): event for event in ledger.live(Override)}
    return History(
        name=name,
        stage=stage,
        runs=len({run.run for run in runs}),
        releases=releases,
        override_rate=fmean(bool(each.overridden) for each in releases) if releases else None,
        repeatedly_overridden={gate: n for gate, n in _commonest(candidates).items() if n > 1},
        overdue=[
            event
            for event in renewed.values()
            if event.expires <= now and event.gate in gates and not _fixed(event, summaries)
        ],
        readiness=_readiness(list({run.run: run for run in runs if run.shadow}.values())),
    )


def _releases(runs: Sequence[Summary], overrides: Sequence[Override]) -> list[Release]:
    shipped = {run.fingerprint: run for run in runs if run.ships and not run.shadow}
    granted = defaultdict(list)
    for event in overrides:
        granted[event.fingerprint, event.gate].append(event)
    return [
        Release(
            run=run.run,
            time=run.time,
            stage=run.stage,
            verdict=run.verdict,
            commit=run.commit,
            overridden=run.overridden,
            overrides=[e for gate in run.overridden for e in granted[run.fingerprint, gate]],
        )
        for run in sorted(shipped.values(), key=lambda run: run.time, reverse=True)
    ]


def _fixed(event: Override, summaries: Sequence[Summary]) -> bool:
    """The same candidate passing is luck, unless all it lacked was evidence."""
    return any(
        event.gate in run.passed
        and run.time > event.at
        and (run.fingerprint != event.fingerprint or event.waives == ["unscored"])
        for run in reversed(summaries)
    )


def _readiness(runs: Sequence[Summary]) -> Readiness | None:
    if not runs:
        return None
    by_question = defaultdict(list)
    for run in runs:
        by_question[run.question].append(run)
    flaky = [
        {gate for run in same for gate in run.failed} & {g for run in same for g in run.passed}
        for same in by_question.values()
        if len(same) > 1
    ]
    samples, costs = sum(run.samples for run in runs), [r.usd for r in runs if r.usd is not None]
    return Readiness(
        runs=len(runs),
        would_block_rate=fmean(run.verdict == "block" for run in runs),
        would_review_rate=fmean(run.verdict == "review" for run in runs),
        stopped_by=_commonest(Counter(gate for run in runs for gate in run.stopped)),
        rerun_candidates=len(flaky),
        flake_rate=fmean(map(bool, flaky)) if flaky else None,
        flaky_gates=_commonest(Counter(gate for gates in flaky for gate in gates)),
        missing_score_rate=sum(run.unscored for run in runs) / samples if samples else None,
        median_seconds=median(run.seconds for run in runs),
        longest_seconds=max(run.seconds for run in runs),
        mean_usd=fmean(costs) if len(costs) == len(runs) else None,
    )


def _commonest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
