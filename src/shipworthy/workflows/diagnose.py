"""`shipworthy diagnose`: is it the evaluation that is flaky, or the feature?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from shipworthy.checks.base import Check
from shipworthy.checks.measure import measure
from shipworthy.checks.subject import Subject
from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence, Sample
from shipworthy.core.reply import Reply
from shipworthy.decision.flakes import Diagnosis, Observation, diagnosis_of, scores_of
from shipworthy.runner.plan import Plan, make_plan
from shipworthy.runner.sampler import Job, Sampler
from shipworthy.runner.schedule import Progress
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.store.runs import RunFolder, stored_runs
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.targets.session import Session
from shipworthy.transcripts.cache import VerdictCache
from shipworthy.transcripts.records import read_transcripts
from shipworthy.workflows.gather import gather, session_for
from shipworthy.workflows.run import open_contract
from shipworthy.workflows.slips import Review

EARLIER_RUNS = 10


async def diagnose(
    path: str | Path,
    case: str,
    *,
    recorded: Sequence[str | Path] = (),
    repeats: int = 10,
    progress: Progress | None = None,
) -> Diagnosis:
    contract = open_contract(path, None, recorded)
    home, plan = Home(contract.root), make_plan(contract, only=[case], repeats=repeats)
    if not plan.cases:
        raise InputError(f"No gate reads case `{case}`, so there is nothing to diagnose.")
    run, evidence = await gather(plan, read_ledger(home), task="diagnose", progress=progress)
    fresh = _with_replies(run, case)
    # The failure that prompted this may be too rare to come up again.
    runs = () if isinstance(contract.target, RecordedTarget) else _earlier(home, evidence, case)
    earlier = [pair for folder in runs for pair in _with_replies(folder, case)]

    frozen, slips = [], []
    if answered := [(s, reply) for s, reply in (*earlier, *fresh) if reply]:
        _, worst = min(answered, key=lambda pair: _merit(pair[0]))
        with closing(VerdictCache(home.cache)) as verdicts:
            review = Review(verdicts)
            async with session_for(contract, run.private, cache=review) as session:
                sampler = Sampler(plan, session, checkpoint=lambda *_: None)  # it is stored already
                for repeat in range(repeats):
                    sample, _ = await sampler.sample(Job(plan.cases[0], repeat, reply=worst))
                    frozen.append(_observed(sample, worst))
                uncached = [*(_observed(*pair) for pair in fresh), *frozen]
                slips = await _dropped_slips(plan, session, review, answered, uncached)
    gates = [gate for name, gate in plan.policy.gates.items() if case in contract.selected[name]]
    critical = plan.cases[0].severity == "critical"
    return diagnosis_of(
        case,
        run.id,
        fresh=[_observed(*pair) for pair in fresh],
        earlier=[_observed(*pair) for pair in earlier],
        frozen=frozen,
        strict={
            check
            for gate in gates
            if gate.level == "hard" and gate.allows_no_failure
            for check in gate.checks
        },
        critical=critical,
        can_quarantine=not critical and not any(gate.allows_no_override for gate in gates),
        slips=slips,
    )


async def _dropped_slips(
    plan: Plan,
    session: Session,
    review: Review,
    answered: Sequence[tuple[Sample, Reply]],
    uncached: Sequence[Observation],
) -> list[str]:
    """The checks that had one. A verdict is cached for each reply and repeat."""
    case, slips = plan.cases[0], set()
    asked = {(_observed(s, reply).reply, s.repeat): reply for s, reply in answered}
    for step in (step for step in plan.steps if step.judged and case.id in step.cases):
        checks = step.check.on(case)
        for check in checks:
            fresh = defaultdict[str | None, list[float]](list)
            # Several inline checks share one mark, which says nothing of each.
            for seen, score in scores_of(step.name, uncached if len(checks) == 1 else ()):
                fresh[seen].append(score)
            for (seen, repeat), reply in asked.items():
                subject = Subject(case, reply, session, repeat)
                if await review.drops(partial(_score, check, subject), fresh[seen]):
                    slips.add(step.name)
    return sorted(slips)


async def _score(check: Check, subject: Subject) -> float | None:
    return (await measure(check, subject)).value


def _earlier(home: Home, evidence: Evidence, case: str) -> Iterator[RunFolder]:
    """Recent runs that put this same case to this same candidate, under the same checks."""
    now = evidence.manifest
    gated = ((run, then) for run in stored_runs(home) if (then := run.manifest()).task == "run")
    for run, then in islice(gated, EARLIER_RUNS):
        if (
            then.candidate.fingerprint == now.candidate.fingerprint
            and all(now.checks.get(name, v) == v for name, v in then.checks.items())
            and run.roster().hashes.get(case) == evidence.roster.hashes[case]
        ):
            yield run


def _with_replies(run: RunFolder, case: str) -> list[tuple[Sample, Reply | None]]:
    replies = {each.repeat: each.reply for each in read_transcripts(run.private, case)}
    return [(s, replies.get(s.repeat) if s.state == "replied" else None) for s in run.samples(case)]


def _merit(sample: Sample) -> tuple[bool, float]:
    """Lowest for the worst reply among those that reach every judge."""
    marks = sample.marks.values()
    return any(m.reason == "skipped" for m in marks), sum(m.value or 0 for m in marks)


def _observed(sample: Sample, reply: Reply | None) -> Observation:
    if reply is None:
        return Observation(sample, None)
    calls = [(c.name, c.arguments, c.result, c.ok, c.turn) for c in reply.tool_calls or ()]
    seen = (reply.output, reply.messages, calls, reply.retrieved, reply.state, reply.scores)
    return Observation(sample, digest(seen))
