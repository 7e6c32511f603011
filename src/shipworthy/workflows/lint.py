"""`shipworthy lint`: everything that a run would refuse, without the run."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.runner.plan import make_plan
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.workflows.candidate import candidate_of
from shipworthy.workflows.run import open_contract


def validated(path: Path, recorded: Sequence[str] = ()) -> Contract:
    """Stages with `traffic` are left out: their rows are exported just before they run."""
    contract = open_contract(path, None, recorded)
    candidate_of(contract)
    for name, stage in contract.spec.stages.items():
        if stage.traffic is None:
            make_plan(contract, name)
    if isinstance(contract.target, RecordedTarget):
        deque(contract.target.replies(contract.cases.by_id), maxlen=0)
    return contract
