"""`shipworthy report`: a run's private HTML report."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.baseline import Baseline
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence
from shipworthy.core.finding import Decision
from shipworthy.core.ledger import Ledger
from shipworthy.report.private.encryption import Recipients
from shipworthy.report.private.material import Material
from shipworthy.report.private.page import render_page
from shipworthy.store.home import Home, write_whole
from shipworthy.store.ledger import read_ledger
from shipworthy.store.runs import RunFolder, find_run, read_evidence
from shipworthy.transcripts.calibrations import read_disagreements
from shipworthy.transcripts.records import read_transcripts
from shipworthy.workflows.decide import decision_on
from shipworthy.workflows.history import summaries
from shipworthy.workflows.prices import repriced
from shipworthy.workflows.standing import records_of

FILE = "report.html"
RUNS_RECALLED = 200
"""Of all stages, for the trend."""


class Written(NamedTuple):
    path: Path
    recipients: Recipients
    url: str | None


def write_report(
    path: str | Path,
    runs: Sequence[str] = (),
    *,
    output: Path | None = None,
    encrypt_to: Sequence[str] = (),
) -> Written:
    if output and output.exists() and not output.is_file():
        raise InputError(f"--output takes a file, such as {FILE}, and `{output}` is not one.")
    home = Home.beside(contract_file(path))
    folders = [find_run(home, name) for name in runs] or [find_run(home, None)]
    evidence = read_evidence(folders)
    manifest = evidence.manifest
    if manifest.task != "run":
        raise InputError(f"Run {manifest.run} is a {manifest.task} run, which has no verdict.")
    if evidence.problems and (len(folders) > 1 or manifest.shard):
        # A page that says "block" for want of a shard would belie the run's real verdict.
        raise InputError(*(text.replace("`decide`", "`report`") for text in evidence.problems))
    run = next((folder for folder in folders if folder.id == manifest.run), folders[0])
    contract = load_contract(
        path, stage=manifest.stage, recorded=manifest.recorded, needs_target=False
    )
    configured = contract.spec.report.recipients if contract.spec.report else []
    recipients = Recipients([*configured, *encrypt_to], contract.policy(manifest.stage).roles)

    page, name = render_page(_material(contract, run, folders, evidence)), FILE
    if recipients.keys:
        page, name = recipients.encrypt(page), f"{FILE}.age"
        (run.private / FILE).unlink(missing_ok=True)
    if output is None:
        run.private.mkdir(mode=0o700, exist_ok=True)
        output = run.private / name
    write_whole(output, page, private=True)
    return Written(output, recipients, contract.report_url(manifest.run))


def _material(
    contract: Contract, run: RunFolder, folders: list[RunFolder], evidence: Evidence
) -> Material:
    home, manifest = Home(contract.root), evidence.manifest
    policy, ledger = contract.policy(manifest.stage), repriced(read_ledger(home), contract)
    decision = run.decision()
    if decision is None or decision.samples != len(evidence.samples):
        decision = _provisional(contract, evidence)
    ledger = replace(ledger, events=[e for e in ledger.events if e.at <= decision.decided])
    baseline = _baseline(decision, ledger)
    earlier = RunFolder(home.runs / baseline.run) if baseline else None
    return Material(
        decision=decision,
        evidence=evidence,
        policy=policy,
        ledger=ledger,
        baseline=baseline,
        transcripts=chain.from_iterable(read_transcripts(folder.private) for folder in folders),
        baseline_transcripts=read_transcripts(earlier.private) if earlier else (),
        baseline_samples=earlier.samples() if earlier else [],
        disagreements=partial(read_disagreements, home.calibrations),
        history=summaries(contract, RUNS_RECALLED),
    )


def _provisional(contract: Contract, evidence: Evidence) -> Decision:
    """For shards that nobody has decided together. A report records nothing."""
    decision = decision_on(contract, evidence, records_of(contract, evidence.manifest.stage, None))
    decision.notes.append("This verdict is not recorded. `shipworthy decide` records one.")
    return decision


def _baseline(decision: Decision, ledger: Ledger) -> Baseline | None:
    """The one that the gates were held against, or else the only one in force."""
    used = {finding.comparison.baseline for finding in decision.gates if finding.comparison}
    found = [b for b in ledger.live(Baseline) if b.id in used] if used else ledger.baselines
    return found[0] if len(found) == 1 else None
