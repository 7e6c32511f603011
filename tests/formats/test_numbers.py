import pytest

from shipworthy.formats.numbers import to_amount, to_count, to_number


@pytest.mark.parametrize(
    ("text", "number"),
    [(" 1.5 ", 1.5), ("0,125", 0.125), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("-1e-3", -0.001)],
)
def test_numbers_in_cells(text, number):
    assert to_number(text) == number


@pytest.mark.parametrize("value", ["", "n/a", "nan", "1e999", None, [1], 10**400, "1,2,3"])
def test_what_is_no_number(value):
    with pytest.raises(ValueError, match="is not a"):
        to_number(value)


def test_a_comma_before_three_digits_is_ambiguous_except_in_a_count():
    with pytest.raises(ValueError, match="ambiguous"):
        to_amount("1,234")
    assert to_count("1,234") == 1234


def test_thousands_in_other_countries():
    assert to_number("1\u00a0234,567") == 1234.567
    with pytest.raises(ValueError, match="ambiguous"):
        to_count("2.000")


def test_a_blank_is_not_zero():
    assert (to_amount(" "), to_count(None), to_count("0")) == (None, None, 0)
