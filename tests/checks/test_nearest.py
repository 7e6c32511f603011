import random

import numpy as np
import pytest

from shipworthy.checks import nearest
from shipworthy.checks.nearest import WordIndex


def test_agrees_with_dense_tf_idf_and_never_overstates(monkeypatch):
    chance, vocabulary = random.Random(1), [f"w{n}" for n in range(60)]
    texts = [chance.choices(vocabulary, k=8) for _ in range(250)]
    counts = np.array([[text.count(word) for word in vocabulary] for text in texts])
    weights = counts * (np.log(201 / (1 + (counts[:200] > 0).sum(axis=0))) + 1)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    exact = (weights[200:] @ weights[:200].T).max(axis=1)
    index = WordIndex([" ".join(text) for text in texts[:200]])

    def likeness():
        return np.array([index.nearest(" ".join(text))[1] for text in texts[200:]])

    assert likeness() == pytest.approx(exact)
    monkeypatch.setattr(nearest, "POSTINGS", 30)
    assert (likeness() > 0).all() and (likeness() <= exact + 1e-9).all()


def test_a_rare_word_finds_its_text_among_many_alike():
    index = WordIndex([f"where is order {n}" for n in range(5000)])
    assert index.nearest("Where is my order 4321?")[0] == 4321
