"""Scores that another tool or a person recorded."""

from typing import Annotated, Any

import msgspec

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.expected import is_blank
from shipworthy.checks.subject import Subject
from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale, TrustRule
from shipworthy.core.reply import Reply
from shipworthy.core.score import EPSILON, Score
from shipworthy.formats.labels import Labels, to_verdict
from shipworthy.formats.mapping import spelling
from shipworthy.formats.numbers import to_number


class RecordedScore(Check, kw_only=True):
    """The reply's `scores[name]`: a number, or pass or fail in any usual spelling.

    Reason: `recorded_failure`. Unscored: `no_score`, `invalid_score`, `out_of_range`.
    """

    type = "score"
    reads_output = False

    name: Annotated[str | None, doc("The score to read. Default: the check's own name.")] = None
    range: Annotated[
        tuple[float, float] | None,
        doc("The lowest and highest value, if not 0 and 1. `threshold` is in these units."),
    ] = None
    judged: Annotated[bool, doc("A model gave these scores, so it must be calibrated.")] = False
    # Not named `calibration` here, where it would hide the method.
    trust: Annotated[TrustRule | None, doc("With `judged`: what the judge must show.")] = (
        msgspec.field(default=None, name="calibration")
    )
    labels: Labels = None

    def prepare(self, setting: Setting) -> None:
        self.score_name = self.name or setting.name
        self._ends = low, high = self.range or (0.0, 1.0)
        if not 0 < high - low < float("inf"):
            raise FieldError("range", "write the lowest value first, such as [1, 5]")
        if self.threshold is not None and not low <= self.threshold <= high:
            message = f"must be from {low:g} to {high:g}. For another scale, set `range`"
            raise FieldError("threshold", message)
        if self.trust and not self.judged:
            raise FieldError("calibration", "applies only with `judged: true`")

    def recorded(self, reply: Reply) -> Any:
        """The score of that name, or else the only one that differs in case and spacing alone."""
        scores, name = reply.scores or {}, self.score_name
        if name in scores:
            return scores[name]
        alike = [value for key, value in scores.items() if spelling(key) == spelling(name)]
        return alike[0] if len(alike) == 1 else None

    def score(self, subject: Subject) -> Answer:
        scores = subject.reply.scores or {}
        if is_blank(recorded := self.recorded(subject.reply)):
            hint = "" if self.score_name in scores else did_you_mean(self.score_name, scores)
            explanation = f"No score `{self.score_name}` was recorded. {hint}"
            return Score(None, "no_score", explanation.strip())
        low, high = self._ends
        try:
            number = (high if recorded else low) if type(recorded) is bool else to_number(recorded)
        except ValueError as error:
            if (verdict := to_verdict(recorded)) is None:
                return Score(None, "invalid_score", f"{recorded!r} {error}.")
            number = high if verdict else low
        if not low - EPSILON <= number <= high + EPSILON:
            return Score(None, "out_of_range", f"{number:g} is outside {low:g} to {high:g}.")
        share = (number - low) / (high - low)
        if self.range is None and self.threshold is None and share == 1:
            return True
        reason = "recorded_failure" if not share and self.threshold is None else ""
        return Score(share, reason, raw=number if self.range else None)

    def scale(self) -> Scale:
        return "graded" if self.range else "undeclared"

    def cutoff(self) -> float | None:
        if self.threshold is None or self.range is None:
            return self.threshold
        low, high = self.range
        return (self.threshold - low) / (high - low)

    def calibration(self) -> TrustRule | None:
        return (self.trust or TrustRule()) if self.judged else None

    def identity(self) -> object:
        return self.score_name
