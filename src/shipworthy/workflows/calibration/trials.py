"""Puts labelled outputs before the judge, exactly as a run would."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from shipworthy.checks.base import Check
from shipworthy.checks.external import RecordedScore
from shipworthy.checks.measure import measure
from shipworthy.checks.pairwise import BothOrders, Pairwise
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.contract.checks import INLINE_JUDGED, BoundCheck
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError, InputError, Unavailable
from shipworthy.core.reply import Reply
from shipworthy.core.score import EPSILON, is_code
from shipworthy.formats.cases import case_from
from shipworthy.formats.labelled import REPLY_COLUMNS, Labelled
from shipworthy.formats.replies import reply_from
from shipworthy.runner.schedule import Progress
from shipworthy.targets.session import Session
from shipworthy.workflows.calibration.check import judged_inline


class Trial(NamedTuple):
    item: Labelled
    label: str
    case: Case
    reply: Reply
    checks: tuple[Check, ...]


class Ruling(NamedTuple):
    verdict: str | None
    reason: str = ""
    explanation: str = ""
    comparison: BothOrders | None = None


def trials_of(items: Sequence[Labelled], bound: BoundCheck) -> list[Trial]:
    """One for each item with a label. Whatever a row lacks is reported before any call."""
    trials = []
    faults: dict[str, list[Labelled]] = {}
    for item in items:
        if label := item.label:
            try:
                trials.append(_trial(item, label, bound))
            except (FieldError, Unavailable) as error:
                faults.setdefault(str(error), []).append(item)
    problems = [
        first.problem(f"{message} ({len(others):,} more rows too)" if others else message)
        for message, (first, *others) in faults.items()
    ]
    if problems:
        raise InputError(*problems)
    return trials


def _trial(item: Labelled, label: str, bound: BoundCheck) -> Trial:
    row = item.row
    case = case_from(row, "", REPLY_COLUMNS)
    reply = reply_from({name: row[name] for name in REPLY_COLUMNS if name in row}, None)
    checks = _inline(case, bound) if bound.name == INLINE_JUDGED else bound.shared
    checks = checks or (bound.rendered(case),)
    for check in checks:
        check.require(case)
    if isinstance(checks[0], RecordedScore):
        if checks[0].recorded(reply) is None:
            reply.scores = {checks[0].score_name: row.get("score")}
    elif reply.output is None:
        raise FieldError("output", "is missing. Add the column, or map it in the check's `labels`")
    elif isinstance(checks[0], Pairwise) and row.get("other") is None:
        raise FieldError("other", "is missing. It holds reply B, and `output` holds reply A")
    return Trial(item, label, case, reply, checks)


def _inline(case: Case, bound: BoundCheck) -> tuple[Check, ...]:
    if not (judged := judged_inline(case)):
        raise FieldError("checks", "must hold the judged checks that the label is about")
    return tuple(map(bound.build, judged))


async def judge_all(
    trials: Sequence[Trial], session: Session, concurrency: int, progress: Progress | None
) -> list[Ruling]:
    rulings: dict[int, Ruling] = {}
    waiting = enumerate(trials)

    async def work() -> None:
        for index, trial in waiting:
            rulings[index] = await _judge(trial, Subject(trial.case, trial.reply, session))
            if progress:
                progress(len(rulings), len(trials))

    await asyncio.gather(*(work() for _ in range(min(concurrency, len(trials)))))
    return [rulings[index] for index in range(len(trials))]


async def _judge(trial: Trial, subject: Subject) -> Ruling:
    if isinstance(check := trial.checks[0], Pairwise):
        try:
            comparison = await check.compare(subject, trial.item.row["other"])
        except Mismatch as error:
            return Ruling("B", error.reason, str(error))
        except Unavailable as error:
            return Ruling(None, error.reason if is_code(error.reason) else "unavailable")
        return Ruling(comparison.verdict, "", comparison.explanation, comparison)
    marks = [await measure(check, subject) for check in trial.checks]
    explanation = "\n".join(subject.explanations)
    if any(mark.value is not None and mark.value < 1 - EPSILON for mark in marks):
        return Ruling("fail", "", explanation)
    unscored = [mark.reason for mark in marks if mark.value is None]
    return Ruling(None, unscored[0], explanation) if unscored else Ruling("pass", "", explanation)
