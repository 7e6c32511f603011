"""How old labels are. Each counts from the first calibration that used its output."""

from collections.abc import Iterable
from datetime import datetime

from shipworthy.core.calibration import Calibration
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Labeller


def first_uses(ledger: Ledger, check: str, version: str, by: Labeller) -> dict[str, datetime]:
    """Neither renaming the check nor revoking a record makes its labels new."""
    live = {record.id for record in ledger.live(Calibration)}
    found: dict[str, datetime] = {}
    for record in ledger.events:
        if not isinstance(record, Calibration) or record.labelled_by != by:
            continue
        if record.check == check or record.version == version:
            for stated, hashes in record.first_used:
                # Revoking does take back a mistyped --labelled-at.
                at = stated if record.id in live else record.at
                found.update({each: min(at, found.get(each, at)) for each in hashes})
    return found


def dated(
    hashes: Iterable[str], known: dict[str, datetime], latest: datetime
) -> tuple[datetime, list[tuple[datetime, list[str]]]]:
    """The time that half of the labels are no older than, and each label under its own time."""
    times = {each: min(latest, known.get(each, latest)) for each in sorted(hashes)}
    groups: dict[datetime, list[str]] = {}
    for each, at in times.items():
        groups.setdefault(at, []).append(each)
    return sorted(times.values())[len(times) // 2], sorted(groups.items())
