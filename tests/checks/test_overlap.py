import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.score import Mark
from tests.support.checks import mark


@pytest.mark.parametrize(
    ("measure", "output", "value", "share"),
    [
        ("token_f1", "Sat, the CAT!", "the cat sat", 1),
        ("token_f1", "cat cat cat", "the cat", 2 / 5),
        ("token_f1", "", "the cat", 0),
        ("token_f1", "东京", "东京都", 4 / 5),
        ("token_f1", "किताब", "कातिब", 0),
        ("token_f1", "a dog", ["the cat", "the dog"], 1 / 2),
        ("rouge_l", "the gunman kill police", "police killed the gunman", 1 / 2),
        ("rouge_l", "a c", "a b c d", 2 / 3),
        ("edit_ratio", "kitten", "sitting", 4 / 7),
    ],
)
def test_measures(measure, output, value, share):
    found = mark({"type": "overlap", "measure": measure, "value": value}, output)
    assert found.value == pytest.approx(share)


def test_threshold_makes_it_pass_or_fail():
    check = {"type": "overlap", "value": "a b", "threshold": 0.6}
    assert mark(check, "a c") == Mark(0, "low_overlap", 0.5)
    assert mark(check, "a b c").value == 1


def test_limits():
    with pytest.raises(FieldError, match="holds no word"):
        mark({"type": "overlap", "value": "?!"}, "a")
    check = {"type": "overlap", "measure": "edit_ratio", "value": "a" * 200_000}
    assert mark(check, "b" * 200_000) == Mark(None, "too_long")
