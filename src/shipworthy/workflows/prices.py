"""Prices both sides of a cost comparison from one table."""

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.core.baseline import Baseline
from shipworthy.core.ledger import Ledger
from shipworthy.llm.prices import Prices


def repriced(ledger: Ledger, contract: Contract) -> Ledger:
    """The ledger with its baseline's tokens at today's prices: a price cut is no improvement."""
    gates = contract.gates.values()
    if not any(gate.metric == "cost_usd" and gate.needs_baseline for gate in gates):
        return ledger
    prices = Prices(contract.spec.prices)
    current = {baseline.id: _repriced(baseline, prices) for baseline in ledger.baselines}
    return replace(ledger, events=[current.get(event.id, event) for event in ledger.events])


def _repriced(baseline: Baseline, prices: Prices) -> Baseline:
    if not baseline.usage:
        return baseline
    recorded = baseline.metrics.get("cost_usd") or [None] * len(baseline.usage)
    costs = [
        cost if usage is None or (today := prices.cost(usage)) is None else today
        for cost, usage in zip(recorded, baseline.usage, strict=True)
    ]
    if all(cost is None for cost in costs):
        return baseline
    return replace(baseline, metrics={**baseline.metrics, "cost_usd": costs})
