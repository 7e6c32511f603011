import csv
import json
from collections import defaultdict
from statistics import mode

import numpy as np
import pytest

from shipworthy.stats.agreement import cohen_kappa, kappa_interval, krippendorff_alpha

CELLS = [(True, True), (True, False), (False, True), (False, False)]


def table(*counts):
    return [cell for cell, count in zip(CELLS, counts, strict=True) for _ in range(count)]


def test_kappa_of_known_tables():
    assert cohen_kappa(iter(table(20, 5, 10, 15))) == pytest.approx(0.4)
    assert cohen_kappa(table(90, 0, 10, 0)) == 0
    assert cohen_kappa(table(0, 5, 5, 0)) == -1


@pytest.mark.parametrize("pairs", [[], table(30, 0, 0, 0)])
def test_kappa_is_undefined_without_variety(pairs):
    assert cohen_kappa(pairs) is None
    assert kappa_interval(pairs, [True, False]) is None


def test_the_interval_is_seeded_and_doubts_a_perfect_record():
    pairs = table(40, 0, 0, 10)
    low, high = kappa_interval(pairs, [True, False])
    assert 0.7 < low < high < 1
    assert kappa_interval(reversed(pairs), [False, True]) == (low, high)


def test_the_interval_covers_the_true_kappa():
    shares = a, u, w, d = 0.85 * 0.95, 0.85 * 0.05, 0.15 * 0.2, 0.15 * 0.8
    true = 2 * (a * d - u * w) / ((a + u) * (u + d) + (a + w) * (w + d))
    samples = np.random.default_rng(0).multinomial(150, shares, 400)
    intervals = [kappa_interval(table(*counts), [True, False]) for counts in samples]
    assert 0.87 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.95


@pytest.mark.parametrize(
    ("level", "alpha"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_alpha_of_krippendorffs_worked_example(level, alpha):
    units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3"
    ratings = (list(map(int, unit)) for unit in units.split())
    assert krippendorff_alpha(ratings, level) == pytest.approx(alpha, abs=5e-4)


@pytest.mark.parametrize("units", [[], [[1], [2]], [[1, 1], [1, 1], [2]]])
def test_alpha_is_undefined_without_variety(units):
    assert krippendorff_alpha(units, "interval") is None


def test_pandalm(data):
    items = json.loads((data / "pandalm/testset-v1.json").read_bytes())
    labels = {item["idx"]: [item[f"annotator{n}"] for n in (1, 2, 3)] for item in items}
    assert krippendorff_alpha(labels.values(), "nominal") == pytest.approx(0.8642, abs=5e-5)

    verdicts = json.loads((data / "pandalm/gpt-3.5-turbo-testset-v1.json").read_bytes())
    codes = {"Tie": 0, "1": 1, "2": 2}
    scored = [verdict for verdict in verdicts if verdict["gpt_result"] in codes]
    pairs = [(mode(labels[verdict["idx"]]), codes[verdict["gpt_result"]]) for verdict in scored]
    assert len(verdicts) - len(scored) == 25
    assert cohen_kappa(pairs) == pytest.approx(0.4929, abs=5e-5)
    low, high = kappa_interval(pairs, codes.values())
    assert 0.44 < low < 0.4929 < high < 0.55


@pytest.mark.parametrize(
    ("level", "alpha"), [("nominal", 0.0468), ("ordinal", 0.0377), ("interval", 0.0484)]
)
def test_llm_rubric(data, level, alpha):
    sheet = (data / "llm-rubric/human_judges_synth_all_FIXED_ANON.tsv").read_text("utf-8")
    ratings = defaultdict(list)
    for row in csv.DictReader(sheet.splitlines(), delimiter="\t"):
        if rating := float(row["Q0"] or 0):
            ratings[row["text_id"]].append(rating)
    assert krippendorff_alpha(ratings.values(), level) == pytest.approx(alpha, abs=5e-5)
