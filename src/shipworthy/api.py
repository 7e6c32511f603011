"""The Python API. Bad input raises `InputError`; anything else is in the `Decision`."""

import asyncio
import threading
from collections.abc import Sequence
from pathlib import Path

from shipworthy.core.finding import Decision
from shipworthy.workflows import decide as deciding
from shipworthy.workflows import run as running
from shipworthy.workflows.loop import run_to_end

Files = str | Path | Sequence[str | Path]

_one_at_a_time = threading.Lock()
"""A run takes over the process's output and import path, so overlapping ones wait their turn."""


def run(
    path: str | Path = "shipworthy.yaml",
    stage: str | None = None,
    *,
    recorded: Files = (),
    cases: str | Sequence[str] = (),
    base: str | None = None,
    resume: bool = False,
) -> Decision:
    """Gather evidence and decide, as `shipworthy run` does."""
    return run_to_end(arun(path, stage, recorded=recorded, cases=cases, base=base, resume=resume))


async def arun(
    path: str | Path = "shipworthy.yaml",
    stage: str | None = None,
    *,
    recorded: Files = (),
    cases: str | Sequence[str] = (),
    base: str | None = None,
    resume: bool = False,
) -> Decision:
    """`run`, on the caller's event loop. Until it ends, the process's output is captured."""
    while not _one_at_a_time.acquire(blocking=False):
        await asyncio.sleep(0.05)
    try:
        return await running.run(
            path,
            stage=stage,
            recorded=[recorded] if isinstance(recorded, str | Path) else recorded,
            cases=[cases] if isinstance(cases, str) else cases,
            base=base,
            resume=resume,
        )
    finally:
        _one_at_a_time.release()


def decide(
    path: str | Path = "shipworthy.yaml", runs: str | Sequence[str] = (), *, base: str | None = None
) -> Decision:
    """Decide again from stored runs, by default the latest. It makes no call."""
    return deciding.decide(path, [runs] if isinstance(runs, str) else runs, base=base)
