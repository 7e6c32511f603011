"""`run --shard`: gathers a part of the evidence, and gives no verdict."""

from typing import NoReturn

import typer
from msgspec import Struct

from shipworthy.cli import console
from shipworthy.core.errors import EXIT_NO_EVIDENCE
from shipworthy.core.evidence import Evidence, Sample
from shipworthy.core.figures import counted
from shipworthy.report.screen import Screen


class Part(Struct, kw_only=True):
    format: int = 1
    run: str
    stage: str | None
    verdict: None = None
    shard: tuple[int, int]
    samples: int
    missing: int


def finish_shard(evidence: Evidence, shard: tuple[int, int], format: str, shadow: bool) -> NoReturn:
    manifest, samples = evidence.manifest, len(evidence.samples)
    missing = sum(sample.state == "missing" for sample in evidence.samples)

    def render(part: Part, screen: Screen) -> None:
        index, total = part.shard
        screen.prose(f"Shipworthy: shard {index}/{total} is stored as run {part.run}.")
        screen.prose(f"{counted(samples, 'sample')}, {missing:,} missing.")
        for line in manifest.ending.advice if manifest.ending else ():
            screen.prose(line)
        screen.prose(f"This is no verdict. Give all {total} shards to `shipworthy decide`.")

    part = Part(
        run=manifest.run, stage=manifest.stage, shard=shard, samples=samples, missing=missing
    )
    console.present(part, render, format)
    found_nothing = samples and not any(map(_is_evidence, evidence.samples))
    raise typer.Exit(EXIT_NO_EVIDENCE if found_nothing and not shadow else 0)


def _is_evidence(sample: Sample) -> bool:
    """A sample that no check reads is there for its metrics."""
    if not sample.marks:
        return sample.state == "replied"
    return any(mark.value is not None for mark in sample.marks.values())
