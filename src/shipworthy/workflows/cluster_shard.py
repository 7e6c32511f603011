"""The process in which a Dask worker gathers one shard. Its argument is a scratch folder."""

import os
import pickle
import sys
import threading
import time
from pathlib import Path

from msgspec.structs import replace

from shipworthy.contract.load import load_contract
from shipworthy.core.errors import InputError
from shipworthy.core.options import Duration
from shipworthy.runner.plan import make_plan
from shipworthy.transcripts.output import FILE
from shipworthy.transcripts.records import read_transcripts
from shipworthy.workflows.cluster import Delivery, Order
from shipworthy.workflows.gather import gather
from shipworthy.workflows.loop import run_to_end


def deliver(order: Order, folder: Path) -> Delivery:
    wanted, limits = order.manifest, order.limits
    contract = load_contract(order.contract, stage=wanted.stage, recorded=wanted.recorded)
    os.chdir(contract.root)
    if order.deadline:
        limits = replace(limits, time=Duration(order.deadline - time.time()))
    contract.spec = replace(contract.spec, limits=limits)
    plan = make_plan(
        contract, wanted.stage, only=wanted.only, shard=order.shard, settled=order.settled
    )
    run, evidence = run_to_end(gather(plan, order.ledger, into=folder))
    transcripts = {(each.case.id, each.repeat): each for each in read_transcripts(run.private)}
    samples = [(sample, transcripts[sample.case, sample.repeat]) for sample in evidence.samples]
    return Delivery(evidence.manifest, samples, (run.private / FILE).read_bytes())


def _exit_with_worker() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_worker, daemon=True).start()
    scratch = Path(sys.argv[1])
    result: Delivery | str
    try:
        result = deliver(pickle.loads((scratch / "order").read_bytes()), scratch)
    except InputError as error:
        result = f"A Dask worker cannot load the contract: {error.problems[0]}"
    (scratch / "delivery").write_bytes(pickle.dumps(result))
    os._exit(0)  # past any thread that the application left
