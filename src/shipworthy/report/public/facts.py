"""JSON for the commands that report facts other than a decision."""

import msgspec

from shipworthy.core.encoding import to_json, to_plain


def as_json(facts: object) -> str:
    text = msgspec.json.format(to_json({"format": 1, **to_plain(facts)}), indent=2).decode()
    # Still the same JSON, but printed into a CI log it can no longer hold a runner command.
    return text.replace("##", "#\\u0023") + "\n"
