"""`shipworthy calibrate noise`: how far the gates' values move when nothing has changed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median_low

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.core.baseline import NoiseCalibration
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.score import Mark
from shipworthy.decision.noise import noise_rows, unmeasured
from shipworthy.decision.recording import REPEATS, gaps
from shipworthy.decision.rows import Board
from shipworthy.report.public.noise import Calibrated
from shipworthy.runner.plan import Plan, make_plan
from shipworthy.runner.schedule import Progress
from shipworthy.store.home import Home
from shipworthy.store.ledger import file_to_commit, read_ledger, record
from shipworthy.workflows.gather import gather
from shipworthy.workflows.run import open_contract
from shipworthy.workflows.yardstick import judge_versions, yardstick_changes


async def calibrate_noise(
    path: str | Path,
    *,
    stage: str | None = None,
    recorded: Sequence[str | Path] = (),
    repeats: int = REPEATS,
    drop: float = 0.05,
    progress: Progress | None = None,
) -> Calibrated:
    """Without a stage, one run of everything serves every stage."""
    if not 0 < drop < 1:
        raise InputError("--drop is a share between 0 and 1, such as 0.05 for five points.")
    contract = open_contract(path, stage, recorded)
    if contract.stage(stage).traffic is not None:
        raise InputError(f"Stage `{stage}` reads production traffic, which cannot be run again.")
    home = Home(contract.root)
    ledger = read_ledger(home)
    named = [name for name, each in contract.spec.stages.items() if each.traffic is None]
    plans = [make_plan(contract, name) for name in ([stage] if stage else [None, *named])]
    whole = make_plan(contract, stage, repeats=repeats)
    run, evidence = await gather(whole, ledger, task="noise", progress=progress)
    if problems := gaps(evidence):
        return Calibrated(run=run.id, problems=problems)
    if len(evidence.samples) == len(whole.cases):
        raise InputError("Noise shows only between runs. Give --recorded once for each run.")

    now = datetime.now(UTC)
    baseline_runs = median_low(ledger.baselines[-1].repeats) if ledger.baselines else REPEATS
    boards = [Board(plan.policy, _within(plan, evidence), ledger, now) for plan in plans]
    rows = [
        row
        for plan, board in zip(plans, boards, strict=True)
        for row in noise_rows(board, plan.stage, baseline_runs, plan.rounds, drop)
    ]
    notes = list(dict.fromkeys(unmeasured(boards[0])))
    if not rows:
        raise InputError("No gate has noise to measure. Give one `max_drop` or `min`.", *notes)
    checks = evidence.manifest.checks
    calibration = NoiseCalibration(
        at=now,
        run=run.id,
        case_set=contract.case_set,
        checks=checks,
        judges={name: v for name, v in judge_versions(contract).items() if name in checks},
        samples=len(evidence.samples),
        false_block_rate=contract.spec.false_block_rate,
        drop=drop,
        rows=rows,
    )
    calibration = record(home, calibration)
    file = file_to_commit(home, calibration)
    return Calibrated(run=run.id, file=file, calibration=calibration, notes=notes)


def current_noise(ledger: Ledger) -> list[NoiseCalibration]:
    """The calibrations that are the latest for some stage, oldest first."""
    records = ledger.live(NoiseCalibration)
    latest = {row.stage: each.id for each in records for row in each.rows}
    return [each for each in records if each.id in latest.values()]


def noise_staleness(record: NoiseCalibration, contract: Contract) -> str | None:
    """Why the calibration no longer describes the contract, if it does not."""
    if record.false_block_rate != contract.spec.false_block_rate:
        return "`false_block_rate` changed"
    return yardstick_changes(record, contract)


def _within(plan: Plan, evidence: Evidence) -> Evidence:
    """The part of a run that a stage would have gathered."""
    cases = {case.id for case in plan.cases}

    def marks(sample: Sample) -> dict[str, Mark]:
        return {s.name: sample.marks[s.name] for s in plan.steps if sample.case in s.cases}

    samples = [replace(s, marks=marks(s)) for s in evidence.samples if s.case in cases]
    return Evidence(evidence.manifest, plan.roster, samples)
