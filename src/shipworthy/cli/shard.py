"""`run --shard`: gathers a part of the evidence, and gives no verdict."""

from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

import typer

from shipworthy.cli import console
from shipworthy.core.encoding import to_json
from shipworthy.core.errors import EXIT_NO_EVIDENCE, InputError
from shipworthy.core.figures import counted
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.shard import gather_shard, parse_shard


def run_shard(
    contract: Path,
    stage: str | None,
    recorded: list[str],
    shard: str,
    resume: bool,
    shadow: bool,
    format: str,
    refused: Mapping[str, object],
    base: str | None = None,
) -> NoReturn:
    for option in (option for option, given in refused.items() if given):
        raise InputError(f"{option} does not go with --shard: only `decide` gives the verdict.")
    index, total = parse_shard(shard)
    console.seal()
    with console.progress() as progress:
        evidence = run_to_end(
            gather_shard(contract, stage, recorded, (index, total), resume, progress, base)
        )
    manifest, samples = evidence.manifest, len(evidence.samples)
    missing = sum(sample.state == "missing" for sample in evidence.samples)
    if format == "json":
        facts = {"format": 1, "run": manifest.run, "stage": stage, "verdict": None}
        counts = {"shard": [index, total], "samples": samples, "missing": missing}
        console.out(to_json(facts | counts).decode() + "\n")
    else:
        screen = console.screen()
        screen.prose(f"Shipworthy: shard {index}/{total} is stored as run {manifest.run}.")
        screen.prose(f"{counted(samples, 'sample')}, {missing:,} missing.")
        for line in manifest.ending.advice if manifest.ending else ():
            screen.prose(line)
        screen.prose(f"This is no verdict. Give all {total} shards to `shipworthy decide`.")
        console.out(screen)
    raise typer.Exit(EXIT_NO_EVIDENCE if samples and missing == samples and not shadow else 0)
