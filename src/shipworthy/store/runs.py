"""A run's content-free files: manifest, cases, scores and decision."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from shipworthy.core.encoding import to_json
from shipworthy.core.errors import InputError, Problem, did_you_mean
from shipworthy.core.evidence import Ending, Evidence, Manifest, Roster, Sample
from shipworthy.core.finding import Decision
from shipworthy.core.score import Mark
from shipworthy.core.spend import Spend
from shipworthy.formats.lines import appending, whole_lines
from shipworthy.store.home import Home, locked, read_record, write_record

_MOST_SHARED = 1000


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.name
        self.private = path / "private"
        """For `transcripts` alone. Nothing in it is ever uploaded."""

    @classmethod
    def new(cls, home: Home, now: datetime) -> "RunFolder":
        """Ids sort by time, down to the millisecond."""
        name = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03d}{os.urandom(2).hex()}"
        return cls(home.create().runs / name)

    def locked(self) -> AbstractContextManager[None]:
        refusal = f"Run {self.id} is still going in another process. Wait for it, or stop it."
        return locked(self.path / ".lock", refusal)

    def manifest(self) -> Manifest:
        return read_record(self.path / "manifest.json", Manifest)

    def roster(self) -> Roster:
        return read_record(self.path / "cases.json", Roster)

    def decision(self) -> Decision | None:
        path = self.path / "decision.json"
        return read_record(path, Decision) if path.is_file() else None

    def begin(self, manifest: Manifest, roster: Roster) -> None:
        write_record(self.path / "cases.json", roster)
        self.save_manifest(manifest)

    def save_manifest(self, manifest: Manifest) -> None:
        write_record(self.path / "manifest.json", manifest)

    def save_decision(self, decision: Decision) -> None:
        write_record(self.path / "decision.json", decision)

    def appending_scores(self) -> AbstractContextManager[BinaryIO]:
        return appending(self.path / "scores.jsonl")

    def samples(self, case: str | None = None) -> list[Sample]:
        """Each sample once: a resumed run's later line replaces the earlier."""
        path, found = self.path / "scores.jsonl", {}
        decode = msgspec.json.Decoder(Sample).decode
        shared: dict[object, dict[str, Mark]] = {}
        start = b"" if case is None else b'{"case":%s,' % to_json(case)
        for number, line in whole_lines(path, start):
            try:
                sample = decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError):
                raise InputError(Problem("is damaged. Run again", str(path), number)) from None
            # Most samples have the same marks as some other; sharing keeps a large run small.
            marks = tuple(sample.marks.items())
            if len(shared) < _MOST_SHARED or marks in shared:
                sample.marks = shared.setdefault(marks, sample.marks)
            found[sample.case, sample.repeat] = sample
        return list(found.values())


def stored_runs(home: Home) -> Iterator[RunFolder]:
    """Newest first."""
    for name in sorted(os.listdir(home.runs), reverse=True) if home.runs.is_dir() else ():
        if (home.runs / name / "manifest.json").is_file():
            yield RunFolder(home.runs / name)


def find_run(home: Home, name: str | None, *, any_task: bool = False) -> RunFolder:
    """A run by its folder, its id or either end of its id.

    By default the latest that `shipworthy run` made: a baseline's or a diagnosis is no candidate's.
    """
    if name and (Path(name) / "manifest.json").is_file():
        return RunFolder(Path(name).resolve())
    if name is None:
        fitting = (run for run in stored_runs(home) if any_task or run.manifest().task == "run")
        if latest := next(fitting, None):
            return latest
        raise InputError(f"There is no run in {home.runs} yet. Start one with `shipworthy run`.")
    runs = list(stored_runs(home))
    found = [run for run in runs if run.id.startswith(name) or run.id.endswith(name)]
    if len(found) == 1:
        return found[0]
    hint = did_you_mean(name, [run.id for run in (found or runs)[:5]])
    raise InputError(f"{'Several runs match' if found else 'There is no run'} `{name}`. {hint}")


def read_evidence(runs: Sequence[RunFolder]) -> Evidence:
    """One run, or the shards of one as a whole. What does not add up becomes its `problems`."""
    manifests = [run.manifest() for run in runs]
    first, roster, problems = manifests[0], runs[0].roster(), []
    total = first.shard[1] if first.shard else 1
    shards: dict[int, RunFolder] = {}
    for run, manifest in zip(runs, manifests, strict=True):
        index, of = manifest.shard or (1, 1)
        if not manifest.is_part_of(first) or of != total:
            problems.append(f"Run {manifest.run} is not a shard of the same run as {first.run}.")
        elif run is not runs[0] and run.roster() != roster:
            fix = "Give every shard the same --base."
            problems.append(f"Runs {first.run} and {manifest.run} planned other cases. {fix}")
        elif index in shards:
            problems.append(
                f"Shard {index}/{total} is given twice."
                if first.shard
                else f"Runs {first.run} and {manifest.run} are not shards. Decide one."
            )
        else:
            shards[index] = run
            if manifest.ending is None:
                problems.append(f"Run {manifest.run} did not finish. Continue it with --resume.")
    if absent := [f"{index}/{total}" for index in range(1, total + 1) if index not in shards]:
        problems.append(f"Shards are missing: {', '.join(absent)}. Give `decide` all of them.")
    ordered = [shards[index] for index in sorted(shards)]
    kept = [manifests[runs.index(run)] for run in ordered]
    samples: list[Sample] = []
    for run, manifest in zip(ordered, kept, strict=True):
        samples += (stored := run.samples())
        if manifest.ending and len(stored) < manifest.ending.samples:
            problems.append(f"The scores of run {manifest.run} were cut short. Run again.")
    return Evidence(_merged(kept), roster, samples, problems)


def _merged(shards: list[Manifest]) -> Manifest:
    endings = [shard.ending for shard in shards if shard.ending]
    if len(shards) == 1 or not endings:
        return shards[0]
    return replace(
        shards[0],
        shard=None,
        shards=[shard.run for shard in shards],
        started=max(shard.started for shard in shards),
        ending=joined(endings),
    )


def joined(endings: Sequence[Ending]) -> Ending:
    """The ending of a run that was done in parts."""
    return Ending(
        at=max(ending.at for ending in endings),
        seconds=sum(ending.seconds for ending in endings),
        models=sorted({model for ending in endings for model in ending.models}),
        application=sum((ending.application for ending in endings), Spend()),
        evaluation=sum((ending.evaluation for ending in endings), Spend()),
        advice=list(dict.fromkeys(line for ending in endings for line in ending.advice)),
        samples=sum(ending.samples for ending in endings),
    )
