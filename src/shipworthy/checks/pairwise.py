"""The candidate's reply against another target's, judged in both orders."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from shipworthy.checks.base import Setting
from shipworthy.checks.judging import Judged
from shipworthy.checks.material import prior_turns
from shipworthy.checks.measure import narrow
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.checks.verdicts import Form
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale
from shipworthy.core.reply import Reply, Request
from shipworthy.core.score import Score
from shipworthy.targets.base import Target

Side: TypeAlias = Literal["A", "B", "tie"]

_FORM = Form(("A", "B", "tie"))
_AS_SHOWN: dict[str, Side] = {"A": "A", "B": "B", "tie": "tie"}
_SWAPPED: dict[str, Side] = {"A": "B", "B": "A", "tie": "tie"}


class BothOrders(NamedTuple):
    """In every verdict here, `A` is the subject's reply and `B` the other, whichever came first."""

    original: Side
    """With the subject's reply shown first."""
    swapped: Side
    explanation: str

    @property
    def flipped(self) -> bool:
        return self.original != self.swapped

    @property
    def verdict(self) -> Side:
        return "tie" if self.flipped else self.original

    def score(self) -> Score:
        if self.flipped:
            return Score(0.5, "order_flip", self.explanation)
        value, reason = {"A": (1.0, ""), "B": (0.0, "lost"), "tie": (0.5, "tie")}[self.original]
        return Score(value, reason, self.explanation)


class Pairwise(Judged, kw_only=True):
    """A judge compares the reply with another target's, in both orders: 1 for a win, 0 for `lost`,
    and 0.5 for a `tie` or when the two orders disagree (`order_flip`)."""

    type = "pairwise"
    # Only what both sides share: the candidate's tool calls or sources would give it away.
    placeholders = ("criterion", "input", "conversation", "context", "expected", "A", "B")
    graded = ("A", "B")

    against: Annotated[Any, doc("Any target, such as production or its recorded replies.")]
    criterion: Annotated[str, doc("What makes one reply better.", pattern=r"\S")] = (
        "Which reply does what the user asked more correctly and helpfully?"
    )

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self._against = setting.target(self.against, "against")

    def require(self, case: Case) -> None:
        if case.turns:
            fix = "Put earlier turns in `context.prior_turns`, or leave the case out with `where`"
            raise FieldError("turns", f"`pairwise` compares single replies. {fix}")

    def scale(self) -> Scale:
        return "pairwise"

    def calls(self) -> Sequence[Target]:
        return self._against, self._judge.target, self._judge.target

    async def score(self, subject: Subject) -> Score:
        self._part(subject, subject.reply)  # without a reply of our own, spare the call
        other = await self.other(subject)
        comparison = await self.compare(subject, other)
        explanation = f"{comparison.explanation}\nThe other reply: {to_text(other)}"
        return comparison._replace(explanation=explanation).score()

    async def other(self, subject: Subject) -> Any:
        """The other target's output for the subject's case."""
        request = Request(subject.case.input, subject.case.context, subject.case)
        reply = await subject.session.consult(self._against, request)
        if reply.error is not None:
            raise Unavailable(reply.error, reason="against_failed")
        return reply.output

    async def compare(self, subject: Subject, other: Any) -> BothOrders:
        """Judge the subject's reply against the output `other`, applying `field` to both."""
        ours = self._part(subject, subject.reply)
        try:
            theirs = self._part(subject, Reply(other))
        except (Mismatch, Unavailable) as error:
            reason = f"against_{error.reason}"
            raise Unavailable(f"The other reply: {error}", reason=reason) from None
        shared = {"criterion": self.criterion, "conversation": prior_turns(subject.case) or None}
        [first], why_first = await self.ask(subject, _FORM, A=ours, B=theirs, **shared)
        [second], why_second = await self.ask(subject, _FORM, A=theirs, B=ours, **shared)
        explanation = f"Candidate as A: {why_first}\nCandidate as B: {why_second}"
        return BothOrders(_AS_SHOWN[first], _SWAPPED[second], explanation)

    def _part(self, subject: Subject, reply: Reply) -> Any:
        whole = Subject(subject.case, reply, subject.session)
        return (whole if self.field is None else narrow(whole, self.field)).output
