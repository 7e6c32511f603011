"""`shipworthy history`: what shipped, what was overridden, and how the gate has behaved."""

from shipworthy.contract.contract import Contract
from shipworthy.core.summary import Summary
from shipworthy.workflows.memory import recall_summaries


def summaries(contract: Contract, limit: int | None = None) -> list[Summary]:
    """The latest decided runs, oldest first. Runs of chosen cases are not among them."""
    return recall_summaries(contract, limit)[0]
