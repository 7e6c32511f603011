"""The Python API. Bad input raises `InputError`; anything else is in the `Decision`."""

from collections.abc import Sequence
from pathlib import Path

from shipworthy.core.finding import Decision
from shipworthy.workflows import decide as deciding
from shipworthy.workflows import run as running
from shipworthy.workflows.loop import run_to_end

Files = str | Path | Sequence[str | Path]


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
    return await running.run(
        path,
        stage=stage,
        recorded=[recorded] if isinstance(recorded, str | Path) else recorded,
        cases=[cases] if isinstance(cases, str) else cases,
        base=base,
        resume=resume,
    )


def decide(
    path: str | Path = "shipworthy.yaml", runs: str | Sequence[str] = (), *, base: str | None = None
) -> Decision:
    """Decide again from stored runs, by default the latest. It makes no call."""
    return deciding.decide(path, [runs] if isinstance(runs, str) else runs, base=base)
