"""`shipworthy diagnose`: is it the evaluation that is flaky, or the feature?"""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError
from shipworthy.core.evidence import Evidence, Sample
from shipworthy.core.reply import Reply
from shipworthy.decision.flakes import Diagnosis, Observation, diagnosis_of
from shipworthy.runner.plan import make_plan
from shipworthy.runner.sampler import Job, Sampler
from shipworthy.runner.schedule import Progress
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.store.runs import RunFolder, stored_runs
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.transcripts.records import read_transcripts
from shipworthy.workflows.gather import gather, session_for
from shipworthy.workflows.run import open_contract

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

    frozen = []
    if answered := [(s, reply) for s, reply in (*earlier, *fresh) if reply]:
        _, worst = min(answered, key=lambda pair: _merit(pair[0]))
        async with session_for(contract, run.private, cache=False) as session:
            sampler = Sampler(plan, session, checkpoint=lambda *_: None)  # it is stored already
            for repeat in range(repeats):
                sample, _ = await sampler.sample(Job(plan.cases[0], repeat, reply=worst))
                frozen.append(_observed(sample, worst))
    return diagnosis_of(
        case,
        run.id,
        fresh=[_observed(*pair) for pair in fresh],
        earlier=[_observed(*pair) for pair in earlier],
        frozen=frozen,
        strict={
            check
            for name, gate in plan.policy.gates.items()
            if gate.level == "hard" and gate.allows_no_failure and case in contract.selected[name]
            for check in gate.checks
        },
        critical=plan.cases[0].severity == "critical",
    )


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
