import pytest

from shipworthy.core.policy import PassAll
from tests.support.evidence import found, gate, suite


def graded(*scores):
    return suite(*((1, [{"grade": score}]) for score in scores))


def timed(*times):
    return suite(*((1, [{"latency_ms": time}]) for time in times))


def contest(wins, ties, losses):
    return suite(*zip((wins, ties, losses), ([{"better": v}] for v in (1, 0.5, 0)), strict=True))


def test_without_a_rule_one_failed_sample_fails():
    assert found(gate(), suite((3, "111"))).status == "pass"
    finding = found(gate(), suite((99, "111"), (1, "101")))
    assert (finding.status, finding.failed_cases) == ("fail", ["c099"])
    assert finding.rules[0].condition == "1 sample failed in 1 case; none may"


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ({"min": 0.9}, "pass"),
        ({"min": 0.9001}, "fail"),
        ({"max": 0.9}, "pass"),
        ({"max": 0.8999}, "fail"),
        ({"min": 0.5, "max": 0.8}, "fail"),
    ],
)
def test_a_bound_is_literal_and_equal_passes(rule, status):
    assert found(gate(**rule), suite((9, "1"), (1, "0"))).status == status


def test_rounding_does_not_cross_a_bound():
    assert found(gate(check="grade", max=0.15), graded(0.1, 0.2)).status == "pass"
    assert found(gate(check="grade", min=0.4), graded(0.1, 0.7)).status == "pass"


def test_a_tiny_cost_limit_is_still_a_limit():
    cases = suite((1, [{"cost_usd": 1.5e-9}]))
    assert found(gate(metric="cost_usd", max=1e-9), cases).status == "fail"


def test_the_value_weighs_cases_and_not_samples():
    assert found(gate(min=0.1), {"often": "111111111", "once": "0"}).value == 0.5


def test_a_graded_floor_names_the_cases_below_it_worst_first():
    finding = found(gate(check="grade", min=0.8), graded(0.9, 0.6, 0.2))
    assert finding.failed_cases == ["c002", "c001"]


def test_min_per_case_looks_at_each_case():
    cases = suite((9, "1111"), (1, "1100"))
    assert found(gate(min_per_case=0.5), cases).status == "pass"
    finding = found(gate(min_per_case=0.75), cases)
    assert (finding.status, finding.failed_cases) == ("fail", ["c009"])


@pytest.mark.parametrize(("rate", "status"), [(0.625, "pass"), (0.63, "fail")])
def test_min_pass_all_is_the_chance_that_k_tries_pass(rate, status):
    finding = found(gate(min_pass_all=PassAll(k=3, rate=rate)), {"a": "1111", "b": "1110"})
    assert (finding.status, finding.value) == (status, (1 + 1 / 4) / 2)


@pytest.mark.parametrize(
    ("stat", "value"), [("mean", 220), ("p50", 30), ("p95", 808), ("p99", 961.6), ("max", 1000)]
)
def test_a_metric_is_summed_up_by_its_stat(stat, value):
    cases = timed(10, 20, 30, 40, 1000)
    finding = found(gate(metric="latency_ms", stat=stat, max=value), cases)
    assert (finding.status, finding.value) == ("pass", pytest.approx(value))
    assert found(gate(metric="latency_ms", stat=stat, max=value - 1), cases).status == "fail"


@pytest.mark.parametrize(("samples", "noted"), [(58, True), (59, False)])
def test_a_p95_of_few_samples_is_labelled(samples, noted):
    finding = found(gate(metric="latency_ms", stat="p95", max=9), timed(*[1] * samples))
    assert any("LOW POWER" in note for note in finding.notes) == noted


@pytest.mark.parametrize(
    ("record", "limit", "status"),
    [
        ((15, 10, 5), 0.55, "pass"),
        ((6, 1, 3), 0.55, "inconclusive"),
        ((5, 10, 5), 0.55, "fail"),
        ((5, 10, 5), 0.45, "pass"),
        ((0, 10, 0), 0.5, "inconclusive"),
    ],
)
def test_a_required_win_must_be_significant(record, limit, status):
    finding = found(gate(check="better", min_win_rate=limit), contest(*record))
    assert (finding.status, finding.record) == (status, record)


def test_repeats_of_a_pairwise_case_are_one_outcome():
    cases = {"a": [{"better": 1}] * 20}
    assert found(gate(check="better", min_win_rate=0.6), cases).status == "inconclusive"


@pytest.mark.parametrize(("limit", "status"), [(0, "fail"), (1, "pass")])
def test_max_losses_counts_lost_cases(limit, status):
    assert found(gate(check="better", max_losses=limit), contest(9, 9, 1)).status == status


def test_rules_combine_and_each_is_shown():
    finding = found(gate(min=0.5, min_per_case=0.5), suite((9, "1"), (1, "0")))
    assert [(r.rule, r.status) for r in finding.rules] == [
        ("min", "pass"),
        ("min_per_case", "fail"),
    ]
    assert finding.status == "fail"
