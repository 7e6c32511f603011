"""Keeps decided runs, here and in the contract's `store`, and recalls them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import asdict, replace

from shipworthy.contract.contract import Contract
from shipworthy.core.attempt import FailedRow, Memory
from shipworthy.core.encoding import digest, to_json
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence, Manifest
from shipworthy.core.finding import Decision
from shipworthy.core.summary import Summary
from shipworthy.decision.attempts import attempt_of
from shipworthy.decision.summary import summary_of
from shipworthy.hosts import ci
from shipworthy.hosts.git import Repository
from shipworthy.store import kept
from shipworthy.store.attempts import Filed, by_run, filed_for, folder_of, save_attempt
from shipworthy.store.home import Home, read_record, write_record, write_whole
from shipworthy.store.remote import Store, StoreError
from shipworthy.store.runs import RunFolder, stored_runs

_APPROVED = (
    ' If it only waited for "Approve and run", give the job a GITHUB_TOKEN with `actions: read`.'
)


def recall(contract: Contract, manifest: Manifest, *, rerun: bool = True) -> Memory:
    """`rerun` is whether this CI job's own earlier attempts should have left a record."""
    home, gap = Home(contract.root).create(), None
    folder = folder_of(home, manifest)
    if store := _store(contract):
        try:
            store.fetch((f"{folder}/{name}" for name in store.names(folder)), home.path)
        except StoreError as error:
            gap = f"{error} An earlier attempt of this candidate may have failed."
    try:
        decisions = filed_for(home, manifest)
    except InputError:
        return Memory(gap=f"A record of an earlier attempt, in {folder}, cannot be read.")
    others = [attempt for attempt in by_run(decisions) if attempt.run != manifest.draw]
    return Memory(others, gap or _lost_attempt(ci.current() if rerun else None, decisions))


def keep(contract: Contract, run: RunFolder, evidence: Evidence, decision: Decision) -> None:
    """Everything is on this disk before the store is tried. Its failure becomes a note."""
    home, job, manifest = Home(contract.root), ci.current(), evidence.manifest
    run.save_decision(decision)
    filed = Filed(**asdict(attempt_of(decision)), decided=decision.decided)
    if decision.contract != manifest.contract:  # it answers another question than the run put
        filed.failed = []
    asked = [manifest]
    if manifest.only and (failed := _outright(contract, manifest, filed)):
        asked.append(replace(manifest, only=[]))
        save_attempt(home, asked[-1], replace(filed, failed=failed))
    if job:
        filed.job, filed.job_attempt = job.name, job.attempt
    save_attempt(home, manifest, filed)
    files: dict[str, bytes] = {}
    if not manifest.only and manifest.task == "run":
        path = f"{_history(contract)}/{run.id}.{decision.decided:%Y%m%d%H%M%S%f}.json"
        write_record(home.path / path, summary_of(decision))
        files[path] = (home.path / path).read_bytes()
    store = _store(contract)
    # A shard's folder lacks the other shards, and a folder named by its path may not stay.
    in_place = run.path.parent.resolve() == home.runs.resolve() and not run.manifest().shard
    if not evidence.problems and not manifest.only and (store or not in_place):
        whole = kept.files_of(evidence, decision)
        for path, data in () if in_place else whole.items():
            write_whole(home.path / path, data)
        entry = f"{kept.index_of(manifest.candidate.fingerprint)}/{decision.run}.json"
        files |= whole | {entry: to_json({"format": 1})}
    if store:
        try:
            for question in asked:
                files = _unsent(store, home, folder_of(home, question)) | files
            store.write(files)
        except StoreError as error:
            decision.notes.append(f"{error} This run is kept on this machine only.")
            run.save_decision(decision)


def runs_of(contract: Contract, fingerprint: str) -> list[RunFolder]:
    """Every kept run of a candidate, newest first, with its evidence at hand.

    Shards that were decided together are one run. A store that cannot be read is a `StoreError`,
    since it may hold a later run that failed.
    """
    home = Home(contract.root)
    here = {run.id: run for run in stored_runs(home)}
    whole = {name for name, run in here.items() if not run.manifest().shard}
    if store := _store(contract):
        for name in store.names(kept.index_of(fingerprint)):
            if (run := name.removesuffix(".json")) not in whole:
                store.fetch(kept.paths_of(run), home.create().path)
    for path in home.path.glob("kept/*/manifest.json"):
        if path.parent.name not in whole:
            here[path.parent.name] = RunFolder(path.parent)
    runs = (here[name] for name in sorted(here, reverse=True))
    return [run for run in runs if run.manifest().candidate.fingerprint == fingerprint]


def recall_summaries(contract: Contract, limit: int | None) -> tuple[list[Summary], str | None]:
    """Every decision of the latest runs, oldest first, and why some may be missing."""
    home, folder, gap = Home(contract.root), _history(contract), None
    if store := _store(contract):
        try:
            wanted = _latest(store.names(folder), limit)
            store.fetch((f"{folder}/{name}" for name in wanted), home.create().path)
        except StoreError as error:
            gap = f"{error} Only the runs known to this machine are counted."
    names = []
    with suppress(FileNotFoundError):
        names = sorted(name for name in os.listdir(home.path / folder) if name[0] != ".")
    return [read_record(home.path / folder / name, Summary) for name in _latest(names, limit)], gap


def _outright(contract: Contract, manifest: Manifest, filed: Filed) -> list[FailedRow]:
    """What a run of chosen cases says of the whole suite: a rate does not carry over."""
    gates = contract.policy(manifest.stage).gates
    return [row for row in filed.failed if row.name in gates and gates[row.name].allows_no_failure]


def _store(contract: Contract) -> Store | None:
    return Store(contract.spec.store, contract.root) if contract.spec.store else None


def _history(contract: Contract) -> str:
    """Contracts may share a store. A checkout's folder name varies, so it names none of them."""
    repository = Repository.holding(contract.root)
    path = contract.path.relative_to(repository.top if repository else contract.root)
    name = contract.spec.name or path.as_posix()
    return f"history/{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40]}-{digest(name)[:8]}"


def _latest(names: Sequence[str], limit: int | None) -> list[str]:
    runs = sorted({name.partition(".")[0] for name in names})[-(limit or 0) :]
    return [name for name in names if name >= runs[0]]


def _unsent(store: Store, home: Home, folder: str) -> dict[str, bytes]:
    """This attempt, and any that were made while the store was down."""
    sent, files = set(store.names(folder)), (home.path / folder).glob("[!.]*.json")
    return {f"{folder}/{path.name}": path.read_bytes() for path in files if path.name not in sent}


def _lost_attempt(job: ci.Job | None, decisions: list[Filed]) -> str | None:
    """A re-run must find what this same job decided before, not merely some record."""
    if job is None:
        return None
    verdicts = {filed.job_attempt: filed.verdict for filed in decisions if filed.job == job.name}
    green = False  # "re-run failed jobs" leaves a green job out, so it has no record then
    for attempt in range(1, job.attempt):
        if attempt in verdicts:
            green = verdicts[attempt] in ("pass", "warn")
        elif not green and not ci.awaited_approval(attempt):
            return (
                f"This is attempt {job.attempt} of this CI job, and there is no record of attempt "
                f"{attempt}, which may have failed. If it never reached a verdict, push a new "
                "commit. Otherwise keep run history between machines with `store`."
                + _APPROVED
                * (job.host == "github" and job.pull is not None and attempt == 1)
            )
    return None
