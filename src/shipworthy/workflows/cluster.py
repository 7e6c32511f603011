"""`shipworthy run --dask`: a run's shards as tasks on a Dask cluster, merged into one run."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Ending, Manifest, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.spend import Limits
from shipworthy.runner.journal import Journal
from shipworthy.runner.plan import Plan
from shipworthy.runner.schedule import Progress
from shipworthy.transcripts.output import FILE
from shipworthy.transcripts.records import Transcript

SHARDS_A_SLOT = 2
"""More than one, so that a lost worker costs little and a slow one holds up little."""
CONNECT_SECONDS = 15


class Order(NamedTuple):
    contract: Path
    manifest: Manifest
    shard: tuple[int, int]
    settled: frozenset[str] | None
    ledger: Ledger
    limits: Limits
    deadline: float | None


class Delivery(NamedTuple):
    manifest: Manifest
    samples: list[tuple[Sample, Transcript]]
    printed: bytes


async def distribute(
    address: str,
    plan: Plan,
    manifest: Manifest,
    ledger: Ledger,
    journal: Journal,
    private: Path,
    progress: Progress | None,
) -> tuple[list[Ending], list[str]]:
    """The endings of the shards that were delivered, and why the others were not."""
    if getattr(plan.contract.target, "start", None):
        raise InputError("--dask cannot share a target's `start`. Start the server yourself.")
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('--dask needs Dask: pip install "dask[distributed]"') from None
    endings: list[Ending] = []
    problems: dict[str, None] = {}
    try:
        client = await Client(address, asynchronous=True, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
        await client.wait_for_workers(1, timeout=plan.contract.spec.timeout)
    except (OSError, ValueError):
        return [], ["No Dask scheduler with a worker answered at the address given to --dask."]
    async with client:
        total = min(len(plan.cases), SHARDS_A_SLOT * sum((await client.nthreads()).values()))
        orders = [_order(plan, manifest, ledger, (i, total)) for i in range(1, total + 1)]
        # A task whose worker dies runs again elsewhere; only one copy is ever delivered.
        tasks = [client.submit(carry_out, pickle.dumps(order), pure=False) for order in orders]
        async for task in as_completed(tasks, loop=client.loop):  # type: ignore[no-untyped-call]
            found = await _delivery(task, manifest)
            if isinstance(found, str):
                problems[found] = None
                continue
            for sample, transcript in found.samples:
                journal.add(sample, transcript)
            with (private / FILE).open("ab") as log:
                log.write(found.printed)
            endings += filter(None, [found.manifest.ending])
            if progress:
                progress(len(endings), total)
    return endings, list(problems)


def carry_out(order: bytes) -> bytes:
    """Runs on a worker, in a new process: one that lives on may hold an older build's modules."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "order").write_bytes(order)
        argv = [sys.executable, "-m", "shipworthy.workflows.cluster_shard", folder]
        # The child watches its stdin, which closes if this worker is killed.
        quiet = subprocess.DEVNULL
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as child:
            child.wait()
        return Path(folder, "delivery").read_bytes()


def _order(plan: Plan, manifest: Manifest, ledger: Ledger, shard: tuple[int, int]) -> Order:
    limits, (index, total) = plan.contract.spec.limits or Limits(), shard
    share = replace(
        limits,
        usd=limits.usd and limits.usd / total,
        calls=limits.calls and len(range(index - 1, limits.calls, total)),
    )
    deadline = limits.time and time.time() + limits.time
    path = Path(os.path.abspath(plan.contract.path))
    return Order(path, manifest, shard, plan.settled, ledger, share, deadline)


async def _delivery(task: Any, manifest: Manifest) -> Delivery | str:
    try:
        found: Delivery | str = pickle.loads(await task)
    except Exception as error:
        return f"A Dask task failed ({type(error).__name__}). Every worker needs Shipworthy."
    if isinstance(found, Delivery) and not found.manifest.is_part_of(manifest):
        return "A Dask worker has another checkout or environment than this one."
    return found
