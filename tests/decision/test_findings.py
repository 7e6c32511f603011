from itertools import combinations

import pytest

from shipworthy.core.evidence import Metrics, Sample
from shipworthy.core.finding import Finding
from shipworthy.core.policy import PassAll
from shipworthy.core.score import SKIPPED, Mark
from shipworthy.decision.outcomes import with_concerns
from tests.support.evidence import baseline_of, calibration, found, gate, suite

PRECEDENCE = ["error", "fail", "unscored", "untrusted", "incomparable", "inconclusive"]
CRASH = Sample("", 0, {"judge": Mark(0.0, "app_error")}, Metrics(), "failed", "app_error")


@pytest.mark.parametrize(("first", "second"), list(combinations([*PRECEDENCE, "no_baseline"], 2)))
def test_status_precedence(first, second):
    finding = Finding(name="gate", tier="hard", status="pass", outcome="pass")
    assert with_concerns(finding, [second, "pass", first]).status == first


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ({"min": 0.8}, "pass"),
        ({"min": 0.85}, "unscored"),
        ({"min": 0.9}, "unscored"),
        ({"min": 0.95}, "fail"),
        ({"max": 0.9}, "pass"),
        ({"max": 0.85}, "unscored"),
        ({"max": 0.75}, "fail"),
        ({}, "fail"),
    ],
)
def test_a_status_holds_only_wherever_the_unscored_samples_lie(rule, status):
    finding = found(gate(**rule), suite((8, "1"), (1, "0"), (1, "?")))
    assert (finding.status, finding.samples, finding.unscored) == (status, 10, 1)
    assert finding.concerns == ([] if status == "pass" else [status])
    assert (finding.unscored_cases, finding.unscored_reasons) == (["c009"], {"unavailable": 1})
    assert finding.value == (0.9 if "max" in rule else 0.8)


def test_a_grader_error_never_looks_better_than_a_failure():
    failed, lost = (found(gate(min=0.5), {"a": "1", "b": [last]}) for last in (0, {"ok": None}))
    assert (lost.value, lost.unscored, lost.samples) == (failed.value, 1, 2)
    assert lost.rules[0].condition == failed.rules[0].condition


def test_a_failure_says_which_reading_it_quotes():
    condition = found(gate(min=0.9), suite((1, "0"), (1, "?"))).rules[0].condition
    assert condition.startswith("even with unscored samples at their best, 0.500 is below")


@pytest.mark.parametrize("rule", [{"min": 0}, {"max": 1}])
def test_a_bound_that_anything_meets_still_needs_a_score(rule):
    finding = found(gate(**rule), suite((3, [{"ok": None}])))
    assert (finding.status, finding.value) == ("unscored", None)


def test_failing_more_is_no_way_out_of_unscored():
    strict = gate(min=0.9, tier="advisory", on_unscored="block")
    assert found(strict, suite((3, "1"), (1, "?"))).outcome == "block"
    finding = found(strict, suite((3, "0"), (1, "?")))
    assert (finding.status, finding.outcome) == ("fail", "block")


def test_fewer_samples_than_the_gate_names_are_unscored():
    for needing in (gate(repeats=3), gate(min_pass_all=PassAll(k=3, rate=0.5))):
        finding = found(needing, suite((2, "11")))
        assert (finding.status, finding.unscored_reasons) == ("unscored", {"too_few_samples": 2})


def test_an_unobserved_metric_is_infinite_at_worst():
    cases = suite((99, [{"latency_ms": 5}]), (1, [{}]))
    finding = found(gate(metric="latency_ms", max=1e9), cases)
    assert (finding.status, finding.value, finding.rules[0].value) == ("unscored", 5, None)
    assert finding.unscored_reasons == {"not_observed": 1}
    assert found(gate(metric="latency_ms", stat="p95", max=5), cases).status == "pass"
    assert found(gate(metric="latency_ms", max=4), cases).status == "fail"


def test_a_fraction_is_not_counted_as_a_failure_or_a_pass():
    finding = found(gate(check="custom"), {"a": [{"custom": 0.7}], "b": [{"custom": 1}]})
    assert (finding.status, finding.unscored_reasons) == ("unscored", {"needs_threshold": 1})


@pytest.mark.parametrize(("verdict", "calibrated"), [(1, "pass"), (0, "fail")])
def test_an_uncalibrated_judge_neither_passes_nor_fails_a_gate(verdict, calibrated):
    judged, cases = gate(check="judge"), {"a": [{"judge": verdict}]}
    assert found(judged, cases).concerns == ["untrusted"]
    assert found(judged, cases, calibration(kappa=0.59)).status == "untrusted"
    assert found(judged, cases, calibration()).status == calibrated


@pytest.mark.parametrize("failure", [{"ok": 0, "judge": 1}, {"judge": SKIPPED}, CRASH])
def test_a_failure_that_needs_no_judge_stands(failure):
    finding = found(gate(check=["ok", "judge"]), {"a": [failure], "b": [{"ok": 1, "judge": 1}]})
    assert (finding.status, finding.outcome) == ("fail", "block")


@pytest.mark.parametrize(("deterministic", "status"), [(1, "untrusted"), (2, "fail")])
def test_deterministic_failures_must_break_a_floor_alone(deterministic, status):
    cases = suite(
        (deterministic, [{"ok": 0, "judge": 1}]), (10 - deterministic, [{"ok": 1, "judge": 0}])
    )
    assert found(gate(check=["ok", "judge"], min=0.9), cases).status == status


def test_an_untrusted_judge_cannot_prove_a_regression():
    base = baseline_of(suite((20, [{"judge": 1}] * 5)))
    drop = gate(check="judge", max_drop="calibrated")
    assert found(drop, suite((20, [{"judge": 0}])), base).status == "untrusted"
    assert found(drop, suite((20, [{"judge": SKIPPED}])), base).status == "fail"


def test_a_skip_counts_as_failed_but_is_not_named_as_the_cause():
    cases = {"a": [{"judge": SKIPPED, "valid": 0}], "b": [{"judge": 1, "valid": 1}]}
    finding = found(gate(check=["judge", "valid"], min=0.9), cases, calibration())
    assert (finding.value, finding.unscored, finding.kind) == (0.5, 0, "structural")
    assert (finding.failures[0].check, finding.failures[0].reason) == ("valid", "wrong")


def test_failures_are_classed():
    assert found(gate(), {"a": "0"}).kind == "semantic"
    assert found(gate(check="judge"), {"a": [CRASH]}).kind == "application"
    assert found(gate(metric="retries", max=0), {"a": [{"retries": 1}]}).kind == "budget"


def test_critical_cases_come_first_and_then_the_worst():
    finding = found(gate(), {"a": "10", "b": "00", "c": "1110"}, critical=["c"])
    assert finding.failed_cases == ["c", "b", "a"]


def test_a_partly_scored_sample_is_evidence_whether_it_passed_or_failed():
    for mark in (0, 1):
        cases = {"a": [{"ok": mark, "valid": None}]}
        assert found(gate(check=["ok", "valid"], min=0), cases).status == "pass"
    assert found(gate(check=["ok", "valid"]), {"a": [{"ok": 0, "valid": None}]}).value == 0
    assert found(gate(check=["ok", "valid"]), {"a": [{"ok": 1, "valid": None}]}).value is None
