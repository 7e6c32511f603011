"""Facts for programs."""

import msgspec

from shipworthy.core.encoding import to_json
from shipworthy.core.finding import Decision
from shipworthy.report.screen import Screen


def render(decision: Decision, screen: Screen) -> str:
    return as_json(decision)


def as_json(value: object) -> str:
    text = msgspec.json.format(to_json(value), indent=2).decode()
    # Still the same JSON, but printed into a CI log it can no longer hold a runner command.
    return text.replace("##", "#\\u0023") + "\n"
