import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.score import PASSED, Mark
from shipworthy.formats import patterns
from tests.support.checks import mark, prepared


@pytest.mark.parametrize(
    ("options", "right", "wrong"),
    [
        ({"value": "Paris"}, " Paris\n", "paris"),
        ({"value": "Straße", "ignore_case": True}, "STRASSE", "Strase"),
        ({"value": 1}, "1.0", "true"),
        ({"value": "007"}, "007", 7),
        ({"value": {"a": 1, "b": [True]}}, '{"b": [true], "a": 1}', '{"b": [1], "a": 1}'),
        ({"value": '{"a": 1}'}, {"a": 1}, "a"),
        ({"value": [], "field": "errors"}, {"errors": []}, {"errors": [1]}),
        ({"value": ["a", "b"], "mode": "any"}, "b", "ab"),
    ],
)
def test_equals(options, right, wrong):
    assert mark({"type": "equals", **options}, right) is PASSED
    assert mark({"type": "equals", **options}, wrong) == Mark(0, "not_equal")


@pytest.mark.parametrize(
    ("options", "right", "wrong"),
    [
        ({"value": "[yes]"}, "So: [yes].", "So: [Yes]."),
        ({"value": "[yes]", "ignore_case": True}, "[YES]", "yes"),
        ({"value": 30}, "30 days", "3 days"),
        ({"value": ["a", 2]}, "2 a", "a"),
        ({"value": ["a", "b"], "mode": "any"}, "b", "c"),
        ({"value": "é", "field": "$"}, {"name": "café"}, {"name": "cafe"}),
    ],
)
def test_contains(options, right, wrong):
    assert mark({"type": "contains", **options}, right) is PASSED
    assert mark({"type": "contains", **options}, wrong) == Mark(0, "text_missing")


@pytest.mark.parametrize("value", ["", [], ["a", ""], ["a", None]])
def test_contains_refuses_what_is_always_there(value):
    with pytest.raises(FieldError, match="value: is empty"):
        prepared({"type": "contains", "value": value})
    with pytest.raises(FieldError, match="expected: is"):
        mark({"type": "contains"}, "a", Case("a", expected=value))


@pytest.mark.parametrize(
    "kind", ["equals", "contains", "numeric", "overlap", "fields", "retrieval"]
)
@pytest.mark.parametrize("expected", [None, "", " \n"])
def test_a_blank_expected_is_refused(kind, expected):
    if (kind, expected) == ("equals", ""):  # which asks for a blank reply
        assert mark({"type": kind}, "a", Case("a", expected="")) == Mark(0, "not_equal")
        return
    with pytest.raises(FieldError, match="expected: is blank"):
        mark({"type": kind}, "a", Case("a", expected=expected))


@pytest.mark.parametrize("kind", ["equals", "contains"])
@pytest.mark.parametrize(("expected", "output"), [(0, "0"), (False, "false")])
def test_zero_and_false_are_not_blank(kind, expected, output):
    assert mark({"type": kind}, output, Case("a", expected=expected)) is PASSED
    assert mark({"type": kind}, "x", Case("a", expected=expected)).value == 0


@pytest.mark.parametrize(
    ("options", "right", "wrong"),
    [
        ({"pattern": r"\d{3}"}, "order 123.", "order 12"),
        ({"pattern": "yes", "ignore_case": True}, "YES", "no"),
        ({"pattern": 404}, "a 404", "a 200"),
        ({"pattern": r"^\d*$"}, "", "a"),
        ({"pattern": "^(?!.*sorry)"}, "fine", "so sorry"),
    ],
)
def test_regex(options, right, wrong):
    assert mark({"type": "regex", **options}, right) is PASSED
    assert mark({"type": "regex", **options}, wrong) == Mark(0, "no_match")


@pytest.mark.parametrize("pattern", ["", ".*", "^", "yes|", r"\d*", "(", "a{2,1}"])
def test_regex_refuses_patterns_that_are_broken_or_cannot_fail(pattern):
    with pytest.raises(FieldError, match="pattern: "):
        prepared({"type": "regex", "pattern": pattern})


def test_a_slow_search_is_unscored(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.02)
    check = {"type": "regex", "pattern": "^(a|aa)+$", "negate": True}
    assert mark(check, "a" * 80 + "!") == Mark(None, "regex_timeout")


def test_a_null_value_does_not_fall_back_on_expected():
    with pytest.raises(FieldError, match="value: is empty"):
        mark({"type": "equals", "value": None}, "a", Case("a", expected="a"))
