"""`shipworthy history`: what shipped, what was overridden, and how the gate has behaved."""

from datetime import UTC, datetime
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import load_contract
from shipworthy.core.figures import counted
from shipworthy.core.summary import Summary
from shipworthy.decision.history import History, history_of
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.workflows.currency import has_live_target
from shipworthy.workflows.memory import recall_summaries


def summaries(contract: Contract, limit: int | None = None) -> list[Summary]:
    """The latest decided runs, oldest first. Runs of chosen cases are not among them."""
    return list({summary.run: summary for summary in recall_summaries(contract, limit)[0]}.values())


def history(path: str | Path, stage: str | None, limit: int) -> History:
    contract = load_contract(path, stage=stage, needs_target=False)
    (runs, gap), ledger = recall_summaries(contract, limit), read_ledger(Home(contract.root))
    replays = {
        run.run: run for run in runs if run.recorded and has_live_target(contract, run.stage)
    }
    real = [run for run in runs if run.run not in replays]
    found = history_of(contract.name, contract.gates, real, ledger, stage, datetime.now(UTC))
    found.notes = [*filter(None, [gap]), *ledger.problems]
    if count := sum(stage in (None, run.stage) for run in replays.values()):
        found.notes.append(
            f"Left out: {counted(count, 'run')} in which --recorded stood in for the application."
        )
    if len({summary.run for summary in runs}) == limit:
        found.notes.append(f"Only the latest {limit:,} runs are counted; --limit takes more.")
    return found
