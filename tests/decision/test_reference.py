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


def test_a_gate_that_compared_nothing_does_not_ship():
    assert decided(DROP, CASES).exit_code == 3
    assert (
        decided(gate(metric="cost_usd", max_increase=0.1), {"a": [{"cost_usd": 1}]}).exit_code == 3
    )
    assert decided(gate(max_drop=0.02, min=0.5), CASES).verdict == "warn"


def test_a_new_segment_warns_unless_the_old_cases_are_gone():
    gates, base = {"gate": gate(max_drop=0.02, by="language")}, baseline_of(RUNS)
    groups = {"gate": {"en": list(CASES), "fr": ["new"]}}
    assert decided(gates, CASES | {"new": "1"}, base, groups=groups).verdict == "warn"
    only_new = {"gate": {"fr": ["new"]}}
    assert decided(gates, {"new": "0"}, base, groups=only_new).verdict == "review"


@pytest.mark.parametrize(
    ("versions", "status"),
    [
        ({"was": "v1"}, "fail"),
        ({"was": "v1", "ok": "v0"}, "fail"),
        ({"was": "v0"}, "no_baseline"),
    ],
    ids=["renamed", "names swapped", "renamed and edited"],
)
def test_a_renamed_check_keeps_its_baseline(versions, status):
    runs = [{name: name == "was" for name in versions}] * 5
    base = baseline_of(suite((10, runs)), checks=versions)
    assert found(DROP, suite((10, "0")), base).status == status
