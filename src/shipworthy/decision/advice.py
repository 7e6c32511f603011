"""What a reader should do next about a finding."""

import shlex

from msgspec.structs import replace

from shipworthy.core.evidence import Manifest
from shipworthy.core.finding import Finding, Status
from shipworthy.core.policy import Policy
from shipworthy.decision.outcomes import outcomes
from shipworthy.decision.people import Roles, approvers

_FOR_UNSCORED = {
    "needs_threshold": "Give the check a `threshold`: this gate counts failures.",
    "too_few_samples": "Record as many samples of each case as the gate's `repeats` or `k`.",
    "unknown_price": "Add the model to `prices` in the contract.",
    "timeout": "No answer came within `timeout`.",
    "no_score": "No score has that `name`. `shipworthy show CASE` lists the recorded ones.",
    "not_observed": "Have the target report it, for example in a `shipworthy.Reply`.",
    "no_tool_calls": "Have the target report `tool_calls` or `messages`; [] means none.",
    "no_retrieved": "Have the target report `retrieved`, or give cases `context.retrieved_docs`.",
    "no_state": "Have the target or an `observe` hook report `state`.",
}


def advised(finding: Finding, policy: Policy, manifest: Manifest, roles: Roles) -> Finding:
    if not (open_concerns := [each for each in finding.concerns if each not in finding.waived]):
        return finding
    concern = open_concerns[0]
    cases = finding.unscored_cases if concern in ("unscored", "error") else finding.failed_cases
    recorded = [word for path in manifest.recorded for word in ("--recorded", path)]
    command = inspect = None
    if cases and concern not in ("no_baseline", "incomparable"):
        stage = ["--stage", manifest.stage] if manifest.stage else []
        words = [*policy.locator, *stage, *recorded, "--case", cases[0]]
        command = shlex.join(["shipworthy", "run", *words])
        inspect = shlex.join(["shipworthy", "show", cases[0], *policy.locator])
    # Nobody can sign off a run of chosen cases.
    signable = replace(finding, subject=None) if manifest.only else finding
    step = finding.next_step or _step(signable, concern, policy, roles)
    notes = finding.notes
    if concern in ("fail", "inconclusive") and (case := _cached_failure(finding, policy, manifest)):
        diagnose = shlex.join(["shipworthy", "diagnose", case, *policy.locator, *recorded])
        notes = [*notes, f"A cached verdict repeats a judge's slip. `{diagnose}` tests for one."]
    return replace(finding, notes=notes, next_step=step, reproduce=command, inspect=inspect)


def _cached_failure(finding: Finding, policy: Policy, manifest: Manifest) -> str | None:
    """A case that a judge failed, in a run that reused verdicts."""
    if not (manifest.ending and manifest.ending.evaluation.cached):
        return None
    judged = (case for case in finding.failures if case.check and policy.checks[case.check].judged)
    return next((case.id for case in judged if case.reason != "skipped"), None)


def _step(finding: Finding, concern: Status, policy: Policy, roles: Roles) -> str | None:
    sign_off = _sign_off(finding, concern, policy, roles)
    update = shlex.join(["shipworthy", "baseline", "update", *policy.locator])
    update += " --by NAME --reason TEXT"
    match concern:
        case "fail" if finding.failures and all(f.reason == "no_output" for f in finding.failures):
            return "See that the target's `fields.output` matches what the application sends."
        case "fail":
            measured = finding.rules and sign_off
            return f"Fix it, or {sign_off}" if measured else sign_off and f"To ship it, {sign_off}"
        case "unscored":
            reason = next(iter(finding.unscored_reasons), "")
            fix = _FOR_UNSCORED.get(
                reason, "`shipworthy show CASE` has the cause. Fix it, and run again."
            )
            return f"{fix} Or {sign_off}" if finding.waived and sign_off else fix
        case "untrusted":
            judged = (name for name in finding.checks if policy.checks[name].trust)
            check = shlex.quote(next(judged, "CHECK"))
            command = " ".join(["shipworthy calibrate judge", check, *policy.locator])
            waiver = "or give the judge `calibration: {required: false}`"
            return f"Calibrate it on 50 or more labels, {waiver}: {command} --labels FILE"
        case "no_baseline":
            return f"On a build that you trust: {update}"
        case "incomparable":
            return f"Record a baseline for the new yardstick: {update}"
        case "inconclusive" if all(rule.status != concern for rule in finding.rules):
            # It comes from an earlier attempt, which more samples cannot undo.
            return sign_off and f"To ship it, {sign_off}"
        case "inconclusive":
            return f"Raise `repeats`, or {sign_off}" if sign_off else "Raise `repeats`."
    return None


def _sign_off(finding: Finding, concern: Status, policy: Policy, roles: Roles) -> str | None:
    """The honest way past a concern that stops the release, if there is one."""
    gate = policy.gates.get(finding.name)
    outcome, entitled = outcomes(finding, gate)[concern], approvers(gate, roles)
    if finding.subject is None or not entitled or outcome in ("pass", "warn"):
        return None
    who = f"have {' or '.join(f'`{role}`' for role in entitled)} " if roles else ""
    signed = "--by NAME --reason TEXT"
    if (gate and gate.approval) or outcome == "review":
        return f"{who}approve it: {shlex.join(['shipworthy', 'approve', *policy.locator])} {signed}"
    words = ["shipworthy", "override", finding.name, *policy.locator]
    words += ["--missing"] * (concern == "unscored")
    return f"{who}override it: {shlex.join(words)} {signed} --expires 3d"
