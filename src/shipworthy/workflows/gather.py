"""Carries out a plan and stores what it finds. Every command that makes calls starts here."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from shipworthy import __version__
from shipworthy.contract.contract import Contract
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Ending, Evidence, Manifest
from shipworthy.core.ledger import Ledger
from shipworthy.llm.prices import Prices
from shipworthy.runner.journal import journal_for
from shipworthy.runner.plan import Plan
from shipworthy.runner.schedule import Progress, Schedule
from shipworthy.store.home import Home
from shipworthy.store.runs import RunFolder, joined, stored_runs
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.targets.session import Cache, Session
from shipworthy.transcripts.cache import VerdictCache
from shipworthy.transcripts.output import capturing
from shipworthy.workflows.candidate import candidate_of, imports_differ


async def gather(
    plan: Plan,
    ledger: Ledger,
    *,
    task: str = "run",
    resume: bool = False,
    dask: str | None = None,
    into: Path | None = None,
    progress: Progress | None = None,
) -> tuple[RunFolder, Evidence]:
    """Only the `run` task reuses judge verdicts: the others measure the judge's noise too.

    `into` keeps the run in that folder instead of among the contract's runs.
    """
    if dask and resume:
        raise InputError("--resume continues a run in this process. Leave out --dask.")
    with _begun(plan, task, resume, into) as (run, manifest):
        return run, await _fill(run, manifest, plan, ledger, dask, progress)


async def _fill(
    run: RunFolder,
    manifest: Manifest,
    plan: Plan,
    ledger: Ledger,
    dask: str | None,
    progress: Progress | None,
) -> Evidence:
    contract, started = plan.contract, time.monotonic()
    cache = manifest.task == "run" and plan.settings.cache is not False
    costly = not isinstance(contract.target, RecordedTarget) or any(s.judged for s in plan.steps)
    earlier = [replace(manifest.ending, advice=[])] if manifest.ending else []
    problems: list[str] = []
    with journal_for(run, contract.secrets, flush=costly) as journal:
        if earlier:
            run.save_manifest(replace(manifest, ending=None))
        async with session_for(contract, run.private, cache=cache) as session:
            if dask:
                from shipworthy.workflows.cluster import distribute

                shards, problems = await distribute(
                    dask, plan, manifest, ledger, journal, run.private, progress
                )
                earlier += [replace(shard, seconds=0) for shard in shards]
            else:
                await Schedule(plan, manifest, ledger, session, journal, progress).run()
    ending = Ending(
        at=datetime.now(UTC),
        seconds=round(time.monotonic() - started, 3),
        models=journal.models(),
        application=session.application,
        evaluation=session.evaluation,
        advice=[line for line, _ in session.advice.most_common(5) if line],
    )
    samples = journal.finish()
    whole = replace(joined([*earlier, ending]), samples=len(samples))
    manifest.ending = None if problems else whole
    run.save_manifest(manifest)
    return Evidence(manifest, plan.roster, samples, problems)


@asynccontextmanager
async def session_for(
    contract: Contract, private: Path, *, cache: bool | Cache
) -> AsyncIterator[Session]:
    """A session under the contract's limits. What user code prints goes to the `private` folder."""
    spec = contract.spec
    verdicts = VerdictCache(Home(contract.root).create().cache, contract.secrets)
    session = Session(
        timeout=spec.timeout,
        limits=spec.limits,
        prices=Prices(spec.prices),
        cache=verdicts if cache is True else cache or None,
    )
    with closing(verdicts), capturing(private, contract.secrets):
        async with session:
            yield session


@contextmanager
def _begun(
    plan: Plan, task: str, resume: bool, into: Path | None
) -> Iterator[tuple[RunFolder, Manifest]]:
    """A new run or the interrupted one, which no other process may write to meanwhile."""
    contract, home, now = plan.contract, Home(plan.contract.root), datetime.now(UTC)
    candidate = candidate_of(contract)
    run = RunFolder(into / "run") if into else RunFolder.new(home, now)
    manifest = Manifest(
        shipworthy=__version__,
        run=run.id,
        name=contract.name,
        task=task,
        stage=plan.stage,
        started=now,
        candidate=candidate,
        contract=contract.hash,
        case_set=contract.case_set,
        checks={step.name: contract.facts[step.name].version for step in plan.steps},
        repeats=plan.rounds,
        recorded=contract.recorded,
        only=plan.only,
        shard=plan.shard,
    )
    if resume and (interrupted := _interrupted(home, manifest)):
        with interrupted.locked():
            yield interrupted, interrupted.manifest()
    else:
        with run.locked():
            run.begin(manifest, plan.roster)
            yield run, manifest


def _interrupted(home: Home, wanted: Manifest) -> RunFolder | None:
    """The latest run of this kind. With none, there is nothing to lose by starting afresh."""
    kind = ("task", "stage", "only", "shard")
    for run in stored_runs(home):
        found = run.manifest()
        if all(getattr(found, key) == getattr(wanted, key) for key in kind):
            if changed := _changed(found, wanted):
                message = f"Run {run.id} cannot be resumed: {changed} changed since it began."
                raise InputError(f"{message} Start afresh, without --resume.")
            return run
    return None


def _changed(then: Manifest, now: Manifest) -> str:
    parts = {
        "the target": (then.candidate.target, now.candidate.target),
        "a watched file": (then.candidate.files, now.candidate.files),
        "`versions`": (then.candidate.versions, now.candidate.versions),
        "the contract": (then.contract, now.contract),
        "the cases": (then.case_set, now.case_set),
        "a check": (then.checks, now.checks),
        "the repeats": (then.repeats, now.repeats),
    }
    changed = " and ".join(part for part, (before, after) in parts.items() if before != after)
    return changed or "an imported file" * imports_differ(then.candidate, now.candidate)
