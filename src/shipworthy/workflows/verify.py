"""`shipworthy verify`: may what is checked out here be deployed, on the evidence already kept?"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.core.attempt import Attempt, Memory
from shipworthy.core.errors import EXIT_NO_EVIDENCE, InputError
from shipworthy.core.finding import Decision
from shipworthy.core.options import Duration
from shipworthy.core.signoff import GAP
from shipworthy.decision import release, verdict
from shipworthy.decision.attempts import attempt_of
from shipworthy.decision.release import Verification, Wanted
from shipworthy.runner.plan import make_plan
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.store.remote import StoreError
from shipworthy.store.runs import RunFolder, find_run, read_evidence
from shipworthy.workflows.candidate import OTHER_IMPORTS, candidate_of, imports_differ
from shipworthy.workflows.memory import recall, runs_of
from shipworthy.workflows.run import open_contract
from shipworthy.workflows.standing import Records, guarded, standing_of

REASONS_SHOWN = 5


def verify(
    path: str | Path,
    stage: str | None = None,
    *,
    runs: Sequence[str] = (),
    recorded: Sequence[str | Path] = (),
    max_age: str = "7d",
) -> Verification:
    """`runs` are considered along with those that are kept, so naming one hides no other."""
    contract = open_contract(path, stage, recorded)
    candidate = candidate_of(contract)
    wanted = _wanted(contract, stage, candidate.fingerprint, max_age)
    given = [find_run(Home(contract.root), name) for name in runs]
    try:
        found = {run.id: run for run in (*given, *runs_of(contract, wanted.fingerprint))}
    except StoreError as error:
        return release.without_evidence(wanted, [f"{error} It may hold a run that failed."])
    fit, reasons = [], []
    for run in sorted(found.values(), key=lambda run: run.manifest().started, reverse=True):
        why = release.unfit(run.manifest(), wanted)
        if why is None and not release.covers(run.roster(), wanted.roster):
            why = "did not have every case in the gates that it is in now"
        if why is None and imports_differ(run.manifest().candidate, candidate):
            why = OTHER_IMPORTS
        if why:
            reasons.append(f"Run {run.id} {why}.")
        else:
            fit.append(run)
    if not fit:
        none = f"No run of candidate {wanted.fingerprint[:8]} is kept here or in `store`."
        none += f" Gather one with `shipworthy run{f' --stage {stage}' * bool(stage)}`."
        return release.without_evidence(wanted, reasons[:REASONS_SHOWN] or [none])
    now = datetime.now(UTC)
    run, decision = _deciding_run(contract, stage, fit, wanted.fingerprint, now)
    return release.verification(decision, run.decision(), wanted, now)


def _wanted(contract: Contract, stage: str | None, fingerprint: str, max_age: str) -> Wanted:
    try:
        age = timedelta(seconds=Duration.parse(max_age))
    except ValueError as error:
        raise InputError(f"--max-age: {error}.") from None
    plan = make_plan(contract, stage)
    return Wanted(
        stage=stage,
        fingerprint=fingerprint,
        contract=contract.hash,
        case_set=contract.case_set,
        checks={step.name: contract.facts[step.name].version for step in plan.steps},
        roster=plan.roster,
        max_age=age,
    )


def _deciding_run(
    contract: Contract, stage: str | None, runs: list[RunFolder], fingerprint: str, now: datetime
) -> tuple[RunFolder, Decision]:
    """The newest run, unless it only lacks evidence: an outage does not undo an earlier pass."""
    # A deploy is held to CI's rules wherever it runs.
    policy = replace(contract.policy(stage), sticky=contract.stage(stage).attempts != "independent")
    records = Records(guarded(read_ledger(Home(contract.root)), contract))
    standing = standing_of(contract, policy, records, fingerprint)

    def decide(run: RunFolder, memory: Memory) -> Decision:
        return verdict.decide(policy, read_evidence([run]), records.ledger, memory, now, standing)

    memory = recall(contract, runs[0].manifest(), rerun=False)
    attempts = {attempt.run: attempt for attempt in memory.attempts}
    decided = []
    for run in runs:
        manifest = run.manifest()
        for other in runs:  # a run may have been copied here without the record of its attempt
            if other is not run and (name := other.manifest().draw) not in attempts:
                attempts[name] = attempt_of(decide(other, Memory()))
        others: list[Attempt] = [
            replace(attempt, started=min(attempt.started, manifest.started))  # later ones count too
            for name, attempt in sorted(attempts.items())
            if name != manifest.draw
        ]
        decided.append((run, decide(run, Memory(others, memory.gap or _gap_of(run)))))
        if decided[-1][1].exit_code != EXIT_NO_EVIDENCE:
            return decided[-1]
    return decided[0]


def _gap_of(run: RunFolder) -> str | None:
    """Only the job that made a run could see that it had lost an attempt."""
    stored = run.decision()
    return next((row.notes[0] for row in stored.gates if row.name == GAP), None) if stored else None
