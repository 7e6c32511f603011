"""`shipworthy run --shard`: one part of a run, for a CI matrix."""

import re
from collections.abc import Sequence
from pathlib import Path

from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence
from shipworthy.runner.schedule import Progress
from shipworthy.workflows.gather import gather
from shipworthy.workflows.run import open_contract, planned


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not `{text}`.")
    return int(match[1]), int(match[2])


async def gather_shard(
    path: Path,
    stage: str | None,
    recorded: Sequence[str],
    shard: tuple[int, int],
    resume: bool,
    progress: Progress | None,
    base: str | None = None,
) -> Evidence:
    plan, _, ledger = planned(open_contract(path, stage, recorded), stage, base, shard=shard)
    _, evidence = await gather(plan, ledger, resume=resume, progress=progress)
    return evidence
