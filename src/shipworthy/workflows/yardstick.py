"""What a ledger record was measured with, and how the contract has moved on from that."""

from shipworthy.contract.contract import Contract
from shipworthy.core.baseline import Baseline, NoiseCalibration
from shipworthy.core.encoding import digest


def judge_versions(contract: Contract) -> dict[str, str]:
    """For each judged check, a hash of its judge and prompt alone."""
    return {
        name: digest(sorted({digest(check.identity()) for check in bound.instances}))[:12]
        for name, bound in contract.checks.items()
        if bound.first.layer == "judged"
    }


def yardstick_changes(record: Baseline | NoiseCalibration, contract: Contract) -> str | None:
    changes = ["the cases changed"] if record.case_set != contract.case_set else []
    judges = judge_versions(contract)
    versions = {name: facts.version for name, facts in contract.facts.items()}
    in_use = set[str]()
    if isinstance(record, Baseline):
        in_use = {then for name in versions for then in record.names_of(name, versions)}
    for name, version in record.checks.items():
        if name in in_use:
            continue
        if name not in contract.facts:
            changes.append(f"check `{name}` was removed")
        elif contract.facts[name].version != version:
            rejudged = record.judges.get(name) != judges.get(name)
            changes.append(f"{'the judge or prompt of ' * rejudged}check `{name}` changed")
    return " and ".join(changes) or None
