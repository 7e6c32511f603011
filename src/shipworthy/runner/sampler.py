"""One sample from start to end: get a reply, score it, and split it into evidence and content."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from shipworthy.checks.base import Check
from shipworthy.checks.measure import measure, worst
from shipworthy.checks.subject import Subject
from shipworthy.checks.tool_rules import ok_rule
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FILTERED, ApplicationError, Unavailable
from shipworthy.core.evidence import Metrics, Purpose, Sample
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, SKIPPED, Mark
from shipworthy.runner.conversation import REFUSAL, converse
from shipworthy.runner.hooks import Harness
from shipworthy.runner.model_names import ModelNames
from shipworthy.runner.no_answer import EMPTY, failure_in
from shipworthy.runner.plan import Plan
from shipworthy.targets.recorded import RecordedTarget
from shipworthy.targets.session import Session
from shipworthy.transcripts.records import Transcript

_NO_STATE = Mark(None, "no_state")
# The sample's world is torn down, and asking again could erase a failure that nobody saw.
_OBSERVE_ADVICE = "`observe` gave no state, which --resume cannot make up for. Run afresh."


class Job(NamedTuple):
    case: Case
    repeat: int
    purpose: Purpose = "planned"
    reply: Reply | Unavailable | None = None
    """Given when the application need not be called."""
    marks: Mapping[str, Mark] | None = None
    """What an interrupted run already scored on that reply."""


class Sampler:
    def __init__(
        self, plan: Plan, session: Session, checkpoint: Callable[[Sample, Transcript], None]
    ) -> None:
        """`checkpoint` stores a fresh reply before a judge is called, so that no kill loses it."""
        contract, self.steps, self.session = plan.contract, plan.steps, session
        self.target, self.checkpoint = contract.target, checkpoint
        self._flawless: dict[tuple[str, ...], dict[str, Mark]] = {}
        hooks = None if isinstance(self.target, RecordedTarget) else contract.spec.hooks
        self.harness = hooks and Harness(hooks, contract.root, session)
        self.observes = bool(hooks and hooks.observe)
        self._ok_rules = {name: ok_rule(text) for name, text in contract.spec.ok_rules.items()}
        self._models = ModelNames(contract, session.prices)

    async def sample(self, job: Job) -> tuple[Sample, Transcript]:
        case, repeat, purpose, reply, kept = job
        transcript, unsaved = Transcript(case, repeat), reply is None
        try:
            if reply is None:
                reply = await self._reply(transcript)
        except ApplicationError as error:
            transcript.error = f"{error}\n{transcript.error}".strip()
            waited = self.session.timeout * 1000 if error.reason == "timeout" else error.latency_ms
            return self._unanswered(job, "failed", error.reason, Metrics(waited)), transcript
        except Unavailable as error:
            reply = error
        if isinstance(reply, Unavailable):
            transcript.error = f"{reply}\n{transcript.error}".strip()
            sample = self._unanswered(job, "missing", reply.reason, Metrics())
            sample.marks |= await self._irrevocable_failures(transcript)
            return sample, transcript
        if transcript.reply is None:
            transcript.reply = reply
        subject, stopped, flawless = Subject(case, reply, self.session, repeat), False, True
        if (failure := failure_in(subject)) and not (failure == EMPTY and self._is_quiet(case)):
            return self._unanswered(job, "failed", failure, _metrics(reply)), transcript
        if self._ok_rules:
            self._apply_ok_rules(reply)

        marks: dict[str, Mark] = {}
        sample = Sample(case.id, repeat, marks, _metrics(reply), purpose=purpose)
        if reply.model or reply.usage is not None:
            await self._models.copy(reply, sample)
        if is_filtered := reply.output == REFUSAL:
            sample.reason = FILTERED
        for name, bound, cases, stops, judged in self.steps:
            if case.id not in cases:
                continue
            if judged and unsaved and not stopped:
                so_far = self._everywhere(case, Mark(None, "interrupted")) | marks
                self.checkpoint(replace(sample, marks=so_far), transcript)
                unsaved = False
            if kept and kept[name].value is not None:
                mark = kept[name]
            elif judged and stopped:
                mark = SKIPPED
            elif judged and self.observes and reply.state is None and _shows_state(bound.first):
                mark = _NO_STATE  # the judge would have only the application's word
            elif len(checks := bound.shared or bound.on(case)) == 1:
                mark = await measure(checks[0], subject)
            else:
                mark = worst([await measure(check, subject) for check in checks])
            if mark is not PASSED:
                stopped, flawless = stopped or (mark.value == 0 and case.id in stops), False
                if is_filtered and mark.value == 0 and mark is not SKIPPED:
                    mark = Mark(0.0, FILTERED)
                if self.observes and mark == _NO_STATE:
                    mark = Mark(None, "observe_failed")
                    self.session.advice[_OBSERVE_ADVICE] += 1
            marks[name] = mark
            if subject.explanations:
                transcript.explanations[name] = "\n".join(subject.explanations)
                subject.explanations.clear()
        if flawless:  # as most samples are; sharing their marks keeps a large run small
            sample.marks = self._flawless.setdefault(tuple(marks), marks)
        return sample, transcript

    def _reply(self, transcript: Transcript) -> Awaitable[Reply]:
        ask = partial(converse, self.target, self.session, transcript)
        if self.harness:
            return self.harness.around(ask, transcript)
        return ask(transcript.case.context)

    def _is_quiet(self, case: Case) -> bool:
        """Whether one of the case's checks asks for a blank reply."""
        return any(check.expects_nothing() for _, check in self._checks_on(case))

    def _checks_on(self, case: Case) -> Iterator[tuple[str, Check]]:
        for step in self.steps:
            if case.id in step.cases:
                yield from ((step.name, check) for check in step.check.on(case))

    def _apply_ok_rules(self, reply: Reply) -> None:
        for call in reply.tool_calls or ():
            if succeeded := self._ok_rules.get(call.name):
                call.ok = succeeded(call)

    async def _irrevocable_failures(self, transcript: Transcript) -> dict[str, Mark]:
        """What a conversation had done wrong before an outage broke it off."""
        if transcript.reply is None:
            return {}
        self._apply_ok_rules(transcript.reply)
        failures = {}
        for name, check in self._checks_on(transcript.case):
            if check.is_irrevocable():
                subject = Subject(
                    transcript.case, transcript.reply, self.session, transcript.repeat
                )
                if (mark := await measure(check, subject)).value == 0:
                    failures[name] = mark
                    transcript.explanations[name] = "\n".join(subject.explanations)
        return failures

    def _unanswered(
        self, job: Job, state: Literal["failed", "missing"], reason: str, metrics: Metrics
    ) -> Sample:
        marks = self._everywhere(job.case, Mark(0.0 if state == "failed" else None, reason))
        return Sample(job.case.id, job.repeat, marks, metrics, state, reason, job.purpose)

    def _everywhere(self, case: Case, mark: Mark) -> dict[str, Mark]:
        return {step.name: mark for step in self.steps if case.id in step.cases}


def _shows_state(check: Check) -> bool:
    return "state" in getattr(check, "parts", ())


def _metrics(reply: Reply) -> Metrics:
    output, calls = reply.output, reply.tool_calls
    text = output if output is None or type(output) is str else to_text(output)
    metrics = Metrics(
        latency_ms=reply.latency_ms,
        ttft_ms=reply.ttft_ms,
        cost_usd=reply.cost_usd,
        output_chars=None if text is None else len(text),
        tool_calls=None if calls is None else len(calls),
        model_calls=reply.model_calls,
        retrievals=reply.retrievals,
        external_calls=reply.external_calls,
        retries=reply.retries,
    )
    if reply.usage is not None:
        metrics.input_tokens = _total([usage.input_tokens for usage in reply.usage])
        metrics.output_tokens = _total([usage.output_tokens for usage in reply.usage])
    return metrics


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
