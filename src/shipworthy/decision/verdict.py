"""Contract, evidence, ledger, earlier attempts and the time go in; the verdict comes out."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from shipworthy.core.attempt import Attempt, Memory
from shipworthy.core.evidence import Evidence
from shipworthy.core.figures import counted
from shipworthy.core.finding import Decision, Finding, Status
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Policy
from shipworthy.decision.advice import advised
from shipworthy.decision.attempts import remembering
from shipworthy.decision.broken import broken_findings
from shipworthy.decision.findings import finding_of, with_concerns
from shipworthy.decision.outcomes import exit_code, outcomes, worst
from shipworthy.decision.rows import Board


def decide(
    policy: Policy, evidence: Evidence, ledger: Ledger, memory: Memory, now: datetime
) -> Decision:
    board, manifest = Board(policy, evidence, ledger, now), evidence.manifest
    findings = [*map(finding_of, board.rows), *broken_findings(board)]
    findings += [
        _own_finding(name, "fail", f"Nobody in `{gate.approval}` has approved this candidate.")
        for name, gate in policy.gates.items()
        if gate.approval
    ]
    if errors := _why_it_did_not_run(board):
        findings = [with_concerns(finding, ["error"]) for finding in findings]
        findings = findings or [_own_finding("suite", "error")]
    if ledger.problems:
        findings.append(_own_finding("ledger", "fail", *ledger.problems))
    if memory.gap and policy.sticky:
        findings.append(_own_finding("earlier-attempt", "inconclusive", memory.gap))
    earlier = [attempt for attempt in memory.attempts if attempt.started <= manifest.started]
    findings = [remembering(finding, earlier, board) for finding in findings]
    findings = [advised(finding, policy, manifest) for finding in findings]
    findings = [
        replace(finding, outcome=worst(outcomes(finding, policy.gates.get(finding.name)).values()))
        for finding in findings
    ]
    return Decision(
        run=manifest.run,
        stage=manifest.stage,
        verdict=worst(finding.outcome for finding in findings),
        exit_code=exit_code(findings, policy.gates),
        gates=findings,
        notes=[*errors, *_notes(board, findings, earlier)],
        cases=len(board.grid.by_case),
        samples=len(evidence.samples),
        missing=sum(sample.state == "missing" for sample in evidence.samples),
        decided=now,
        contract=policy.contract,
        manifest=manifest,
    )


def _own_finding(name: str, status: Status, *notes: str) -> Finding:
    finding = Finding(name=name, tier="hard", status="pass", outcome="pass", notes=list(notes))
    return with_concerns(finding, [status])


def _why_it_did_not_run(board: Board) -> list[str]:
    evidence, roster = board.evidence, board.roster
    if evidence.problems:
        return evidence.problems
    if lost := len(roster.hashes) - len(roster.unplanned) - len(board.grid.by_case):
        return [f"The stored run is incomplete: it lacks {counted(lost, 'case')}."]
    if all(sample.state == "missing" for sample in evidence.samples):
        return ["The suite did not run: no sample got a reply."]
    if not board.rows and not any(gate.approval for gate in board.policy.gates.values()):
        return ["The suite did not run: no gate reads any of these cases."]
    return []


def _notes(board: Board, findings: list[Finding], earlier: Sequence[Attempt]) -> list[str]:
    manifest = board.evidence.manifest
    notes = list(manifest.ending.advice) if manifest.ending else []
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
