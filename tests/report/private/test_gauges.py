from pytest import approx

from shipworthy.core.finding import Comparison, Finding, RuleResult
from shipworthy.report.private.gauges import gauges, on_shared_scales


def drawn(rule, limit, value, **fields):
    rules = [RuleResult(rule, limit, value, "pass", "")]
    return gauges(
        Finding(
            name="g", tier="hard", status="pass", outcome="pass", value=1, rules=rules, **fields
        )
    )


def compared(**fields):
    return Comparison(baseline="b", compared=9, new=0, changed=0, removed=0, **fields)


def test_the_limit_is_in_the_middle_and_every_mark_fits():
    (gauge,) = drawn("min", 0.9, 0.8, interval=(0.5, 0.95))
    assert 0 < gauge.place(0.5) < gauge.place(0.8) < gauge.place(0.9) == 50 < gauge.place(0.95)


def test_a_narrow_margin_looks_narrow():
    (gauge,) = drawn("min", 0.9, 0.901)
    assert 50 < gauge.place(gauge.value) < 52


def test_a_drop_is_drawn_as_a_score():
    comparison = compared(interval=(0.01, 0.09), tolerance=0.03)
    (gauge,) = drawn("max_drop", None, 0.05, baseline=0.9, comparison=comparison)
    assert (gauge.value, gauge.limit, *gauge.interval) == approx((0.85, 0.87, 0.81, 0.89))
    assert not gauge.is_ceiling


def test_a_rise_is_drawn_in_the_metrics_unit():
    (gauge,) = drawn("max_increase", 0.15, 0.5, baseline=2.0, metric="cost_usd")
    assert (gauge.value, gauge.limit, gauge.is_ceiling) == (3, approx(2.3), True)


def test_a_gates_segments_share_a_scale():
    same = {"name": "g", "tier": "hard", "status": "fail", "outcome": "block"}
    rows = [
        Finding(
            segment=name, value=value, rules=[RuleResult("min", 0.9, value, "fail", "")], **same
        )
        for name, value in (("near", 0.8), ("far", 0.5))
    ]
    (near,), (far,) = on_shared_scales(rows).values()
    assert 50 - far.place(far.value) == approx(4 * (50 - near.place(near.value)))


def test_a_limit_of_zero_can_be_drawn():
    (gauge,) = drawn("max", 0, 0, metric="retries")
    assert gauge.place(0) == 50


def test_an_unknown_value_is_not_drawn():
    assert drawn("max", 100, None, metric="latency_ms") == []
    assert drawn("max_drop", 0.02, None) == []
