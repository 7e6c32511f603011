"""Pass and fail, as people and other tools spell them."""

_PASS = ("pass", "passed", "yes", "y", "true", "t", "1", "1.0", "1,0", "ok", "correct", "✓", "✔")
_FAIL = ("fail", "failed", "no", "n", "false", "f", "0", "0.0", "0,0", "incorrect", "✗", "✘")
_VERDICTS = dict.fromkeys(_PASS, True) | dict.fromkeys(_FAIL, False)


def to_verdict(value: object) -> bool | None:
    """True for pass, False for fail, and None for a blank or any other value."""
    return _VERDICTS.get(str(value).strip().lower())
