"""Whether a judge has earned its veto."""

from datetime import datetime, timedelta

from shipworthy.core.calibration import Calibration
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import CheckFacts, TrustRule
from shipworthy.core.score import EPSILON

_LABELLERS = {"people": "people", "model": "a model", "construction": "construction"}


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
        source = _LABELLERS[record.labelled_by]
        return f"it was labelled by {source}, which `calibration.labelled_by` does not accept"
    if record.insufficient:
        return f"its labels are insufficient: {record.insufficient}"
    if record.kappa is None:
        return "its kappa is undefined"
    if record.kappa < rule.min_kappa - EPSILON:
        return f"its kappa of {record.kappa:.3f} is below {rule.min_kappa:g}"
    if now > (expiry := record.labelled_at + timedelta(seconds=rule.max_age)):
        return f"its labels expired on {expiry:%Y-%m-%d}"
    return None
