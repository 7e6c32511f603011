"""Whether a judge has earned its veto."""

from datetime import datetime, timedelta

from shipworthy.core.calibration import Calibration, Confusion
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import CheckFacts, TrustRule
from shipworthy.core.score import EPSILON

LABELLERS = {"people": "people", "model": "a model", "construction": "construction"}
FEWEST_LABELS = 50
FEWEST_IN_CLASS = 10
MOST_UNSCORED = 0.1


def distrust(check: str, facts: CheckFacts, ledger: Ledger, now: datetime) -> str | None:
    """Why the check's judge is not trusted, or None if it is or need not be."""
    if facts.trust is None or not facts.trust.required:
        return None
    records = [record for record in ledger.live(Calibration) if record.check == check]
    if not records:
        return "it has no calibration"
    current = [record for record in records if record.version == facts.version]
    if not current:
        return "its judge, prompt, rubric or parameters changed after its calibration"
    accepted = [record for record in current if record.labelled_by in facts.trust.labelled_by]
    return shortfall((accepted or current)[-1], facts.trust, now)


def shortfall(record: Calibration, rule: TrustRule, now: datetime) -> str | None:
    """What one calibration lacks under a rule, if anything."""
    if record.labelled_by not in rule.labelled_by:
        source = LABELLERS[record.labelled_by]
        return f"it was labelled by {source}, which `calibration.labelled_by` does not accept"
    if record.insufficient:
        return f"its labels are insufficient: {record.insufficient}"
    if record.kappa is None:
        return "its kappa is undefined"
    if record.kappa < rule.min_kappa - EPSILON:
        return f"its kappa of {record.kappa:.3f} is below {rule.min_kappa:g}"
    if now > (expiry := expires(record, rule)):
        return f"its labels expired on {expiry:%Y-%m-%d}"
    return None


def expires(record: Calibration, rule: TrustRule) -> datetime:
    return record.labelled_at + timedelta(seconds=rule.max_age)


def insufficiency(confusion: Confusion, unscored: int) -> str | None:
    """Why no kappa from these counts would mean much, if none would."""
    sizes = {label: sum(row.values()) for label, row in confusion.items()}
    if (labels := sum(sizes.values()) + unscored) < FEWEST_LABELS:
        return f"there are {labels}, and {FEWEST_LABELS} are needed"
    if unscored > MOST_UNSCORED * labels + EPSILON:
        return f"the judge left {unscored} of {labels} unscored, over {MOST_UNSCORED:.0%}"
    for label, size in sizes.items():
        if size < FEWEST_IN_CLASS and label != "tie":
            return f"the judge scored {size} labelled {label}, and {FEWEST_IN_CLASS} are needed"
    return None
