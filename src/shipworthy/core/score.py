"""What a check returns (`Score`), and the content-free part that becomes evidence (`Mark`)."""

import re

from msgspec import Struct

EPSILON = 1e-9
"""Floats closer than this are equal, so 0.90 - 0.88 does not exceed 0.02."""

is_code = re.compile(r"[a-z][a-z0-9_]{0,47}").fullmatch
"""Whether a reason may be published. Free text may quote a reply."""


class Score(Struct, frozen=True, gc=False):
    """A check's answer. It may also answer with a bare bool or a number from 0 to 1."""

    value: float | None
    """From 0 to 1, or None when the check could not tell."""
    reason: str = ""
    """A snake_case code, such as `wrong_order`. It is public if the check's code spells it out."""
    explanation: str = ""
    """Private: it goes to the transcript only."""
    raw: float | None = None
    """The number before rescaling, where there is one."""


class Mark(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A score without its explanation. A check that does not apply leaves no mark."""

    value: float | None
    """None is unscored."""
    reason: str = ""
    raw: float | None = None
    """The number that was held against the check's threshold."""


PASSED = Mark(1.0)
SKIPPED = Mark(0.0, "skipped")
"""Not sent to a judge, because a deterministic check had already stopped the sample."""
