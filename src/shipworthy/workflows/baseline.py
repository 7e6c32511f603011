"""`shipworthy baseline update`, the only way that a baseline is written, and `baseline show`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.baseline import Baseline
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence
from shipworthy.core.figures import counted
from shipworthy.core.ledger import Ledger
from shipworthy.decision.drift import Profile, ancestors, profile_of
from shipworthy.decision.findings import finding_of
from shipworthy.decision.recording import REPEATS, baseline_of, gaps, outage
from shipworthy.decision.rows import Board
from shipworthy.llm.prices import Prices
from shipworthy.report.public.baseline import Overview, Update
from shipworthy.report.public.noise import Noise
from shipworthy.runner.plan import make_plan
from shipworthy.runner.schedule import Progress
from shipworthy.store.home import Home, locked
from shipworthy.store.ledger import file_to_commit, read_ledger, record
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.workflows.gather import gather
from shipworthy.workflows.noise import current_noise, noise_staleness
from shipworthy.workflows.prices import repriced
from shipworthy.workflows.run import open_contract
from shipworthy.workflows.yardstick import judge_versions, yardstick_changes


async def update(
    path: str | Path,
    *,
    by: str,
    reason: str,
    recorded: Sequence[str | Path] = (),
    repeats: int | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Update:
    if not by.strip() or not reason.strip():
        raise InputError("--by and --reason may not be blank: say who chose the baseline, and why.")
    contract = open_contract(path, None, recorded)
    busy = "Another `baseline update` is going in this folder. Wait for it, or stop it."
    with locked(Home(contract.root).create().path / "baseline.lock", busy):
        return await _record(contract, by.strip(), reason.strip(), repeats, resume, progress)


async def _record(
    contract: Contract,
    by: str,
    reason: str,
    repeats: int | None,
    resume: bool,
    progress: Progress | None,
) -> Update:
    home = Home(contract.root)
    ledger = read_ledger(home)
    if ledger.problems:  # an unreadable baseline would be left out of the parents
        raise InputError(*ledger.problems)
    for other in {each.contract_file for each in ledger.baselines} - {contract.path.name}:
        if (contract.root / other).is_file():
            raise InputError(
                f"This folder's baseline belongs to {other}, and a folder has one ledger. "
                f"Move {contract.path.name} to a folder of its own."
            )
    plan = make_plan(contract, repeats=repeats or REPEATS)
    run, evidence = await gather(plan, ledger, task="baseline", resume=resume, progress=progress)
    if any(isinstance(event, Baseline) and event.run == run.id for event in ledger.events):
        raise InputError(f"Run {run.id} already made a baseline. Start afresh, without --resume.")
    if problems := gaps(evidence):
        return Update(run=run.id, problems=problems, resumable=not outage(evidence.samples))

    baseline = baseline_of(
        evidence,
        plan.policy,
        parents=[parent.id for parent in ledger.baselines],
        judges=judge_versions(contract),
        price=Prices(contract.spec.prices).cost,
        at=datetime.now(UTC),
        by=by,
        reason=reason,
    )
    board = Board(plan.policy, evidence, repriced(ledger, contract), baseline.at)
    failing = [finding_of(row) for row in board.rows if row.gate.level == "hard"]
    baseline = record(home, replace(baseline, contract_file=contract.path.name))
    return Update(
        run=run.id,
        file=file_to_commit(home, baseline),
        baseline=_profile(baseline, ledger, contract),
        failing={
            finding.label: conditions
            for finding in failing
            if (conditions := [rule.condition for rule in finding.rules if rule.status == "fail"])
        },
        notes=list(_notes(contract, evidence, baseline, repeats)),
    )


def show(path: str | Path) -> Overview:
    """The ledger is shown even if the contract does not load here, say for lack of a key."""
    ledger = read_ledger(Home.beside(contract_file(path)))
    notes, contract = list(ledger.problems), None
    try:
        contract = load_contract(path, needs_target=False)
    except InputError as error:
        why = f"the contract does not load: {error.problems[0]}"
        notes.append(f"What is stale is unknown, as {why}")
    if len(ledger.baselines) > 1:
        notes.append(
            "These baselines were recorded side by side, so regression gates are incomparable. "
            "`shipworthy baseline update` joins them."
        )
    for baseline in ledger.baselines:
        if contract and (changes := yardstick_changes(baseline, contract)):
            notes.append(f"Since baseline {baseline.id[:8]}, {changes}.")
    return Overview(
        baselines=[_profile(baseline, ledger, contract) for baseline in ledger.baselines],
        noise=[
            Noise(calibration=record, stale=noise_staleness(record, contract) if contract else None)
            for record in current_noise(ledger)
        ],
        notes=notes,
    )


def _profile(baseline: Baseline, ledger: Ledger, contract: Contract | None) -> Profile:
    live = {each.id for each in ledger.live(Baseline)}
    recorded = [event for event in ledger.events if isinstance(event, Baseline)]
    earlier = [each for each in ancestors(baseline, recorded) if each.id in live]
    if contract:
        *earlier, baseline = (
            repriced(Ledger([each]), contract).baselines[0] for each in (*earlier, baseline)
        )
    return profile_of(baseline, earlier)


def _notes(
    contract: Contract, evidence: Evidence, baseline: Baseline, asked: int | None
) -> Iterator[str]:
    if evidence.manifest.ending:
        yield from evidence.manifest.ending.advice
    if asked and isinstance(contract.target, RecordedTarget):
        yield "--repeats was not used: recorded rows that share an id are the repeats."
    if (fewest := min(baseline.repeats)) < 3:
        yield f"With only {counted(fewest, 'sample')} of a case, small drops will pass for noise."
    if crashes := sum(sample.state == "failed" for sample in evidence.samples):
        yield f"The application failed on {counted(crashes, 'sample')}, recorded as zeros."
    for name, gate in contract.gates.items():
        priced_later = gate.metric == "cost_usd" and baseline.usage
        if gate.needs_baseline and gate.metric and gate.metric not in baseline.metrics:
            why = "has no price yet; see `prices`" if priced_later else "was not observed"
            yield f"Gate `{name}` has nothing to compare with: {gate.metric} {why}."
    if baseline.candidate.dirty:
        yield "The work tree has uncommitted changes, so its commit is not what was measured."
