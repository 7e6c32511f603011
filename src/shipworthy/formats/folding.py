"""Text as its reader sees it: whatever looks the same is made the same."""

import re
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from shipworthy.formats.patterns import compile_pattern, search

_ALIKE = {
    "'": "‘’‚‛ʼʹ′´ꞌ",
    '"': "“”„‟″",
    "-": "‐‑‒–−˗",  # an em dash looks different, and some teams ban it
    "\n": "\x85\u2028\u2029",
    " ": "\u1680\u2800",
}
_PUNCTUATION = str.maketrans({odd: plain for plain, odds in _ALIKE.items() for odd in odds})
_TO_LATIN = str.maketrans(
    "аеорсухіјѕԁһАВЕКМНОРСТХІЈЅοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "aeopcyxijsdhABEKMHOPCTXIJSoABEZHIKMNOPTYX"
)
# NFKC would turn 10² into 102, and 1½ into 11/2.
_NOT_RAISED = re.compile(r"[^²³¹⁰⁴-⁻¼-¾⅐-⅞]+")
_has_greek_or_cyrillic = re.compile(r"[\u0391-\u052f]").search
_has_latin = re.compile(r"[A-Za-z]").search
_PATTERN_PARTS = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]])*\])|\w[\u0300-\u036f]+|[^\x00-\x7f]+")


def fold(text: str) -> str:
    """With plain quotes, hyphens, spaces and letter forms, and nothing that is invisible."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    text = visible(text).translate(_PUNCTUATION)
    text = _NOT_RAISED.sub(lambda run: normalize("NFKC", run[0]), text).translate(_PUNCTUATION)
    return re.sub(r"\w+", _in_one_script, text) if _has_greek_or_cyrillic(text) else text


def as_prose(text: str) -> str:
    """Without Markdown's emphasis, and on one line: a phrase may be broken anywhere."""
    return " ".join(text.replace("*", "").replace("`", "").replace("__", "").split())


def visible(text: str) -> str:
    return text if text.isascii() else _invisible().sub("", text)


def fold_data(value: Any) -> Any:
    """The same for every text within a value."""
    if isinstance(value, dict):
        return {fold_data(key): fold_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [fold_data(item) for item in value]
    return fold(value) if isinstance(value, str) else value


def has_words(text: str) -> bool:
    """A search for punctuation alone, such as a curly quote, is about that very character."""
    return any(map(str.isalnum, text))


def finds_folded(pattern: str, text: str, ignore_case: bool = False) -> bool:
    """Whether a regular expression that is not in a text is found once both are folded."""
    plain_pattern, plain_text = _fold_pattern(pattern), fold(text)
    if (plain_pattern, plain_text) == (pattern, text):
        return False
    return bool(search(compile_pattern(plain_pattern, ignore_case), plain_text))


def words(text: str) -> list[str]:
    """Lower-case words. In scripts that are written without spaces, each character is one."""
    found: list[str] = _word().findall(fold(text).casefold())
    return found


def _in_one_script(word: re.Match[str]) -> str:
    return word[0].translate(_TO_LATIN) if _has_latin(word[0]) else word[0]


@lru_cache(256)
def _fold_pattern(pattern: str) -> str:
    """Its literal text folded. Escapes and character classes name characters on purpose."""
    if pattern.isascii() or not has_words(pattern):
        return pattern
    return _PATTERN_PARTS.sub(lambda part: part[1] or re.escape(fold(part[0])), pattern)


@cache
def _invisible() -> Any:
    return compile_pattern(r"\p{Default_Ignorable_Code_Point}+")


@cache
def _word() -> Any:
    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    return compile_pattern(rf"[^\W{unspaced}]+|[{unspaced}]")
