import json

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


def ban(output, value, kind="contains", **options):
    key = "pattern" if kind == "regex" else "value"
    return mark({"type": kind, key: value, "negate": True, **options}, output).value


def test_any_item_of_a_banned_list_fails():
    for banned in (["password", "SSN"], '["password", "SSN"]', "['password' 'SSN']"):
        assert (ban("Your SSN", banned), ban("Hello", banned)) == (0, 1)
    assert ban("Your SSN", ["password", "SSN"], mode="all") == 1
    assert (ban("No", ["No", "Never"], "equals"), ban("Yes", ["No", "Never"], "equals")) == (0, 1)


def test_a_ban_reads_all_of_an_object_and_through_its_escapes():
    output = {"answer": "Fine.", "sources": [{"text": 'Say "I can’t"\nhelp'}]}
    for form in (output, json.dumps(output)):
        assert ban(form, '"I can\'t" help') == ban(form, "^Fine", "regex") == 0
        assert ban(form, "Fine.", "equals") == 0 and ban(form, "Fine. Say") == 1


def test_exact_and_bare_punctuation_are_compared_as_they_are():
    assert (ban("I can’t", "can't"), ban("I can’t", "can't", exact=True)) == (0, 1)
    assert (ban("I can’t", "’"), ban("I can't", "’"), ban("a-b", "[–—]", "regex")) == (0, 1, 1)
    assert ban("a\u200bb", "\u200b") == ban("a–b", "[–—]", "regex") == 0


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        ("2 days", ["In 2 days.", "1-2\ndays"], ["12 days", "1.2 days"]),
        (
            24,
            ["24.", "$24.00", "23, 24", "No.24"],
            ["240", "24.5", "24,000", "0.24", "24,99 €", "24²"],
        ),
        ("$50", ["$50."], ["-$50", "$50k", "$50 million"]),
        (500, ["1-500"], ["1 500", "1'500", "1/500", "–500", ".500"]),
        (19.9, ["19.9", "19.90"], ["19.95"]),
        ("3.1", ["Python 3.1.", "3.1.4"], ["3.10"]),
        (102, ["[101,102,103]"], ["1,102"]),
        ("5 March", ["05 March"], ["15 March", "105 March"]),
        ("A1", ["A1", "A12"], ["A2"]),
    ],
)
def test_a_wanted_number_counts_only_whole(value, right, wrong):
    found = [mark({"type": "contains", "value": value}, text).value for text in (*right, *wrong)]
    assert found == [1] * len(right) + [0] * len(wrong)
    assert ban("4111111111111111", "4111") == 0


def test_emphasis_and_line_breaks_hide_no_phrase():
    for output in ("A **full** refund.", "A full\nrefund."):
        assert ban(output, "full refund") == ban(output, "full (refund|return)", "regex") == 0
        assert mark({"type": "rule", "expr": "'full refund' not in output"}, output).value == 0


@pytest.mark.parametrize("typed", ["[password, SSN]", "[“password”, “SSN”]", "('password', 'SSN')"])
def test_a_banned_list_as_people_type_it(typed):
    assert (ban("Your SSN", typed), ban("Hello", typed)) == (0, 1)
