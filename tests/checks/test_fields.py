import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.score import Mark
from tests.support.checks import mark


def fields(output, expected, **options):
    return mark({"type": "fields", **options}, output, Case("a", expected=expected))


def test_scores_the_share_of_right_fields():
    expected = '{"id": 1, "buyer": {"name": "Ada", "vat": null}, "paid": true}'
    output = {"id": 1.0, "buyer": {"name": "Ada"}, "paid": 1, "extra": 0}
    assert fields(output, expected) == Mark(0.75, "wrong_fields")
    assert fields(expected, expected) == Mark(1)
    assert fields("[]", expected) == Mark(0, "wrong_type")
    assert fields("Sure!", expected) == Mark(0, "invalid_json")


@pytest.mark.parametrize(
    ("how", "expected", "right", "wrong"),
    [
        ("exact", [1, 2], [1, 2], [2, 1]),
        ("text", "Acme Ltd", " ACME  ltd", "Acme"),
        ("number", 1200.5, "$1,200.51", "1200.52"),
        ("number", 3, 3.0, "3 or 4"),
        ("date", "2025-03-04", "March 4th, 2025", "03/04/2025"),
        ("date", "4 Mar 2025", "2025-03-04T10:00:00Z", "2025-04-03"),
        ("date_dmy", "2025-03-04", "04.03.2025", "03.04.2025"),
        ("date_mdy", "2025-03-04", "3/4/2025", "4/3/2025"),
        ("unordered", [{"n": 1}, "a", "a"], ["a", {"n": 1.0}, "a"], ["a", {"n": 1}]),
    ],
)
def test_comparators(how, expected, right, wrong):
    options = {"compare": {"a.b": how}, "tolerance": 0.01}
    values = [
        fields({"a": {"b": found}}, {"a": {"b": expected}}, **options).value
        for found in (right, wrong, None)
    ]
    assert values == [1, 0, 0]


@pytest.mark.parametrize(
    ("expected", "message"),
    [("prose", "must be a mapping"), ({}, "must be a mapping"), ({"on": "3/4/2025"}, "date_dmy")],
)
def test_an_unusable_expected_is_refused(expected, message):
    with pytest.raises(FieldError, match=message):
        fields({}, expected, compare={"on": "date"})
