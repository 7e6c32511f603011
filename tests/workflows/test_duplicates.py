import random

import pytest

from shipworthy.workflows import duplicates
from shipworthy.workflows.duplicates import near_duplicates

QUESTION = "how long do I have to send back a tent that I bought in your shop last winter"


def sentences(size, length=25):
    draw = random.Random(1)
    return [[f"w{draw.randrange(5000)}" for _ in range(length)] for _ in range(size)]


def test_case_punctuation_and_one_word_in_many_do_not_matter():
    texts = [QUESTION, "where is my order", QUESTION.upper() + "?!", QUESTION + " please", "", ""]
    assert near_duplicates(texts) == [[0, 2, 3]]


@pytest.mark.parametrize(
    "texts", [[], ["one"], ["cancel my order", "track my order"], ["👍", "👎"], ["a b c", "c b a"]]
)
def test_different_texts_stay_apart(texts):
    assert near_duplicates(texts) == []


def test_text_without_spaces():
    text = "请问我上个月在你们商店买的帐篷还可以退货吗谢谢"
    assert near_duplicates([text, "我的订单在哪里", text + "你"]) == [[0, 2]]


@pytest.mark.parametrize("size", [12, 2000])
@pytest.mark.parametrize("template", ["", " ".join(f"t{n}" for n in range(300))], ids=len)
def test_exactly_the_planted_pairs_are_found(size, template):
    texts = sentences(size)
    texts += [[*text[:9], "changed", *text[10:]] for text in texts[:5]]
    found = near_duplicates([f"{template} {' '.join(text)}" for text in texts])
    assert found == [[n, size + n] for n in range(5)]


def test_comparisons_stay_linear_when_every_text_is_alike(monkeypatch):
    compared, candidates = [], duplicates._candidates
    monkeypatch.setattr(
        duplicates, "_candidates", lambda *a: (compared.append(p) or p for p in candidates(*a))
    )
    families = [" ".join(text) for text in sentences(20, 60)]
    groups = near_duplicates([f"{families[n % 20]} n{n}" for n in range(4000)])
    assert sorted(map(len, groups)) == [200] * 20
    assert len(compared) <= duplicates.BANDS * 4000
