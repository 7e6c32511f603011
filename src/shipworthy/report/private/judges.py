"""Each judge's calibration, as it stood when the run was decided."""

from collections.abc import Iterator
from dataclasses import dataclass

from shipworthy.core.calibration import Calibration
from shipworthy.core.policy import TrustRule
from shipworthy.decision.trust import distrust
from shipworthy.report.private.material import Material
from shipworthy.transcripts.calibrations import Disagreement

MOST_DISAGREEMENTS = 25


@dataclass
class Judge:
    check: str
    rule: TrustRule
    record: Calibration
    doubt: str | None
    """Why it is not trusted, if it is not."""
    disagreements: list[Disagreement]


def judges(material: Material) -> Iterator[Judge]:
    """Those that have a calibration. A gate's row says so where one has none."""
    for check in material.scores:
        facts = material.policy.checks.get(check)
        records = [record for record in material.ledger.live(Calibration) if record.check == check]
        if facts and facts.trust and records:
            accepted = facts.trust.labelled_by
            record = max(
                records, key=lambda r: (r.version == facts.version, r.labelled_by in accepted, r.at)
            )
            doubt = distrust(check, facts, material.ledger, material.decision.decided)
            found = material.disagreements(record.id)[:MOST_DISAGREEMENTS]
            yield Judge(check, facts.trust, record, doubt, found)
