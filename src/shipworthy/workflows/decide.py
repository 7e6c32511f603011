"""Collects what the pure decision needs, and stores what it says."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.attempt import Memory
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence, Manifest
from shipworthy.core.finding import Decision
from shipworthy.decision import verdict
from shipworthy.decision.attempts import attempt_of
from shipworthy.store.home import Home
from shipworthy.store.runs import RunFolder, find_run, read_evidence, stored_runs
from shipworthy.workflows.currency import has_live_target, staleness
from shipworthy.workflows.memory import keep, recall
from shipworthy.workflows.standing import Records, records_of, standing_of

RECENT_RUNS = 50


def decide(
    path: str | Path, runs: Sequence[str] = (), *, base: str | None = None, shadow: bool = False
) -> Decision:
    """Decide stored evidence again, under the contract and ledger as they are now."""
    home = Home.beside(contract_file(path))
    folders = [find_run(home, name) for name in runs] or [_latest(home)]
    evidence = read_evidence(folders)
    manifest = evidence.manifest
    if manifest.task != "run":
        raise InputError(f"Run {manifest.run} was gathered for a {manifest.task}, not a verdict.")
    contract = load_contract(
        path, stage=manifest.stage, recorded=manifest.recorded, needs_target=False
    )
    run = next(folder for folder in folders if folder.id == manifest.run or len(folders) == 1)
    records = records_of(contract, manifest.stage, base)
    stale = staleness(contract, evidence, records.settled)
    # The comparison would vouch for a candidate, or for cases, other than those that ran.
    if records.base and manifest.case_set != contract.case_set:
        raise InputError(f"The cases have changed since run {manifest.run}. Run again.")
    if records.base and stale and stale.certain:
        raise InputError(f"{stale.text} Run again, or decide in the checkout that ran.")
    notes = [stale.text] if stale else []
    return conclude(contract, run, evidence, records, shadow=shadow, notes=notes)


def full_runs(home: Home) -> Iterator[RunFolder]:
    """The runs without `--case`, newest first. Shards that were decided together are one."""
    kept = [RunFolder(path.parent) for path in home.path.glob("kept/*/manifest.json")]
    merged = {shard: run for run in kept for shard in run.manifest().shards}
    runs = {run.id: run for run in (*kept, *stored_runs(home))} | merged
    for name in sorted(runs, reverse=True):
        if (manifest := runs[name].manifest()).task == "run" and not manifest.only:
            yield runs[name]


def _latest(home: Home) -> RunFolder:
    """The run that `override` and `approve` answer; failing that, one of chosen cases."""
    return next(full_runs(home), None) or find_run(home, None)


def _undecided(contract: Contract, manifest: Manifest, memory: Memory) -> Iterator[Evidence]:
    """Recent tries of this candidate that were cancelled, or are shards that were run again."""
    known = {manifest.run, *manifest.shards, *(attempt.run for attempt in memory.attempts)}
    for run in islice(stored_runs(Home(contract.root)), RECENT_RUNS):
        with suppress(InputError):  # a run that a kill left unreadable showed nobody a failure
            other = run.manifest()
            if run.id not in known and (other.task, other.attempt) == ("run", manifest.attempt):
                yield read_evidence([run])


def conclude(
    contract: Contract,
    run: RunFolder,
    evidence: Evidence,
    records: Records,
    *,
    shadow: bool,
    notes: Sequence[str] = (),
) -> Decision:
    decision = decision_on(contract, evidence, records)
    decision.notes += notes
    decision.shadow = shadow
    keep(contract, run, evidence, decision)
    return decision


def decision_on(contract: Contract, evidence: Evidence, records: Records) -> Decision:
    manifest = evidence.manifest
    policy, memory = contract.policy(manifest.stage), recall(contract, manifest)
    if revised := _revised_since(contract, manifest):
        then = {
            name: replace(policy.checks[name], version=manifest.checks[name]) for name in revised
        }
        policy = replace(policy, checks=policy.checks | then)
    standing = standing_of(contract, policy, records, manifest.candidate.fingerprint)
    now = datetime.now(UTC)
    for other in _undecided(contract, manifest, memory) if policy.sticky else ():
        seen = attempt_of(verdict.decide(policy, other, records.ledger, Memory(), now))
        memory.attempts += [seen] if seen.failed else []
    decision = verdict.decide(policy, evidence, records.ledger, memory, now, standing)
    decision.report_url = contract.report_url(manifest.run)
    decision.notes += contract.notes
    if revised:
        decision.notes.append(
            f"Shipworthy has since revised how it scores {', '.join(revised)}. This is the verdict "
            "on the old scores, and a release needs a new run."
        )
    if manifest.recorded and has_live_target(contract, manifest.stage):
        decision.notes.insert(0, "The application was not called: --recorded stood in for it.")
    if manifest.case_set != contract.case_set:
        decision.notes.append("The cases have changed since this run, which says nothing of them.")
    return decision


def _revised_since(contract: Contract, manifest: Manifest) -> list[str]:
    """The checks that the contract has as they were, and that only an upgrade has changed."""
    return [
        name
        for name, version in manifest.checks.items()
        if name in contract.checks
        and version != contract.facts[name].version
        and version in contract.checks[name].former_versions()
    ]
