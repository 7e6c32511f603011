"""`shipworthy calibrate judge`: measure a judge against labels, and record what it earned."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from shipworthy.checks.judging import Judged
from shipworthy.contract.checks import BoundCheck
from shipworthy.contract.contract import Contract
from shipworthy.core.calibration import Calibration, Outcome, Probes
from shipworthy.core.errors import FieldError, InputError, Problem, Unavailable
from shipworthy.core.figures import counted
from shipworthy.core.policy import Labeller, TrustRule
from shipworthy.decision.trust import MOST_UNSCORED, distrust, expires, shortfall
from shipworthy.formats.folder import Folder
from shipworthy.formats.labelled import Labelled, read_labelled
from shipworthy.formats.labels import LabelSource, Scheme
from shipworthy.runner.schedule import Progress
from shipworthy.store.home import Home
from shipworthy.store.ledger import file_to_commit, read_ledger, record
from shipworthy.store.runs import stored_runs
from shipworthy.transcripts.calibrations import Disagreement, write_disagreements
from shipworthy.workflows.calibration import probes as probing
from shipworthy.workflows.calibration.age import dated, first_uses
from shipworthy.workflows.calibration.agreement import unscored_reasons, with_agreement
from shipworthy.workflows.calibration.check import open_check, scheme_of
from shipworthy.workflows.calibration.trials import Ruling, Trial, judge_all, trials_of
from shipworthy.workflows.gather import session_for

_ROW_LACKS = {
    "no_retrieved": "has no sources. Add a `retrieved` column",
    "no_source_text": "has a source without its text. Add the text to `retrieved`",
    "no_messages": "has `turns` without the replies. Add a `messages` column",
}
_ANSWERED = ("judge_unreadable", "no_claims", "no_score", "invalid_score", "out_of_range")
"""Unscored for these reasons, an output says something about the judge. Others are outages."""


async def calibrate(
    path: str | Path,
    name: str,
    *,
    labels: Sequence[str] = (),
    labelled_by: Labeller | None = None,
    labelled_at: datetime | None = None,
    by: str = "",
    reason: str = "",
    probes: bool = False,
    progress: Progress | None = None,
) -> Outcome:
    """Raises `Unavailable`, with public advice, if the judge was down. Nothing is then recorded."""
    contract, bound = open_check(path, name)
    home, facts, scheme = Home(contract.root), contract.facts[bound.name], scheme_of(bound.first)
    rule, ledger = facts.trust or TrustRule(), read_ledger(home)
    if ledger.problems:
        raise InputError(*ledger.problems)
    source, items = _read(contract, bound, labels, scheme)
    if not (trials := trials_of(items, bound)):
        fix = "Fill in the `label` column, or add a rater to settle ties"
        raise InputError(Problem(f"no output has a label. {fix}", items[0].file))

    workers, bias = contract.spec.concurrency, Probes(shared_family=_family(contract, bound))
    async with session_for(contract, home.calibrations, cache=False) as session:
        rulings = await judge_all(trials, session, workers, progress)
        advice = [line for line, _ in session.advice.most_common(3)]
        outage = _outage(trials, rulings, advice)
        scored = [pair for pair in zip(trials, rulings, strict=True) if pair[1].verdict]
        if probes and isinstance(bound.first, Judged):
            asked, first = [trial for trial, _ in scored], [ruling for _, ruling in scored]
            again = await judge_all(asked, session, workers, progress)
            restated = await judge_all([*map(probing.reworded, asked)], session, workers, progress)
            bias = replace(
                bias,
                repeated=probing.steadiness(first, again),
                reworded=probing.steadiness(first, restated),
            )

    now, labelled_by = datetime.now(UTC), labelled_by or source.labelled_by
    known = first_uses(ledger, bound.name, facts.version, labelled_by)
    age, first_used = dated({t.item.hash for t in trials}, known, min(now, labelled_at or now))
    blank = Calibration(
        at=now,
        by=by,
        reason=reason,
        check=bound.name,
        version=facts.version,
        labelled_by=labelled_by,
        labelled_at=age,
        first_used=first_used,
        kappa=None,
        labels=len(trials),
        unscored_reasons=unscored_reasons(rulings),
        probes=bias,
    )
    event = with_agreement(blank, items, scored, scheme)
    lacks = shortfall(event, rule, now)
    if outage and lacks and rule.required and not distrust(bound.name, facts, ledger, now):
        raise outage  # trust is never withdrawn on part of the evidence
    event = record(home, event)
    differing = [_disagreement(*pair) for pair in scored if pair[0].label != pair[1].verdict]
    private_file = write_disagreements(home.calibrations, event.id, differing, contract.secrets)
    earlier = [each for each in ledger.live(Calibration) if each.check == bound.name]
    return Outcome(
        record=event,
        previous=earlier[-1] if earlier else None,
        min_kappa=rule.min_kappa,
        shortfall=lacks,
        expires=expires(event, rule),
        ledger_file=file_to_commit(home, event),
        private_file=os.path.relpath(private_file),
    )


def _read(
    contract: Contract, bound: BoundCheck, files: Sequence[str], scheme: Scheme
) -> tuple[LabelSource, list[Labelled]]:
    """`--labels` files start at the working folder, like any argument."""
    given = getattr(bound.first, "labels", None)
    source = given if isinstance(given, LabelSource) else LabelSource(path=given or [])
    for file in files:
        if not os.path.isfile(file) and not set(file) & set("*?["):
            raise InputError(f"--labels: there is no file `{file}`.")
    if files:
        source = replace(source, path=list(files))
    if not source.path:
        fix = f"`shipworthy labels export {bound.name}` writes a sheet to fill in"
        raise InputError(f"Check `{bound.name}` has no `labels`. Give --labels FILE. {fix}.")
    try:
        return source, read_labelled(source, Folder(Path() if files else contract.root), scheme)
    except FieldError as error:
        if files and error.field == "path":
            raise InputError("--labels: a pattern matches no file.") from None
        line = contract.document.line(("checks", bound.name, "labels"))
        raise InputError(Problem(f"labels: {error}", contract.path.name, line)) from None


def _outage(
    trials: Sequence[Trial], rulings: Sequence[Ruling], advice: list[str]
) -> Unavailable | None:
    """The judge's outage, if it had one. Where too little is left to measure, it is raised."""
    reasons = unscored_reasons(rulings)
    unscored = sum(reasons.values())
    too_many = unscored > MOST_UNSCORED * len(trials)
    for trial, ruling in zip(trials, rulings, strict=True):
        if too_many and not ruling.verdict and ruling.reason in _ROW_LACKS:
            raise InputError(trial.item.problem(_ROW_LACKS[ruling.reason]))
    if reasons == {"no_score": len(trials)}:
        fix = "Add a `score` column, or name the key file of `labels export` too"
        raise InputError(Problem(f"has no recorded score of the judge. {fix}", trials[0].item.file))
    if unscored < len(trials) and not reasons.keys() - {*_ANSWERED, *_ROW_LACKS}:
        return None
    causes = ", ".join(f"{reason} {count:,}" for reason, count in reasons.items())
    what = f"The judge gave no verdict on {unscored:,} of {counted(len(trials), 'output')}"
    advice = [line.replace(", then continue with --resume", "") for line in advice]
    outage = Unavailable(advice=" ".join([f"{what} ({causes}). Nothing was recorded.", *advice]))
    if too_many:
        raise outage
    return outage


def _family(contract: Contract, bound: BoundCheck) -> str | None:
    """The application's models are the one that the contract names, and those last seen serving."""
    judges = [contract.judges[c.judge].target for c in bound.instances if isinstance(c, Judged)]
    models = [model] if (model := getattr(contract.target, "model", None)) else []
    if (run := next(stored_runs(Home(contract.root)), None)) and (ending := run.manifest().ending):
        models += ending.models
    return probing.shared_family(filter(None, (getattr(j, "model", "") for j in judges)), models)


def _disagreement(trial: Trial, ruling: Ruling) -> Disagreement:
    return Disagreement(
        id=trial.item.id,
        input=trial.case.input,
        output=trial.reply.output,
        label=trial.label,
        verdict=str(ruling.verdict),
        explanation=ruling.explanation,
        other=trial.item.row.get("other") if ruling.comparison else None,
    )
