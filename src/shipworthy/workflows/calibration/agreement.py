"""The figures of a calibration, from labels and the judge's rulings on them."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from shipworthy.core.calibration import Calibration
from shipworthy.decision.trust import insufficiency
from shipworthy.formats.labelled import Labelled
from shipworthy.formats.labels import Scheme
from shipworthy.stats.agreement import cohen_kappa, kappa_interval, krippendorff_alpha
from shipworthy.workflows.calibration.probes import Scored, advantage, markup, orders_of
from shipworthy.workflows.calibration.trials import Ruling


def with_agreement(
    record: Calibration, items: Sequence[Labelled], scored: Scored, scheme: Scheme
) -> Calibration:
    pairs = [(trial.label, str(ruling.verdict)) for trial, ruling in scored]
    counts, kappa, unscored = Counter(pairs), cohen_kappa(pairs), record.labels - len(scored)
    table = {label: {v: counts[label, v] for v in scheme.classes} for label in scheme.classes}
    return replace(
        record,
        kappa=kappa,
        kappa_interval=_around(kappa, kappa_interval(pairs, scheme.classes)),
        unscored=unscored,
        insufficient=insufficiency(table, unscored),
        confusion=table,
        raters=len({rater for item in items for rater in item.ratings}),
        alphas=_alphas(items),
        tied=sum(bool(item.ratings) and not item.label for item in items),
        blank=sum(not item.ratings for item in items),
        orders=orders_of(scored) if scheme.pairwise else None,
        probes=replace(
            record.probes,
            longer=advantage(scored, len, scheme.pairwise),
            formatted=advantage(scored, markup, scheme.pairwise),
        ),
        disagreements=[trial.item.id for trial, ruling in scored if trial.label != ruling.verdict],
    )


def unscored_reasons(rulings: Sequence[Ruling]) -> dict[str, int]:
    return dict(Counter(each.reason for each in rulings if not each.verdict).most_common())


def _around(
    kappa: float | None, interval: tuple[float, float] | None
) -> tuple[float, float] | None:
    """The interval allows for unseen mistakes, so on its own it never reaches a kappa of 1."""
    if kappa is None or interval is None:
        return None
    return min(interval[0], kappa), max(interval[1], kappa)


def _alphas(items: Sequence[Labelled]) -> dict[str, float | None]:
    units = [list(item.ratings.values()) for item in items if len(item.ratings) > 1]
    if not units:
        return {}
    if any(rating.number is None for unit in units for rating in unit):
        return {"nominal": krippendorff_alpha([[r.label for r in u] for u in units], "nominal")}
    numbers = [[rating.number for rating in unit] for unit in units]
    levels: tuple[Literal["nominal", "ordinal", "interval"], ...]
    levels = "nominal", "ordinal", "interval"
    return {level: krippendorff_alpha(numbers, level) for level in levels}
