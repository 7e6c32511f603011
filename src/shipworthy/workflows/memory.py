"""Keeps decided runs, and recalls the earlier attempts of a candidate."""

from shipworthy.contract.contract import Contract
from shipworthy.core.attempt import Memory
from shipworthy.core.evidence import Evidence, Manifest
from shipworthy.core.finding import Decision
from shipworthy.decision.attempts import attempt_of
from shipworthy.store.attempts import attempts_of, save_attempt
from shipworthy.store.home import Home
from shipworthy.store.runs import RunFolder, stored_runs


def recall(contract: Contract, manifest: Manifest) -> Memory:
    return Memory(attempts_of(Home(contract.root), manifest))


def keep(contract: Contract, run: RunFolder, evidence: Evidence, decision: Decision) -> None:
    if not evidence.problems:
        save_attempt(Home(contract.root), evidence.manifest, attempt_of(decision))
    run.save_decision(decision)


def runs_of(contract: Contract, fingerprint: str) -> list[RunFolder]:
    """Every kept run of a candidate, newest first, with its evidence at hand."""
    runs = stored_runs(Home(contract.root))
    return [run for run in runs if run.manifest().candidate.fingerprint == fingerprint]
