"""A sample that the application failed is the worst value under every rule, and is always shown."""

import math
from collections import Counter
from collections.abc import Iterable

from shipworthy.core.evidence import Sample
from shipworthy.core.figures import counted
from shipworthy.decision.readings import Reading, Values

RARE = 0.01
"""A metric has no worst value, so any crash would break a ceiling on its mean. Below this share
of the samples, a crash counts as the highest value that was measured instead."""


def with_rare_crashes_bounded(reading: Reading, highest: float, usual: float) -> Reading:
    """For a reading under a ceiling, in which only a crash is infinite on the low side too.

    `usual` is the baseline's share of crashes. As many again, give or take chance, are rare too.
    """
    crashed = {case: runs for case, runs in reading.low.items() if math.inf in runs}
    count = sum(runs.count(math.inf) for runs in crashed.values())
    samples = sum(map(len, reading.low.values()))
    if not 0 < count < (RARE + usual) * samples + 3 * math.sqrt(usual * samples):
        return reading

    def bounded(values: Values) -> Values:
        return values | {
            case: [highest if a == math.inf else b for a, b in zip(runs, values[case], strict=True)]
            for case, runs in crashed.items()
        }

    return reading._replace(low=bounded(reading.low), high=bounded(reading.high))


def account(crashes: Iterable[Sample], samples: int) -> str:
    """How often the application failed, and why."""
    reasons = Counter(sample.reason for sample in crashes)
    commonest = sorted(reasons.items(), key=lambda item: (-item[1], item[0]))[:5]
    causes = ", ".join(f"{reason} ×{count:,}" for reason, count in commonest)
    return (
        f"The application failed on {reasons.total():,} of {counted(samples, 'sample')} ({causes})"
    )
