"""Collects what the pure decision needs, and stores what it says."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence
from shipworthy.core.finding import Decision
from shipworthy.decision import verdict
from shipworthy.store.home import Home
from shipworthy.store.runs import RunFolder, find_run, read_evidence
from shipworthy.workflows.memory import keep, recall
from shipworthy.workflows.standing import Records, records_of, standing_of


def decide(
    path: str | Path, runs: Sequence[str] = (), *, base: str | None = None, shadow: bool = False
) -> Decision:
    """Decide stored evidence again, under the contract and ledger as they are now."""
    home = Home(contract_file(path).resolve().parent)
    folders = [find_run(home, name) for name in runs] or [find_run(home, None)]
    evidence = read_evidence(folders)
    manifest = evidence.manifest
    contract = load_contract(
        path, stage=manifest.stage, recorded=manifest.recorded, needs_target=False
    )
    run = next(folder for folder in folders if folder.id == manifest.run or len(folders) == 1)
    records = records_of(contract, manifest.stage, base)
    if records.base and manifest.case_set != contract.case_set:
        # The comparison would vouch for cases other than those that ran.
        raise InputError(f"The cases have changed since run {manifest.run}. Run again.")
    return conclude(contract, run, evidence, records, shadow=shadow)


def conclude(
    contract: Contract, run: RunFolder, evidence: Evidence, records: Records, *, shadow: bool
) -> Decision:
    manifest = evidence.manifest
    policy, memory = contract.policy(manifest.stage), recall(contract, manifest)
    standing = standing_of(contract, policy, records, manifest.candidate.fingerprint)
    decision = verdict.decide(policy, evidence, records.ledger, memory, datetime.now(UTC), standing)
    decision.shadow, decision.report_url = shadow, contract.report_url(manifest.run)
    decision.notes += contract.notes
    keep(contract, run, evidence, decision)
    return decision
