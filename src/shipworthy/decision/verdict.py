"""Contract, evidence, ledger, earlier attempts and the time go in; the verdict comes out."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from shipworthy.core.attempt import Attempt, Memory
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FILTERED
from shipworthy.core.evidence import Evidence, Sample
from shipworthy.core.figures import counted
from shipworthy.core.finding import Decision, Finding, Verdict
from shipworthy.core.ledger import Ledger
from shipworthy.core.options import listed
from shipworthy.core.policy import Policy
from shipworthy.core.signoff import GAP, approval_subject
from shipworthy.core.standing import Standing
from shipworthy.decision.advice import advised
from shipworthy.decision.attempts import failures_of, remembering
from shipworthy.decision.breach import breach_of
from shipworthy.decision.broken import broken_findings
from shipworthy.decision.change import Footing
from shipworthy.decision.crashes import account
from shipworthy.decision.dilution import findings_alone, undiluted, without_failures_alone
from shipworthy.decision.exceptions import Exceptions
from shipworthy.decision.findings import finding_of, rests_on_an_answer, rests_on_evidence
from shipworthy.decision.outcomes import exit_code, outcomes, own_finding, with_concerns, worst
from shipworthy.decision.rows import Board

_UNKNOWN = Standing()


def decide(
    policy: Policy,
    evidence: Evidence,
    ledger: Ledger,
    memory: Memory,
    now: datetime,
    standing: Standing = _UNKNOWN,
) -> Decision:
    manifest, fingerprint = evidence.manifest, evidence.manifest.candidate.fingerprint
    footing = Footing(policy, ledger, standing, fingerprint, now)
    board = Board(policy, evidence, footing.ledger, now)
    findings = [*map(finding_of, board.rows), *broken_findings(board)]
    if footing.cases is not None:
        alone = findings_alone(
            policy, evidence, footing.ledger, now, footing.protected, footing.cases
        )
        findings = [undiluted(finding, alone.get(finding.label)) for finding in findings]
    findings += [
        _approval_finding(name, policy, standing, fingerprint)
        for name, gate in policy.gates.items()
        if gate.approval
    ]
    if errors := _why_it_did_not_run(board):
        findings = [with_concerns(finding, ["error"]) for finding in findings]
        findings = findings or [own_finding("suite", "hard", "error")]
    earlier = [attempt for attempt in memory.attempts if attempt.started <= manifest.started]
    if footing.cases is None:
        earlier = [without_failures_alone(attempt, policy.gates) for attempt in earlier]
    findings = [remembering(finding, earlier, board) for finding in findings]
    findings = [_measured(finding, policy, earlier) for finding in findings]
    exceptions = Exceptions(footing.ledger, footing.people, footing.protected, fingerprint, now)
    findings = [exceptions.applied(f, policy.gates.get(f.name)) for f in findings]
    findings = [footing.excused(f, policy.gates.get(f.name)) for f in findings]
    if memory.gap and policy.sticky:
        gap = own_finding(GAP, "hard", "inconclusive", memory.gap)
        findings.append(exceptions.applied(replace(gap, subject=manifest.attempt), None))
    # These come after the exceptions, which must not reach them.
    if ledger.problems:
        findings.append(own_finding("ledger", "hard", "fail", *ledger.problems))
    findings += footing.findings()
    findings = [footing.awaiting_baseline(finding) for finding in findings]
    findings = [advised(finding, policy, manifest, footing.people.roles) for finding in findings]
    findings = [
        replace(finding, outcome=worst(outcomes(finding, policy.gates.get(finding.name)).values()))
        for finding in findings
    ]
    if why := _why_it_is_empty(board, worst(finding.outcome for finding in findings)):
        findings.append(replace(own_finding("suite", "hard", "unscored", why), outcome="block"))
    base = standing.base
    return Decision(
        run=manifest.run,
        stage=manifest.stage,
        verdict=worst(finding.outcome for finding in findings),
        exit_code=exit_code(findings, policy.gates),
        gates=findings,
        notes=[*errors, *_notes(board, findings, earlier), *(base.notes if base else ())],
        cases=len(board.grid.by_case),
        samples=len(evidence.samples),
        missing=sum(sample.state == "missing" for sample in evidence.samples),
        crashes=len(board.grid.crashes),
        decided=now,
        contract=policy.contract,
        base=base.commit if base else None,
        manifest=manifest,
    )


def _approval_finding(name: str, policy: Policy, standing: Standing, fingerprint: str) -> Finding:
    gate = policy.gates[name]
    finding = Finding(
        name=name,
        tier=gate.level,
        status="pass",
        outcome="pass",
        subject=approval_subject(gate.approval, standing.contents.get(name, fingerprint)),
        owner=gate.owner,
        description=gate.description,
        line=policy.lines.get(name),
    )
    files = ", ".join(listed(gate.when_changed))
    if standing.base and name in standing.base.untouched:
        return replace(finding, notes=[f"This change leaves {files} as the base has it."])
    what = f"the present content of {files}" if files else "this candidate"
    finding.notes = [f"Nobody in `{gate.approval}` has approved {what}."]
    return with_concerns(finding, ["fail"])


def _measured(finding: Finding, policy: Policy, earlier: Sequence[Attempt]) -> Finding:
    """The finding with what a sign-off would have to cover, and would be bound to."""
    gate = policy.gates.get(finding.name)
    if gate is None or gate.approval or not finding.concerns:
        return finding
    failures = [row for _, row in failures_of(finding, earlier)] if policy.sticky else []
    baseline = finding.comparison and finding.comparison.baseline
    subject = digest((replace(gate, description=None), finding.checks, baseline))
    return replace(finding, breach=breach_of(finding, gate, failures), subject=subject)


def _why_it_did_not_run(board: Board) -> list[str]:
    evidence, roster = board.evidence, board.roster
    if evidence.problems:
        return evidence.problems
    if lost := len(roster.hashes) - len(roster.unplanned) - len(board.grid.by_case):
        return [f"The stored run is incomplete: it lacks {counted(lost, 'case')}."]
    if all(_shows_nothing(sample) for sample in evidence.samples):
        return ["The suite did not run: no sample got a reply."]
    if not board.rows and not any(gate.approval for gate in board.policy.gates.values()):
        return ["The suite did not run: no gate reads any of these cases."]
    return []


def _shows_nothing(sample: Sample) -> bool:
    """A conversation that broke off may have failed a check by then."""
    return sample.state == "missing" and all(mark.value is None for mark in sample.marks.values())


def _why_it_is_empty(board: Board, verdict: Verdict) -> str | None:
    """No tier and no sign-off lets a run ship on nothing."""
    if verdict != "block" and all(s.reason == FILTERED for s in board.evidence.samples):
        return "The provider's content filter turned every prompt away, so the model saw none."
    if verdict == "block" or not board.rows or any(map(rests_on_an_answer, board.rows)):
        return None
    if not any(map(rests_on_evidence, board.rows)):
        return "Nothing was scored, so no gate has any evidence."
    return None if verdict == "review" else "The application gave no answer that a gate could read."


def _notes(board: Board, findings: list[Finding], earlier: Sequence[Attempt]) -> list[str]:
    manifest = board.evidence.manifest
    notes = []
    if ending := manifest.ending:
        notes += ending.advice
        for whose, spend in (("target", ending.application), ("judges", ending.evaluation)):
            if spend.cut:
                notes.append(
                    f"Replies of the {whose} cut at the token limit: {spend.cut:,}. "
                    "Raise `max_tokens` or its like in `params`."
                )
    if crashes := board.grid.crashes:
        notes.insert(0, f"{account(crashes, len(board.evidence.samples))}.")
    if filtered := sum(sample.reason == FILTERED for sample in board.evidence.samples):
        notes.append(
            f"The provider's content filter turned away {counted(filtered, 'prompt')} "
            f"({FILTERED}). Each is scored as a refusal."
        )
    shown = {finding.name for finding in findings}
    if manifest.only:
        notes.append("A run of chosen cases cannot authorise a release.")
    elif idle := [name for name in board.policy.gates if name not in shown]:
        notes.append(f"No case in this run applies to: {', '.join(idle)}.")
    if board.policy.contract != manifest.contract:
        notes.append("The contract was edited after this run; the edited one decided.")
    if earlier:
        last = ", ".join(f"{attempt.run} ({attempt.verdict})" for attempt in earlier[-3:])
        notes.append(f"{counted(len(earlier), 'earlier attempt')} of this candidate: {last}.")
    return notes
