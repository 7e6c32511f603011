"""What a release asks of evidence, beyond a verdict that ships."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from msgspec import Struct

from shipworthy.core.errors import EXIT_NO_EVIDENCE
from shipworthy.core.evidence import Manifest, Roster
from shipworthy.core.finding import Decision
from shipworthy.core.signoff import moment


class Wanted(Struct, kw_only=True):
    """The question that a run must have answered."""

    stage: str | None
    fingerprint: str
    contract: str
    case_set: str
    checks: Mapping[str, str]
    roster: Roster
    max_age: timedelta


class Verification(Struct, kw_only=True):
    format: int = 1
    verified: bool
    exit_code: int
    stage: str | None
    fingerprint: str
    reasons: list[str]
    """Why it is not verified."""
    decision: Decision | None = None
    """The run that it rests on, decided at the present time."""


def unfit(manifest: Manifest, wanted: Wanted) -> str | None:
    """Why a run did not put the wanted question in full, if it did not."""
    faults = {
        "is for another candidate": manifest.candidate.fingerprint != wanted.fingerprint,
        f"was gathered for `{manifest.task}`": manifest.task != "run",
        f"is of {_stage(manifest.stage)}, not {_stage(wanted.stage)}": (
            manifest.stage != wanted.stage
        ),
        "holds only the cases given to --case": bool(manifest.only),
        "is one shard; give all of them to `decide` first": manifest.shard is not None,
        "is for another contract": manifest.contract != wanted.contract,
        "is for other cases": manifest.case_set != wanted.case_set,
        "is for another version of a check": manifest.checks != wanted.checks,
        "did not finish": manifest.ending is None,
    }
    return next((fault for fault, found in faults.items() if found), None)


def covers(roster: Roster, wanted: Roster) -> bool:
    """Whether a run had each case in each gate and segment that it is in now."""
    return set(roster.unplanned).issubset(wanted.unplanned) and all(
        set(ids).issubset(roster.groups.get(selector, {}).get(segment, ()))
        for selector, segments in wanted.groups.items()
        for segment, ids in segments.items()
    )


def verification(
    decision: Decision, stored: Decision | None, wanted: Wanted, now: datetime
) -> Verification:
    """`stored` is what was last decided of the run, perhaps with a base that is not at hand now."""
    refusals = list(_refusals(decision, stored, wanted, now))
    return Verification(
        verified=not refusals,
        exit_code=refusals[0][0] if refusals else 0,
        stage=wanted.stage,
        fingerprint=wanted.fingerprint,
        reasons=[reason for _, reason in refusals],
        decision=decision,
    )


def without_evidence(wanted: Wanted, reasons: list[str]) -> Verification:
    return Verification(
        verified=False,
        exit_code=EXIT_NO_EVIDENCE,
        stage=wanted.stage,
        fingerprint=wanted.fingerprint,
        reasons=reasons,
    )


def _refusals(
    decision: Decision, stored: Decision | None, wanted: Wanted, now: datetime
) -> Iterator[tuple[int, str]]:
    run, started = f"Run {decision.run}", decision.manifest.started
    if not decision.ships:
        yield decision.exit_code, f"{run}, decided now, gives {decision.verdict}."
    elif stored and stored.base and not stored.ships:
        fix = "Resolve that, then decide it again with --base."
        yield stored.exit_code, f"{run} gave {stored.verdict} against {stored.base[:8]}. {fix}"
    if now - started > wanted.max_age:
        fix = "Run again, or accept its age with --max-age."
        yield EXIT_NO_EVIDENCE, f"{run} is too old: it began on {moment(started)}. {fix}"
    for finding in decision.gates:
        if finding.tier == "hard" and "no_baseline" in finding.concerns:
            fix = "Record one with `shipworthy baseline update`."
            yield EXIT_NO_EVIDENCE, f"The hard gate {finding.label} has no baseline. {fix}"


def _stage(name: str | None) -> str:
    return f"stage `{name}`" if name else "no stage"
