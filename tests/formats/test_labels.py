import pytest

from shipworthy.formats.labels import to_verdict


@pytest.mark.parametrize(
    ("verdict", "spellings"),
    [
        (True, ["pass", " Yes ", "Y", "TRUE", "1", 1, 1.0, True]),
        (False, ["FAIL", "no", "n", "False", "0", 0, 0.0, False]),
        (None, ["", " ", None, "maybe", "n/a", "tie", 0.5, 2, []]),
    ],
)
def test_spellings(verdict, spellings):
    assert [to_verdict(each) for each in spellings] == [verdict] * len(spellings)
