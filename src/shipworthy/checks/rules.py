"""A check written as one expression."""

from typing import Annotated, Any

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.expected import is_blank
from shipworthy.checks.subject import NAMES, Subject
from shipworthy.checks.text import Exact
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.options import doc
from shipworthy.core.score import Score
from shipworthy.formats.folding import as_prose


class Rule(Check, kw_only=True):
    """A Python expression that must be True. `a.b` reads the key `b` of a mapping.
    A text that it bans, as in `'secret' not in output`, is looked for in every turn.

    Reasons: `rule_false`, `field_missing`, `wrong_type`, `invalid_json`. Unscored: `rule_error`,
    `not_boolean`, `rule_timeout` (1 s), `rule_too_large` (10 million characters or items).
    """

    type = "rule"
    revision = 2

    expr: Annotated[
        str,
        doc(
            "An expression over `input`, `output`, `json`, `expected`, `context`, `case`, "
            "`tool_calls`, `retrieved`, `retrieved_ids` and `state`. It may use comprehensions, "
            "methods that change nothing, `matches(pattern, text)`, and abs, all, any, bool, dict, "
            "enumerate, float, int, len, list, max, min, range, reversed, round, set, sorted, str, "
            "sum, tuple and zip."
        ),
    ]
    exact: Exact = False

    def prepare(self, setting: Setting) -> None:
        from shipworthy.checks.expressions.bans import banned_from
        from shipworthy.checks.expressions.evaluate import Evaluator
        from shipworthy.checks.expressions.parse import parse

        self._expression = parse(self.expr, NAMES)
        self._evaluate = Evaluator(self._expression, NAMES, self.exact).run
        self._bans = list(banned_from(self._expression.tree, not self.negate))
        self._has_pattern = "matches(" in self.expr  # which may be about lines
        self._is_only_a_ban = bool(self._bans) and self._expression.reply_reads == len(self._bans)

    def require(self, case: Case) -> None:
        if self._expression.needs_expected and is_blank(case.expected):
            raise FieldError("expected", "is blank, but a rule reads it. Fill it in")

    def score(self, subject: Subject) -> Answer:
        if self._bans and (subject.earlier_outputs or not _lists_labels(subject.output)):
            result = self._evaluate(
                subject,
                dict.fromkeys(self._bans, _all_said(subject, self.exact or self._has_pattern)),
            )
        else:
            result = self._evaluate(subject)
        if result is True:
            return True
        if result is False:
            return Score(0.0, "rule_false", f"This is false: {self.expr}")
        message = f"The rule gave a {type(result).__name__}, not True or False."
        return Score(None, "not_boolean", message)

    def is_irrevocable(self) -> bool:
        return self._is_only_a_ban

    def reads(self) -> set[str]:
        return self._expression.columns


def _all_said(subject: Subject, exact: bool) -> str:
    """Every text of every turn, a line each."""
    turns = (subject, *map(subject.saying, subject.earlier_outputs))
    said = "\n".join(text for turn in turns for text in turn.texts)
    return said if exact else f"{said}\n{as_prose(said)}"


def _lists_labels(output: Any) -> bool:
    """Of such a list, `in` asks for a whole item: "spam" is not in ["not_spam"]."""
    return isinstance(output, list) and not any(
        isinstance(item, dict | list) or " " in str(item) for item in output
    )
