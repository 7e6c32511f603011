"""Tells a model's answer from the reasoning that it wrote between `<think>` tags."""

import re
from collections.abc import Iterator

_has_tag = re.compile(r"</?think(?:ing)?>", re.IGNORECASE).search
_OTHER_TAG = re.compile(
    r"<(/?)(?:thought|seed:think)>|\[(/?)THINK\]|◁(/?)think▷"
    r"|<\|channel\|>analysis<\|message\|>|(<\|channel\|>final)<\|message\|>"
)
"""As Gemini, Seed, Magistral, Kimi and gpt-oss write it."""
_TAG_OR_QUOTATION = re.compile(
    r"""(?s:```.*?```)|`[^`\n]*`|(?<!\\)"(?:[^"\\\n]|\\.)*+"|<(/?)(think(?:ing)?)>""", re.IGNORECASE
)
_within_sentence = re.compile(r"(?:[\w,:*-] +|[`'\"‘“(\[*])\Z").search
_ends_reasoning = re.compile(r"[ \t]*\n\s*\S|[\w{]").match
_named_as_tag = re.compile(r" (?:tags?|blocks?|tokens?|elements?|is an?|is the|and <)\W").match


def without_reasoning(text: str) -> tuple[str, int]:
    """The answer, and where it begins in the text.

    Reasoning may lack its opening tag, which a chat template put in the prompt, or be cut off. A
    tag that is quoted, in code or a word of a sentence belongs to the answer.
    """
    given, text = text, _OTHER_TAG.sub(_as_think, text)
    if not _has_tag(text):
        return given, 0
    pieces, position, begins = list[str](), 0, None
    for start, end in [*_reasoning(text), (len(text), len(text))]:
        piece = text[position:start]
        if begins is None and piece.strip():
            begins = start - len(piece.lstrip())
        pieces.append(piece)
        position = end
    if len(pieces) == 1:
        return given, 0
    return "".join(pieces).strip(), begins or 0


def _as_think(tag: re.Match[str]) -> str:
    return "</think>" if any(tag.groups()) else "<think>"


def _reasoning(text: str) -> Iterator[tuple[int, int]]:
    position, opened = 0, False
    while found := _TAG_OR_QUOTATION.search(text, position):
        start, position = found.span()
        if not found[2]:
            continue
        mentioned = _within_sentence(text, max(start - 8, 0), start)
        if not found[1]:
            opened = True
            if not (mentioned or _named_as_tag(text, position)):
                closing = re.compile(f"(?<!`)</{found[2]}>|</{found[2]}>(?!`)", re.IGNORECASE)
                position = end.end() if (end := closing.search(text, position)) else len(text)
                yield start, position
        elif not opened and (not mentioned or _ends_reasoning(text, position)):
            opened = True
            yield 0, position
