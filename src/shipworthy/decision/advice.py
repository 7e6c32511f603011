"""What a reader should do next about a finding."""

import shlex

from msgspec.structs import replace

from shipworthy.core.evidence import Manifest
from shipworthy.core.finding import Finding
from shipworthy.core.policy import Policy

_RECORD_BASELINE = "shipworthy baseline update --by NAME --reason TEXT"
_FOR_UNSCORED = {
    "needs_threshold": "Give the check a `threshold`: this gate counts failures.",
    "too_few_samples": "Record as many samples of each case as the gate's `repeats` or `k`.",
    "unknown_price": "Add the model to `prices` in the contract.",
    "not_observed": "Have the target report it, for example in a `shipworthy.Reply`.",
    "no_tool_calls": "Have the target report `tool_calls` or `messages`; [] means none.",
    "no_retrieved": "Have the target report `retrieved`, or give cases `context.retrieved_docs`.",
    "no_state": "Have the target or an `observe` hook report `state`.",
}


def advised(finding: Finding, policy: Policy, manifest: Manifest) -> Finding:
    if finding.status == "pass":
        return finding
    lacks_evidence = finding.status in ("unscored", "error")
    cases = finding.unscored_cases if lacks_evidence else finding.failed_cases
    command = None
    if cases and finding.status not in ("no_baseline", "incomparable"):
        recorded = [word for path in manifest.recorded for word in ("--recorded", path)]
        stage = ["--stage", manifest.stage] if manifest.stage else []
        words = [*policy.locator, *stage, *recorded, "--case", cases[0]]
        command = shlex.join(["shipworthy", "run", *words])
    return replace(finding, next_step=finding.next_step or _step(finding), reproduce=command)


def _step(finding: Finding) -> str | None:
    match finding.status:
        case "unscored":
            reason = next(iter(finding.unscored_reasons), "")
            return _FOR_UNSCORED.get(reason, "Restore what is missing, then run again.")
        case "untrusted":
            return "Calibrate it: shipworthy calibrate judge CHECK --labels FILE"
        case "no_baseline":
            return f"On a build that you trust: {_RECORD_BASELINE}"
        case "incomparable":
            return f"Record a baseline for the new yardstick: {_RECORD_BASELINE}"
        case "inconclusive":
            return "Raise `repeats`, or accept it: shipworthy approve --by NAME --reason TEXT"
    return None
