import pytest

from shipworthy.core.options import Duration, Percent, listed


@pytest.mark.parametrize(
    ("written", "seconds"), [("500ms", 0.5), (90, 90), ("1.5 m", 90), ("2h", 7200), ("1w", 604800)]
)
def test_durations(written, seconds):
    assert Duration.parse(written) == seconds


@pytest.mark.parametrize("written", ["", "0s", "-1s", "3 days", "1h30m", "nan", "inf", True])
def test_what_is_no_duration(written):
    with pytest.raises(ValueError, match="such as 500ms"):
        Duration.parse(written)


def test_percentages():
    assert [Percent.parse(written) for written in ("15%", 0.15, "250%", 0)] == [0.15, 0.15, 2.5, 0]


@pytest.mark.parametrize("written", [15, "-1%", "%", "nan"])
def test_what_is_no_percentage(written):
    with pytest.raises(ValueError, match="such as 15%"):
        Percent.parse(written)


def test_one_name_or_several():
    assert [listed(names) for names in (None, "ab", ["a", "b"])] == [[], ["ab"], ["a", "b"]]
