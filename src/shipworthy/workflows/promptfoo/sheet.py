"""A row of a promptfoo CSV or spreadsheet as the test that it abbreviates."""

import re
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.workflows.promptfoo.config import Lost

_ALIASES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_TYPED = re.compile(r"((?:not-)?([a-z:-]+?))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_TYPES = re.compile(
    r"i?contains(-[a-z]+)?|is-(json|sql|xml|html|refusal|valid-[a-z-]+)|equals|regex|starts-with"
    r"|javascript|python|ruby|webhook|fn|eval|grade|[a-z]+-rubric|g-eval|factuality|pi|similar"
    r"|model-graded-[a-z]+|(answer|conversation)-relevance|context-[a-z]+|classifier|moderation"
    r"|guardrails|cost|latency|levenshtein|perplexity(-score)?|rouge-[lns]|bleu|gleu|meteor"
    r"|word-count|finish-reason|tool-call-f1|skill-used|trace-[a-z-]+|trajectory"
)
_FIELD = re.compile(r'[\s,]*+(?:"((?:\\.|""|[^"\\])*+)"\s*(?=,|\Z)|(?!")([^,]*))', re.DOTALL)
_PLAIN = ("description", "providerOutput", "threshold")


def from_row(row: dict[str, Any]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
    cells = {header.strip(): to_text(value) for header, value in row.items()}
    for header, text in cells.items():
        name = header.removeprefix("__")
        if name == header:
            test["vars"][header] = text
        elif not text.strip() or name.startswith("config:"):
            continue
        elif name.startswith("expected"):
            test["assert"].append(_assertion(text.strip()))
        elif name.startswith("metadata:"):
            key = name.removeprefix("metadata:")
            parts = [part.strip().replace("\\,", ",") for part in re.split(r"(?<!\\),", text)]
            test["metadata"][key.removesuffix("[]")] = parts if key.endswith("[]") else text
        elif name in ("prefix", "suffix"):
            test["options"][name] = text
        elif name != "metric":
            test[name if name in _PLAIN else header] = text
    for number, assertion in enumerate(test["assert"], 1):
        assertion["metric"] = cells.get("__metric") or None
        for column in (f"__expected{number}", *["__expected"] * (number == 1)):
            if threshold := cells.get(f"__config:{column}:threshold"):
                assertion["threshold"] = threshold
    return test


def comma_separated(text: str) -> list[str]:
    """Raises `Lost`. A quoted part may hold commas, and a quote as `""` or `\\"`."""
    parts, end = [], 0
    while end < len(text):
        if not (field := _FIELD.match(text, end)):
            raise Lost("A list of texts has a quote that does not enclose a whole item")
        if field[1] is not None:
            parts.append(re.sub(r'\\(["\\])|"(")', r"\1\2", field[1]))
        elif field[2]:
            parts.append(field[2].strip())
        end = field.end()
    return parts


def _assertion(text: str) -> dict[str, Any]:
    """`TYPE(THRESHOLD):VALUE`. Anything else is the exact answer."""
    if text.startswith("file://") and re.search(r"\.(py|[cm]?js|ts)(:\w+)?$", text):
        return {"type": "python" if ".py" in text else "javascript", "value": text}
    if not (match := _TYPED.fullmatch(text)) or not _TYPES.fullmatch(match[2]):
        return {"type": "equals", "value": text}
    kind, _, threshold, value = match.groups()
    if kind == "similar" and threshold is None:
        threshold = "0.8"  # not the 0.75 of a YAML test
    return {
        "type": _ALIASES.get(kind, kind),
        "value": value and value.strip(),
        "threshold": threshold,
    }
