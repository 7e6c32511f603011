"""`shipworthy run`: gather evidence, then decide."""

import os
from collections.abc import Sequence
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.errors import InputError
from shipworthy.core.finding import Decision
from shipworthy.core.ledger import Ledger
from shipworthy.runner.plan import Plan, make_plan
from shipworthy.runner.schedule import Progress
from shipworthy.workflows.decide import conclude
from shipworthy.workflows.gather import gather
from shipworthy.workflows.standing import Records, ledger_in_force, records_of


async def run(
    path: str | Path,
    *,
    stage: str | None = None,
    recorded: Sequence[str | Path] = (),
    cases: Sequence[str] = (),
    base: str | None = None,
    resume: bool = False,
    shadow: bool = False,
    dask: str | None = None,
    progress: Progress | None = None,
) -> Decision:
    contract = open_contract(path, stage, recorded)
    plan, records, ledger = planned(contract, stage, base, only=cases)
    folder, evidence = await gather(plan, ledger, resume=resume, dask=dask, progress=progress)
    return conclude(contract, folder, evidence, records, shadow=shadow)


def planned(
    contract: Contract,
    stage: str | None,
    base: str | None,
    *,
    only: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
) -> tuple[Plan, Records, Ledger]:
    """A run's plan, its records, and the ledger that its sampling follows."""
    records = records_of(contract, stage, base)
    plan = make_plan(contract, stage, only=only, shard=shard, settled=records.settled)
    return plan, records, ledger_in_force(contract, plan.policy, records)


def open_contract(
    path: str | Path, stage: str | None = None, recorded: Sequence[str | Path] = ()
) -> Contract:
    """Load a contract. `--recorded` files start at the working folder, like any argument."""
    root = contract_file(path).parent
    files = []
    for file in recorded:
        is_pattern = bool(set(str(file)) & set("*?["))
        if is_pattern or os.path.isfile(file):
            files.append(Path(os.path.relpath(file, root)).as_posix())
        elif (root / file).is_file():
            files.append(str(file))
        else:
            raise InputError(f"--recorded: there is no file `{file}`.")
    return load_contract(path, stage=stage, recorded=files)
