import pytest
from msgspec.structs import replace

from shipworthy.core.attempt import Memory
from shipworthy.core.ledger import Ledger, Revocation
from shipworthy.decision.verdict import decide
from tests.support.evidence import (
    NOW,
    baseline_of,
    decided,
    evidence_of,
    found,
    gate,
    policy_of,
    quarantine,
    sample_of,
    suite,
)

BOTH = baseline_of(suite((50, [{"ok": 1, "valid": 1}] * 5)))


def two_fall(valid_falls):
    """Two failures of `ok` give p = 1/36, which lies between 0.05 / 2 and 0.05."""
    return {
        case: [{"ok": index >= 2, "valid": index >= valid_falls}]
        for index, case in enumerate(BOTH.hashes)
    }


@pytest.mark.parametrize(
    ("other", "valid_falls", "status"),
    [
        ({"max_drop": "calibrated"}, 0, "pass"),
        ({"max_drop": "calibrated"}, 9, "fail"),
        ({"max_drop": "calibrated", "tier": "advisory"}, 0, "fail"),
        ({"max_drop": "calibrated", "check": "grade"}, 0, "fail"),
        ({"min": 0.5}, 0, "fail"),
        ({}, 0, "fail"),
    ],
)
def test_holm_shares_the_rate_among_a_tier_s_tests(other, valid_falls, status):
    gates = {"ok": gate(max_drop="calibrated"), "other": gate(**{"check": "valid"} | other)}
    assert found(gates, two_fall(valid_falls), BOTH).status == status


def test_a_test_without_a_baseline_still_takes_its_share():
    gates = {"ok": gate(max_drop="calibrated"), "new": gate(check="valid", max_drop="calibrated")}
    assert found(gates, two_fall(0), baseline_of(suite((50, "11111")))).status == "pass"


def test_the_contract_sets_the_false_block_rate():
    strict = policy_of(gate(max_drop="calibrated"), false_block_rate=0.01)
    assert found(strict, two_fall(0), BOTH).status == "pass"


def test_another_gate_s_drop_cannot_clear_one_too_small_to_tell():
    gates = {
        "tiny": gate(max_drop="calibrated", where={"tags": "x"}),
        "lenient": gate(check="valid", max_drop=0.5),
    }
    cases = two_fall(9)
    finding = found(gates, cases, BOTH, groups={"tiny": {"": ["c001", "c002"]}})
    assert finding.status == "inconclusive"


def test_each_segment_is_a_row():
    groups = {"gate": {"de": ["a"], "en": ["b", "c"]}}
    decision = decided(gate(min=0.6, by="language"), {"a": "0", "b": "1", "c": "1"}, groups=groups)
    assert [(row.label, row.status) for row in decision.gates] == [
        ("gate[de]", "fail"),
        ("gate[en]", "pass"),
    ]


def test_a_quarantined_case_shows_but_does_not_count():
    finding = found(gate(), {"flaky": "10", "sound": "11"}, quarantine("flaky"))
    assert (finding.status, finding.cases) == ("pass", 1)
    assert [(case.id, case.score) for case in finding.quarantined] == [("flaky", 0.5)]


@pytest.mark.parametrize(
    ("events", "critical"),
    [
        ([quarantine("flaky", days=0)], []),
        ([quarantine("flaky")], ["flaky"]),
        ([quarantine("flaky"), Revocation(at=NOW, revokes="q-flaky")], []),
    ],
    ids=["expired", "critical", "released"],
)
def test_a_quarantine_that_does_not_hold(events, critical):
    assert found(gate(), {"flaky": "0", "sound": "1"}, *events, critical=critical).status == "fail"


def test_quarantining_every_case_is_no_pass():
    assert found(gate(), {"a": "0"}, quarantine("a")).status == "unscored"


def test_evidence_cannot_answer_a_gate_that_is_newer():
    ran = policy_of(gate())
    evidence = evidence_of(ran, {"a": "1"})
    narrow = replace(evidence, roster=replace(evidence.roster, read={"ok": ["some-cases"]}))
    edited = policy_of(gate(), {"ok": replace(ran.checks["ok"], version="v2")})
    for policy, stored, why in (
        (edited, evidence, "check `ok` is newer"),
        (policy_of(gate(by="language")), evidence, "`where` or `by` is newer"),
        (ran, narrow, "did not score `ok` on all"),
    ):
        decision = decide(policy, stored, Ledger(), Memory(), NOW)
        assert (decision.gates[0].status, decision.exit_code) == ("unscored", 4)
        assert why in decision.gates[0].notes[0]


def test_a_gate_that_names_no_check_ignores_what_turns_out_graded():
    policy = policy_of(gate(check=["ok", "custom"]), sweeping=frozenset(["gate"]))
    assert found(policy, {"a": [{"ok": 1, "custom": 0.7}]}).status == "pass"
    assert found(policy, {"a": [{"ok": 1, "custom": 0}]}).status == "fail"


def test_an_informational_gate_just_shows_a_graded_score():
    finding = found(gate(check="grade", tier="informational"), {"a": [{"grade": 0.7}]})
    assert (finding.status, finding.value) == ("pass", 0.7)


def test_samples_drawn_for_their_outcome_count_only_where_they_cannot_bias():
    extra = [sample_of("", 0, 0, purpose=purpose) for purpose in ("unstable", "streak")]
    gates = {"zero": gate(), "floor": gate(min=0.1), "drop": gate(max_drop=0.0)}
    zero, floor, drop = decided(gates, {"a": [1, *extra]}, baseline_of({"a": "111"})).gates
    assert (zero.value, floor.value, drop.comparison.current) == (1 / 3, 1 / 2, 1)
