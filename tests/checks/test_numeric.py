import json

import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark


def numeric(output, expected, **options):
    return mark({"type": "numeric", **options}, output, Case("a", expected=expected))


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("2 + 2 makes 4.", 4),
        ("It costs $1,234.50", "1234.5"),
        ("1000", "1,000"),
        ("3.5", "3,5"),
        ("A loss of -$20", -20),
        ("−3 °C", "-3"),
        ("pages 10-15", 15),
        ("about .5", 0.5),
        ("1, 2,3", 3),
        ("3/4 of it", 0.75),
        ("2.5e3", 2500),
        ("答案是42。", 42),
        (0.1 + 0.2, 0.3),
        ("0", 0),
    ],
)
def test_reads_numbers_as_people_write_them(output, expected):
    assert numeric(output, expected) is PASSED


@pytest.mark.parametrize(
    ("output", "expected"),
    [("42", 4), ("-4", 4), ("1/2", 2), ("5e-12", 1e-12), (str(10**20 + 1), 10**20)],
)
def test_other_numbers_fail(output, expected):
    assert numeric(output, expected) == Mark(0, "wrong_number")


def test_which_number_is_taken():
    assert numeric("1 or 2", 1, take="first") is PASSED
    assert numeric("1 or 2", 2, take="only") == Mark(0, "several_numbers")
    assert numeric("7. A: 1 of 2", 1, take="first", after="A:") is PASSED
    assert numeric("7", 7, after="A:") == numeric("seven", 7) == Mark(0, "no_number")
    assert numeric("1.234,5 €", 1234.5, decimal_comma=True) is PASSED


def test_tolerances_include_their_edge():
    assert numeric("0.90", 0.88, tolerance=0.02) is PASSED
    assert numeric("0.901", 0.88, tolerance=0.02).value == 0
    assert numeric("103", 100, relative_tolerance="3%") is PASSED
    assert numeric("103.1", 100, relative_tolerance="3%").value == 0


@pytest.mark.parametrize("expected", ["many", "3 or 4", True])
def test_expected_must_be_one_number(expected):
    with pytest.raises(FieldError, match="expected: must hold one number"):
        numeric("4", expected)


def test_agrees_with_the_gsm8k_labels(data):
    lines = (data / "gsm8k-solutions/example_model_solutions.jsonl").read_bytes().splitlines()
    agreed = [
        numeric(answer["solution"], row["ground_truth"], after="A:").value == answer["is_correct"]
        for row in map(json.loads, lines)
        for answer in row.values()
        if isinstance(answer, dict)
    ]
    assert (sum(agreed), len(agreed)) == (2640, 2640)


def test_half_a_number_is_no_match_and_passes_no_ban():
    assert numeric("$2.5 billion", "2.5 million") == numeric("–7", 7) == Mark(0, "wrong_number")
    assert numeric(r"\sqrt{2}", 2) == Mark(0, "unreadable_number")
    assert numeric(r"\sqrt{2}", 2, negate=True) == Mark(None, "unreadable_number")


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [("-7", "–7", "7"), ("2.5 million", "2,500,000", "2.5 billion"), ("2.5", "2.50", "5.2")],
)
def test_overlap_and_fields_read_numbers_alike(wanted, right, wrong):
    fields = {"type": "fields", "value": {"n": wanted}, "compare": {"n": "number"}}
    assert [mark(fields, {"n": text}).value for text in (right, wrong)] == [1, 0]
    assert [mark({"type": "overlap", "value": wanted}, t).value for t in (right, wrong)] == [1, 0]
