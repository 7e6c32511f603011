"""Decides which samples to take next, and takes them with bounded concurrency."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from shipworthy.core.case import Case
from shipworthy.core.errors import Unavailable
from shipworthy.core.evidence import Evidence, Manifest, Purpose, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.reply import Reply
from shipworthy.decision.rows import Board
from shipworthy.decision.sampling import is_settled, unfinished_streaks, unstable_cases
from shipworthy.runner.journal import Journal
from shipworthy.runner.plan import Plan
from shipworthy.runner.sampler import Job, Sampler
from shipworthy.targets.recorded import NO_ROW, RecordedTarget
from shipworthy.targets.session import Session

Progress: TypeAlias = Callable[[int, int], None]
"""Called with the samples done and the samples known to be needed."""


class Schedule:
    def __init__(
        self,
        plan: Plan,
        manifest: Manifest,
        ledger: Ledger,
        session: Session,
        journal: Journal,
        progress: Progress | None,
    ) -> None:
        self.plan, self.manifest, self.ledger = plan, manifest, ledger
        self.session, self.journal, self.progress = session, journal, progress
        self.sampler = Sampler(plan, session, journal.write)
        self.taken: Counter[str] = Counter()
        self.needed = 0

    async def run(self) -> None:
        if isinstance(target := self.plan.contract.target, RecordedTarget):
            self.needed = len(self.plan.cases)
            await self._take(self._recorded(target))
        else:
            await self._rounds()
            if self.plan.adaptive and len(self.ledger.baselines) == 1:
                await self._follow_up()

    async def _rounds(self) -> None:
        plan, floor = self.plan, 1 if self.plan.adaptive else self.plan.rounds
        await self._top_up(plan.cases, floor)
        if plan.adaptive and self._has_new_model():
            floor = plan.risk.new_model
            await self._top_up(plan.cases, floor)
        for done in range(floor, plan.rounds):
            # A shard sees only part of the evidence, so it cannot know that the whole is settled.
            if not plan.shard and is_settled(self._board(), done):
                break
            await self._top_up(plan.cases, done + 1)

    async def _follow_up(self) -> None:
        plan = self.plan
        if plan.risk.unstable > 1:
            unstable = unstable_cases(self.ledger.baselines[0])
            cases = [case for case in plan.cases if case.id in unstable]
            await self._top_up(cases, plan.risk.unstable, "unstable")
        watched = any(gate.max_drop is not None for gate in plan.policy.gates.values())
        while watched and (failing := unfinished_streaks(self._board())):
            cases = [case for case in plan.cases if case.id in failing]
            await self._add([Job(case, self.taken[case.id], "streak") for case in cases])

    def _has_new_model(self) -> bool:
        if self.plan.risk.new_model == 1:
            return False
        served = self.journal.models()
        return any(set(served) - set(baseline.models) for baseline in self.ledger.baselines)

    def _board(self) -> Board:
        evidence = Evidence(self.manifest, self.plan.roster, self.journal.samples)
        return Board(self.plan.policy, evidence, self.ledger, self.manifest.started)

    async def _top_up(self, cases: list[Case], samples: int, purpose: Purpose = "planned") -> None:
        least = self.plan.least
        jobs = [
            Job(case, repeat, purpose)
            for case in cases
            for repeat in range(self.taken[case.id], max(samples, least.get(case.id, 1)))
        ]
        await self._add(jobs)

    async def _add(self, jobs: list[Job]) -> None:
        self.taken.update(job.case.id for job in jobs)
        self.needed += len(jobs)
        await self._take(jobs)

    def _recorded(self, target: RecordedTarget) -> Iterator[Job]:
        """Every row is used and none is copied, so the file says how many repeats there are."""
        known, taken, session = self.plan.contract.cases.by_id, self.taken, self.session
        mine = known if len(self.plan.cases) == len(known) else {c.id: c for c in self.plan.cases}
        strangers = 0
        for case_id, reply in target.replies(known):
            if (case := mine.get(case_id)) is None:
                strangers += case_id not in known
                continue
            taken[case_id] = (repeat := taken.get(case_id, 0)) + 1
            yield Job(case, repeat, "planned", self._accounted(reply))
        if len(taken) < len(mine):
            for case in (case for case in self.plan.cases if case.id not in taken):
                yield Job(case, 0, "planned", self._accounted(NO_ROW))
        if strangers:
            session.advice[f"Recorded rows that match no case's id: {strangers:,}."] += 1

    def _accounted(self, reply: Reply | Unavailable) -> Reply | Unavailable:
        if isinstance(reply, Unavailable):
            self.session.advice[reply.advice] += 1
        elif reply.usage and reply.cost_usd is None:
            reply.cost_usd = self.session.prices.cost(reply.usage)
        return reply

    async def _take(self, jobs: Iterable[Job]) -> None:
        pending = self.journal.still_to_do(jobs)
        concurrency = self.plan.contract.spec.concurrency
        workers = [asyncio.create_task(self._work(pending)) for _ in range(concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                if not worker.cancelling():
                    worker.cancel()
            await asyncio.wait(workers)  # their teardown hooks get to finish

    async def _work(self, jobs: Iterator[Job]) -> None:
        sample, add, progress = self.sampler.sample, self.journal.add, self.progress
        done: list[Sample] = self.journal.samples
        for job in jobs:
            add(*await sample(job))
            if progress:
                progress(len(done), max(self.needed, len(done)))
            if not len(done) % 256:  # offline work never waits, and Ctrl-C needs a way in
                await asyncio.sleep(0)
