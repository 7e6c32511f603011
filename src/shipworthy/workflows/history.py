"""`shipworthy history`: what shipped, what was overridden, and how the gate has behaved."""

from datetime import UTC, datetime
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import load_contract
from shipworthy.core.summary import Summary
from shipworthy.decision.history import History, history_of
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.workflows.memory import recall_summaries


def summaries(contract: Contract, limit: int | None = None) -> list[Summary]:
    """The latest decided runs, oldest first. Runs of chosen cases are not among them."""
    return list({summary.run: summary for summary in recall_summaries(contract, limit)[0]}.values())


def history(path: str | Path, stage: str | None, limit: int) -> History:
    contract = load_contract(path, stage=stage, needs_target=False)
    (runs, gap), ledger = recall_summaries(contract, limit), read_ledger(Home(contract.root))
    found = history_of(contract.name, contract.gates, runs, ledger, stage, datetime.now(UTC))
    found.notes = [*filter(None, [gap]), *ledger.problems]
    if len({summary.run for summary in runs}) == limit:
        found.notes.append(f"Only the latest {limit:,} runs are counted; --limit takes more.")
    return found
