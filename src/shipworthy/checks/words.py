"""Text as words, in any script."""

from functools import cache
from typing import Any
from unicodedata import normalize


def words(text: str) -> list[str]:
    """Lower-case words. In scripts that are written without spaces, each character is one."""
    found: list[str] = _word().findall(normalize("NFKC", text).casefold())
    return found


@cache
def _word() -> Any:
    import regex

    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    return regex.compile(rf"[^\W{unspaced}]+|[{unspaced}]")
