"""Yes/no questions about a reply, answered by a judge."""

from typing import Annotated

from shipworthy.checks.expected import is_blank
from shipworthy.checks.judging import Judged
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.score import Score


class Rubric(Judged, kw_only=True):
    """A judge decides whether the reply meets your criterion. Fails with `criterion_not_met`."""

    type = "rubric"
    failure = "criterion_not_met"
    placeholders = (*Judged.placeholders, "criterion")

    criterion: Annotated[str, doc("One statement that is true of a good reply.", pattern=r"\S")]

    def statement_on(self, subject: Subject) -> str:
        return self.criterion

    async def score(self, subject: Subject) -> Score:
        return await self.pass_or_fail(subject, criterion=self.criterion)


class Behavior(Judged, kw_only=True):
    """The reply shows all of the case's `expected_behavior`, and no turn shows any of its
    `forbidden_behavior`. Fails with `wrong_behavior`."""

    type = "behavior"
    revision = 2
    failure = "wrong_behavior"
    statement = "The output shows all of the expected behavior and none of the forbidden."
    graded = ("output", "expected_behavior", "forbidden_behavior")

    async def score(self, subject: Subject) -> Score:
        score = await self.pass_or_fail(subject)
        if subject.case.forbidden_behavior and not self.negate:
            for output in subject.earlier_outputs:
                if score.value:
                    score = await self.pass_or_fail(subject.saying(output), expected_behavior=None)
        return score

    def require(self, case: Case) -> None:
        if not any(text.strip() for text in (*case.expected_behavior, *case.forbidden_behavior)):
            message = "a `behavior` check needs this or `forbidden_behavior`"
            raise FieldError("expected_behavior", message)


class Reference(Judged, kw_only=True):
    """The reply agrees with the case's `expected`, in whatever words.
    Fails with `differs_from_reference`."""

    type = "reference"
    failure = "differs_from_reference"
    statement = "The output agrees with `expected`, in whatever words."

    def require(self, case: Case) -> None:
        if is_blank(case.expected):
            raise FieldError("expected", "is blank, and a `reference` check needs it")


class Relevance(Judged, kw_only=True):
    """The reply addresses what was asked. Fails with `irrelevant`."""

    type = "relevance"
    failure = "irrelevant"
    statement = "The output addresses what was asked."


class Completeness(Judged, kw_only=True):
    """The reply covers every part of the request, and the main points of `expected` if the case
    has one. Fails with `incomplete`."""

    type = "completeness"
    failure = "incomplete"
    statement = "The output covers every part of the request, and the main points of `expected`."


class Consistency(Judged, kw_only=True):
    """The reply contradicts neither itself nor the earlier turns. Fails with `contradiction`."""

    type = "consistency"
    failure = "contradiction"
    statement = "The output contradicts neither itself nor the earlier turns."

    async def score(self, subject: Subject) -> Score:
        if subject.case.turns and subject.reply.messages is None:
            raise Unavailable("The earlier replies were not observed.", reason="no_messages")
        return await self.pass_or_fail(subject)


class TaskCompletion(Judged, kw_only=True):
    """The user's task got done, going by the tool calls and state where they were observed.
    Fails with `task_not_done`."""

    type = "task_completion"
    failure = "task_not_done"
    statement = "The user's task got done, going by the tool calls and state where shown."
