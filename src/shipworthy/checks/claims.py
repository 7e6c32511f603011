"""A reply cut into the sentences that a judge rules on, one by one."""

import re
from math import ceil
from typing import Any

from shipworthy.core.encoding import to_text

MOST_CLAIMS = 100
"""Beyond it, neighbouring sentences share a claim: providers limit the size of a schema."""

_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(
    r"""[.!?]["'”’)*]*(?:\ ?\[[^][]{1,40}\])*+(?=\s)  # a citation stays with its sentence
    | [。！？।؟]""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(r"\b(?:[^\W\d]|Mrs?|Ms|Dr|Prof|St|No|Inc|Ltd|vs|approx)\Z")


def claims_in(output: Any) -> list[str]:
    """The sentences of a text, or of each item of a list. No word of it is left out."""
    items = output if isinstance(output, list) else [output]
    lines = (line for item in items for line in to_text(item).splitlines())
    found = [text for line in lines for text in _sentences(line) if any(map(str.isalnum, text))]
    size = ceil(len(found) / MOST_CLAIMS) or 1
    return [" ".join(found[start : start + size]) for start in range(0, len(found), size)]


def _sentences(line: str) -> list[str]:
    bullet = _BULLET.match(line)
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(line, bullet.end() if bullet else 0):
        if end[0] != "." or not _ABBREVIATION.search(line, max(0, end.start() - 6), end.start()):
            sentences.append(line[start : end.end()].strip())
            start = end.end()
    return [*sentences, line[start:].strip()]
