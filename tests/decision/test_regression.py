import pytest

from shipworthy.core.options import Percent
from tests.support.evidence import baseline_of, decided, found, gate, suite

CALIBRATED = gate(max_drop="calibrated")
STEADY = baseline_of(suite((100, "11111")))


def falling(cases):
    return suite((cases, "0"), (100 - cases, "1"))


def spending(metric, *values, cases=30):
    return suite((cases, [{metric: value} for value in values]))


def rising(metric="cost_usd", **options):
    return gate(metric=metric, max_increase=Percent(0.15), **options)


def test_the_exact_p_value_reaches_the_finding():
    base = baseline_of({"a": "11111", "b": "11100", "c": "11111", "d": "11110"})
    finding = found(CALIBRATED, {"a": "00000", "b": "11110", "c": "11111", "d": "11000"}, base)
    assert finding.p_value == pytest.approx(0.03328137, abs=1e-8)
    assert (finding.status, finding.failed_cases) == ("fail", ["a", "d"])
    assert (finding.baseline, finding.value) == pytest.approx((0.85, 0.55))


def test_a_drop_equal_to_the_tolerance_passes():
    base = baseline_of(suite((90, "11111"), (10, "00000")))
    equal = found(gate(max_drop=0.02), suite((88, "11111"), (12, "00000")), base)
    assert 0.90 - 0.88 > 0.02
    assert (equal.status, equal.p_value < 0.001) == ("pass", True)
    assert found(gate(max_drop=0.02), suite((87, "11111"), (13, "00000")), base).status == "fail"


@pytest.mark.parametrize(
    ("max_drop", "fallen", "status"),
    [
        (0.0, 0, "pass"),
        (0.0, 1, "inconclusive"),
        (0.0, 2, "fail"),
        (0.05, 5, "pass"),
        (0.05, 6, "fail"),
        ("calibrated", 1, "pass"),
        ("calibrated", 2, "fail"),
    ],
)
def test_a_drop_must_be_beyond_the_tolerance_and_significant(max_drop, fallen, status):
    assert found(gate(max_drop=max_drop), falling(fallen), STEADY).status == status


def test_a_calibrated_gate_reports_the_drop_that_would_have_failed():
    comparison = found(CALIBRATED, falling(0), STEADY).comparison
    assert comparison.tolerance == pytest.approx(0.02)
    assert 0.02 < comparison.detectable_drop < 0.1
    assert not comparison.low_power


def test_a_suite_too_small_to_tell_is_inconclusive_once_it_falls():
    base = baseline_of({"a": "11111"})
    assert found(CALIBRATED, {"a": "0"}, base).status == "inconclusive"
    assert found(CALIBRATED, {"a": "1"}, base).status == "pass"


@pytest.mark.parametrize("runs", [{"a": "11111"}, suite((3, "10100")), suite((50, "00000"))])
def test_no_impossible_drop_is_promised(runs):
    finding = found(CALIBRATED, dict.fromkeys(runs, "1"), baseline_of(runs))
    assert (finding.comparison.detectable_drop, finding.comparison.low_power) == (None, True)
    assert any("LOW POWER" in note for note in finding.notes)


def test_a_thin_baseline_and_a_tolerance_within_noise_are_noted():
    notes = found(gate(max_drop=0.02), suite((50, "1")), baseline_of(suite((50, "10")))).notes
    assert "only 2 runs a case" in notes[0]
    assert "below the noise floor" in notes[1]


def test_graded_scores_are_tested_too():
    base = baseline_of(spending("grade", 0.8, 0.85, 0.9))
    graded = gate(check="grade", max_drop="calibrated")
    assert found(graded, spending("grade", 0.85), base).status == "pass"
    assert found(graded, spending("grade", 0.75), base).status == "fail"


def test_missing_samples_cannot_prove_or_hide_a_drop():
    assert found(CALIBRATED, suite((10, "?"), (90, "1")), STEADY).status == "unscored"
    assert found(CALIBRATED, suite((1, "?"), (99, "1")), STEADY).status == "pass"


@pytest.mark.parametrize(
    ("wins", "losses", "status"), [(2, 12, "fail"), (5, 9, "pass"), (0, 3, "inconclusive")]
)
def test_a_pairwise_check_is_held_against_an_even_score(wins, losses, status):
    cases = suite((wins, [{"better": 1}]), (losses, [{"better": 0}]))
    finding = found(gate(check="better", max_drop="calibrated"), cases)
    assert (finding.status, finding.baseline, finding.comparison) == (status, 0.5, None)


@pytest.mark.parametrize(("cost", "status"), [(0.5, "pass"), (1.15, "pass"), (1.5, "fail")])
@pytest.mark.parametrize("unit", [1, 1e-7])
def test_a_cost_may_rise_by_its_allowance(cost, status, unit):
    base = baseline_of(spending("cost_usd", 0.9 * unit, unit, 1.1 * unit))
    assert found(rising(), spending("cost_usd", cost * unit), base).status == status


def test_a_rise_that_noise_could_explain_is_inconclusive():
    base = baseline_of(spending("cost_usd", 0.5, 1, 1.5, cases=3))
    assert found(rising(), spending("cost_usd", 1.2, cases=3), base).status == "inconclusive"


def test_a_rise_from_zero_fails_with_a_finite_report():
    base = baseline_of(spending("retries", 0, 0, 0))
    finding = found(rising("retries"), spending("retries", 1), base)
    assert (finding.status, finding.rules[0].value) == ("fail", None)
    assert found(rising("retries"), spending("retries", 0), base).status == "pass"


@pytest.mark.parametrize(
    ("metric", "status"), [("latency_ms", "inconclusive"), ("output_tokens", "fail")]
)
@pytest.mark.parametrize("stat", ["mean", "p95"])
def test_only_a_rise_in_latency_cannot_block(metric, status, stat):
    base = baseline_of(spending(metric, 90, 100, 110))
    slow = {case: [{metric: 500 + n}] for n, case in enumerate(spending(metric))}
    assert found(rising(metric, stat=stat), slow, base).status == status


def test_an_unobserved_cost_shows_no_flattering_figures():
    base = baseline_of(spending("cost_usd", 0.9, 1, 1.1))
    finding = found(rising(), spending("cost_usd", 1) | {"c000": [{}]}, base)
    assert (finding.status, finding.value, finding.baseline) == ("unscored", 1, pytest.approx(1))
    assert (finding.p_value, finding.comparison.current) == (None, None)


def test_an_unobserved_cost_does_not_lower_the_bar_for_a_check():
    base = baseline_of(suite((100, [{"ok": 1, "cost_usd": 1}] * 5)))
    cases = suite((2, [{"ok": 0}]), (98, [{"ok": 1, "cost_usd": 1}]))
    decision = decided({"quality": CALIBRATED, "cost": rising(on_unscored="warn")}, cases, base)
    assert "fail" not in decision.gate("quality").concerns  # p = 1/36, against 0.05 / 2
