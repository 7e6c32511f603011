from decimal import Decimal

import pytest

from shipworthy.formats.numerals import numerals_in


def values(text):
    return [numeral.value for numeral in numerals_in(text)]


@pytest.mark.parametrize(
    ("number", "texts"),
    [
        ("-7", ["low: –7 °C", "‑7", "－７", "−7", "**-7**", "-**7**", "minus 7", "is —7", "$-7$"]),
        ("-80", ["-\\$80", "-₹80", "-USD 80", "-US$80", "$-80", "USD -80", "-€ 80", "-Rs. 80"]),
        ("80", ["USD80", "the total—80 euros", "80 kg of CO2", "80 m²", "80 cm^{2}", "80m", "٨٠"]),
        ("6250", [r"\boxed{6{,}250}", r"6\,250", r"6,\!250", "6\u2009250", "6’250", "6.25k"]),
        ("0.125", [r"\frac{1}{8}", r"\dfrac18", "⅛", "1 / 8", "2^{-3}", "2⁻³", "0,125"]),
        ("-0.125", [r"-\frac{1}{8}", r"\frac{-1}{8}"]),
        ("1.5", ["1 1/2", "1½", r"1\frac{1}{2}", "1,5"]),
        ("240000", ["₹2,40,000", "2.4 lakh", "24万", "240.000,00"]),
        ("4000000", ["4 × 10^6", r"4\times10^{6}", "4·10⁶", "4 x 10**6", "4.000.000", "$4m"]),
        ("2500000", ["2.5 million", "$2.5M", r"2.5\text{ million}", "2 million 500 thousand"]),
        ("18", ["18 months [1].", "18 months [1, 2][^3]", "18【4:0†source】", "[18]"]),
    ],
)
def test_a_number_is_read_whole(number, texts):
    assert {text: values(text) for text in texts} == {text: [Decimal(number)] for text in texts}


@pytest.mark.parametrize(
    "text",
    [
        r"\sqrt{2}",
        "2√3",
        r"3\pi",
        "3:30",
        "1.2.3",
        "2025-03-31",
        "3/31/2025",
        r"\frac{x}{8}",
        "2^n",
        "1/0",
        "9^9999999",
    ],
)
def test_what_is_no_plain_number_is_not_read_in_part(text):
    assert values(text) == [None]


def test_signs_and_scales_beyond_markup():
    halves = ["x = - 0.5", r"x = - \frac{1}{2}", r"-\left(\frac{1}{2}\right)"]
    assert list(map(values, halves)) == [[Decimal("-0.5")]] * 3
    millions = [
        "**2.5** million",
        r"\(2.5\) million",
        r"2.5 \text{ million}",
        "$2.5 M",
        "2,5 millones",
    ]
    assert list(map(values, millions)) == [[2_500_000]] * 5
    assert values("π/3") == values(r"0.\overline{3}") == [None]


def test_what_stands_beside_a_number_is_not_part_of_it():
    texts = [r"\boxed{42^{\circ}}", "__42__", "42千米", "**Total**—42", "x_1 is 42"]
    assert list(map(values, texts)) == [[42]] * len(texts)


def test_neighbours_stay_apart():
    assert values("10-15, 10 minus 7, 3 books") == [10, 15, 10, 7, 3]
    assert values("1 millón, 2 millones") == [1_000_000, 2_000_000]
    assert values("2 million in 2024, or 5 more") == [2_000_000, 2024, 5]
