"""Turns whatever a check does into a mark, by the same rules for every check."""

import math
import traceback
from collections.abc import Awaitable
from numbers import Real
from typing import Any

from msgspec.structs import replace

from shipworthy.checks.base import Check
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import Unavailable
from shipworthy.core.score import EPSILON, PASSED, Mark, Score, is_code
from shipworthy.formats.json import unpacked
from shipworthy.formats.paths import ABSENT, getter
from shipworthy.targets.literals import screened

_OTHER_SHAPE = ("invalid_json", "field_missing", "wrong_type", "unreadable_number")


async def measure(check: Check, subject: Subject) -> Mark:
    """Score one reply. Explanations are left in `subject.explanations`."""
    answer: Any
    try:
        answer = check.score(subject if check.field is None else narrow(subject, check.field))
        if answer is not True and isinstance(answer, Awaitable):
            answer = await answer
        if answer is not True and isinstance(answer, Score) and answer.reason != "":
            answer = _with_public_reason(check, answer, subject)
    except Mismatch as error:
        # A ban must not pass because the output could not be read, unless shape is all it asks.
        is_answer = not check.negate or (check.layer == "structure" and check.field is None)
        answer = Score(0.0 if is_answer else None, error.reason, str(error))
    except Unavailable as error:
        answer = Score(None, screened(error).reason, str(error))
    except (Exception, SystemExit):
        answer = Score(None, "check_error", traceback.format_exc())
    if answer is True and not check.negate:
        return PASSED
    if answer is None:
        answer = Score(None, "invalid_score", "The check returned None.")
    mark = _mark(check, answer if isinstance(answer, Score) else Score(answer), subject)
    if check.negate and mark.value != 0 and subject.reply.earlier_outputs and check.reads_output:
        return worst([mark, *await _on_earlier_turns(check, subject)])
    return mark


def worst(marks: list[Mark]) -> Mark:
    """A failure decides, whatever the unscored ones would have been."""
    return min(marks, key=lambda m: (1, 0) if m.value is None else (2 * bool(m.value), m.value))


async def _on_earlier_turns(check: Check, subject: Subject) -> list[Mark]:
    marks = []
    for output in subject.earlier_outputs:
        turn = subject.saying(output)
        turn.explanations = []
        # A turn need not have the last one's shape. Plain text then stands for the field.
        if check.field is not None and isinstance(unpacked(output), str):
            marks.append(await measure(_without_field(check), turn))
        else:
            marks.append(await measure(check, turn))
        if marks[-1].value == 0:
            subject.explanations[:] = [f"In an earlier turn: {to_text(output)}", *turn.explanations]
            break
    return [mark for mark in marks if mark.value is not None or mark.reason not in _OTHER_SHAPE]


def _without_field(check: Check) -> Check:
    whole = replace(check, field=None)
    vars(whole).update(vars(check))
    return whole


def narrow(subject: Subject, field: str) -> Subject:
    part = getter(field)(subject.json)
    if part is ABSENT:
        raise Mismatch("field_missing", f"The output has no `{field}`.")
    return subject.narrowed(part)


def _with_public_reason(check: Check, score: Score, subject: Subject) -> Score:
    reason = getattr(score.reason, "value", score.reason)  # a member of an enum
    if not (isinstance(reason, str) and is_code(reason) and check.spells_out(reason)):
        subject.explanations.append(str(reason))  # it may quote the reply
        reason = ""
    return score if reason is score.reason else replace(score, reason=reason)


def _mark(check: Check, score: Score, subject: Subject) -> Mark:
    reason = score.reason
    if score.explanation:
        subject.explanations.append(str(score.explanation))
    if score.value is None:
        return Mark(None, reason or "unscored")
    if (value := _share(score.value)) is None:
        subject.explanations.append(f"A score is a bool or from 0 to 1, not {score.value!r}.")
        return Mark(None, "invalid_score")
    raw = float(score.raw) if isinstance(score.raw, Real) and math.isfinite(score.raw) else None
    if (cutoff := check.cutoff()) is not None:
        raw = value if raw is None else raw
        value = float(value >= cutoff - EPSILON)
        reason = "" if value else reason or "below_threshold"
    if check.negate:
        value, reason = 1 - value, "negated" if value else ""
    return Mark(value, reason or ("" if value else "failed"), raw)


def _share(value: Any) -> float | None:
    if hasattr(value, "item") and not hasattr(value, "__len__"):  # a NumPy scalar
        value = value.item()
    if isinstance(value, int | float) and -EPSILON <= value <= 1 + EPSILON:
        return min(1.0, max(0.0, float(value)))
    return None
