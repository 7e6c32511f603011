import pytest

from shipworthy.core.ledger import Revocation
from tests.support.evidence import NOW, baseline_of, calibration, decided, found, gate, suite

DROP = gate(max_drop=0.02)
CASES = suite((10, "1"))
RUNS = suite((10, "11111"))


def test_without_a_baseline_absolute_rules_still_apply():
    assert found(DROP, CASES).status == "no_baseline"
    assert found(DROP, CASES, baseline_of(suite((10, [{"valid": 1}])))).status == "no_baseline"
    assert found(gate(max_drop=0.02, min=0.5), suite((1, "0"))).concerns == ["fail", "no_baseline"]


@pytest.mark.parametrize(
    "events",
    [
        [baseline_of(RUNS, checks={"ok": "v0"})],
        [baseline_of(RUNS), baseline_of(RUNS, id="rival")],
        [baseline_of(suite((4, "11111")))],
        [baseline_of(RUNS), Revocation(at=NOW, revokes="base")],
        [baseline_of(RUNS), baseline_of(suite((10, [{"valid": 1}])), id="next", parents=["base"])],
    ],
    ids=["other version", "rivals", "under half", "revoked", "check dropped"],
)
def test_a_baseline_that_cannot_answer_is_incomparable(events):
    assert found(DROP, CASES, *events).status == "incomparable"


def test_the_newest_baseline_of_a_line_counts():
    newer = baseline_of(suite((10, "00000")), id="next", parents=["base"])
    assert found(DROP, CASES, baseline_of(RUNS), newer).comparison.baseline == "next"


def test_only_unchanged_cases_are_compared():
    base = baseline_of(suite((7, "11111")) | {"gone": "11111"})
    finding = found(DROP, suite((5, "1"), (5, "0")), base, hashes={"c005": "x", "c006": "x"})
    counts = finding.comparison
    assert (counts.compared, counts.changed, counts.new, counts.removed) == (5, 2, 3, 1)
    assert (finding.status, finding.value, counts.current) == ("pass", 0.5, 1)


def test_a_segment_is_new_only_if_no_baseline_had_it():
    gates = {"gate": gate(max_drop=0.02, by="language")}
    groups = {"gate": {"de": ["new-de"], "en": list(CASES), "fr": ["new-fr"]}}
    base = baseline_of(RUNS, segments={"language": ["de", "en"]})
    decision = decided(gates, CASES | {"new-de": "1", "new-fr": "1"}, base, groups=groups)
    assert [row.status for row in decision.gates] == ["incomparable", "pass", "no_baseline"]


def test_a_case_that_was_not_judged_is_compared_without_the_judge():
    base = baseline_of(suite((10, [{"ok": 1, "judge": 0}] * 5)))
    both = gate(check=["ok", "judge"], max_drop=0.02)
    finding = found(both, suite((10, "0")), base, calibration())
    assert (finding.baseline, finding.status) == (1, "fail")
