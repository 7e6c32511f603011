import pytest

from shipworthy.formats.patterns import compile_pattern
from shipworthy.workflows.promptfoo.config import Lost
from shipworthy.workflows.promptfoo.regexes import from_javascript

# A pattern, a text that it matches in JavaScript, and one that it does not.
MATCHES = [
    (r"\d\s€", "5\xa0€", "٥ €"),
    (r"a\sb", "a\ufeffb", "a\x85b"),
    (r"^[^\S\n]\w$", "\u202fa", " é"),
    (r"\bcaf\b", "café", "cafe"),
    (r"a.b$", "a-b", "a\rb"),
    (r"b$", "ab", "ab\n"),
    (r"(?<q>['\"])x\k<q>", "'x'", "'x\""),
    (r"^(a)?b\1$", "b", "ab"),
    (r"\Aa{,2}", "Aa{,2}", "aa"),
    (r"\p{L}", "p{L}", "x"),
    (r"^[[:alpha:]]$", "a]", "b"),
    (r"^[\w-.]+$", "a-b.c", "a,b"),
    (r"a[^]b|[]", "a\nb", "ab"),
    (r"[\u0080-\uffff]", "😀", "plain"),
]


@pytest.mark.parametrize(("pattern", "yes", "no"), MATCHES)
def test_a_pattern_keeps_its_meaning(pattern, yes, no):
    compiled = compile_pattern(from_javascript(pattern))
    assert compiled.search(yes) and not compiled.search(no)


@pytest.mark.parametrize(
    "pattern",
    ["(?i)a", "(?P<n>a)", "a++", "[z-a]", "a\\", "[😀😎]", "😀+", r"\ud83d", r"\12", r"(a|(b))+\2"],
)
def test_what_is_invalid_or_has_no_equal_is_lost(pattern):
    with pytest.raises(Lost):
        from_javascript(pattern)
