"""No rule passes on what is no answer. A new rule in `RULES` needs a row in `GATES`."""

from datetime import timedelta

import msgspec
import pytest

from shipworthy.core.attempt import Memory
from shipworthy.core.evidence import Metrics
from shipworthy.core.finding import Decision
from shipworthy.core.policy import RULES, PassAll
from shipworthy.core.score import SKIPPED
from shipworthy.core.signoff import Override
from shipworthy.decision.attempts import attempt_of
from shipworthy.decision.sampling import is_settled
from shipworthy.report.public import json, markdown, terminal
from shipworthy.report.screen import Screen
from tests.support.evidence import (
    CRASH,
    NOW,
    baseline_of,
    board_of,
    calibration,
    decided,
    found,
    gate,
    policy_of,
    quarantine,
    suite,
)

GOOD = {"ok": 1, "valid": 0, "grade": 0.5, "better": 1, "cost_usd": 1, "latency_ms": 1}
STATS = ("mean", "p50", "p95", "p99", "max")
METRICS = [{"metric": name, "stat": stat} for name in ("cost_usd", "latency_ms") for stat in STATS]
BAND = {"min": 0.4, "max": 0.6}
GATES = {
    None: [{}],
    "min": [{"min": 0.9}, {"check": "grade", **BAND}, *(each | {"min": 0.9} for each in METRICS)],
    "max": [
        {"check": "valid", "max": 0.05},
        {"check": "valid", "min": 0, "max": 0.05},
        *(each | {"max": 2} for each in METRICS),
    ],
    "min_per_case": [{"min_per_case": 0.5}],
    "min_pass_all": [{"min_pass_all": PassAll(k=2, rate=0.9)}],
    "max_drop": [
        {"check": c, "max_drop": d} for c in ("ok", "better") for d in (0.1, "calibrated")
    ],
    "max_increase": [each | {"max_increase": 0.1} for each in METRICS if each["stat"] != "max"],
    "min_win_rate": [{"check": "better", "min_win_rate": 0.5}],
    "max_losses": [{"check": "better", "max_losses": 1}],
}
EVERY = [options for group in GATES.values() for options in group]
BASELINE = baseline_of(suite((24, [GOOD] * 5)))
IDS = list(BASELINE.hashes)
FIRST, SECOND = IDS[:12], IDS[12:]
every_gate = pytest.mark.parametrize(
    "options", EVERY, ids=lambda options: "-".join(f"{k}={v}" for k, v in options.items())
)


def half(bad):
    return suite((12, [bad] * 2), (12, [GOOD] * 2))


def override(finding):
    """As the command records it."""
    breach = finding.breach
    return Override(
        at=NOW,
        by="kim",
        reason="Known",
        gate=finding.name,
        fingerprint="f",
        waives=["fail"],
        cases=breach.cases,
        limit=breach.highest if breach.lowest is None else breach.lowest,
        expires=NOW + timedelta(1),
        follow_up="kim",
    )


def test_every_rule_that_reads_samples_is_in_the_table():
    assert GATES.keys() - {None} == set(RULES) - {"approval"}
    assert all(rule in gate(**each).rules for rule in GATES if rule for each in GATES[rule])


@every_gate
def test_answers_pass_and_nothing_else_does(options):
    def code(runs, **more):
        return decided(gate(**options, **more), suite((24, runs)), BASELINE).exit_code

    assert (code([GOOD] * 2), code("xx"), code("??")) == (0, 1, 4)
    assert code([dict.fromkeys(GOOD)] * 2) == 4
    assert code([dict.fromkeys(GOOD), "x"]) in (1, 4)
    assert code("xx", on_unscored="warn") == 1
    assert code("x", repeats=2) in (1, 4)
    tiers = {tier: code("xx", tier=tier) for tier in ("review", "advisory", "informational")}
    assert tiers == {"review": 3, "advisory": 4, "informational": 4}


@every_gate
@pytest.mark.parametrize(("bad", "code"), [("x", 1), ("?", 4)])
def test_other_cases_do_not_make_up_for_a_segment_or_a_selection(options, bad, code):
    by = {"gate": {"first": FIRST, "second": SECOND}}
    decision = decided(gate(**options, by="half"), half(bad), BASELINE, groups=by)
    assert (decision.exit_code, decision.gate("gate", "second").status) == (code, "pass")
    assert msgspec.json.decode(msgspec.json.encode(decision), type=Decision) == decision
    for ids, wanted in ((FIRST, code), (SECOND, 0)):
        chosen = gate(**options, where={"half": "one"})
        assert decided(chosen, half(bad), BASELINE, groups={"gate": {"": ids}}).exit_code == wanted


@every_gate
def test_a_quarantine_sets_aside_only_its_own_crashes(options):
    held = [quarantine(case) for case in FIRST]
    decision = decided(gate(**options), half("x"), BASELINE, *held)
    assert (decision.exit_code, decision.crashes) == (0, 24)
    assert msgspec.json.decode(msgspec.json.encode(decision), type=Decision) == decision
    assert decided(gate(**options), suite((24, "xx")), BASELINE, *held).exit_code == 1


@every_gate
def test_a_lucky_rerun_does_not_clear_crashes(options):
    policy = policy_of(gate(**options), sticky=True)
    memory = Memory([attempt_of(decided(policy, suite((24, "xx")), BASELINE))])
    assert not decided(policy, suite((24, [GOOD] * 2)), BASELINE, memory=memory).ships


# A percentile that fell to 0 can fall no further, and a band broken both ways takes two overrides.
@pytest.mark.parametrize("options", [each for each in EVERY if "min" not in each] + [{"min": 0.9}])
def test_an_override_does_not_reach_further_crashes(options):
    some, more = (suite((count, "xx"), (24 - count, [GOOD] * 2)) for count in (18, 22))
    signed = override(found(gate(**options), some, BASELINE))
    assert decided(gate(**options), some, BASELINE, signed).verdict == "warn"
    assert decided(gate(**options), more, BASELINE, signed).exit_code == 1


@every_gate
def test_sampling_does_not_stop_early_on_crashes(options):
    assert not is_settled(board_of(gate(**options), suite((24, "xx")), BASELINE, repeats=5), 2)


def test_the_override_of_a_slow_build_does_not_cover_a_crash():
    budget, slow = gate(metric="latency_ms", max=2), suite((10, [{"latency_ms": 5}]))
    signed = override(found(budget, slow))
    assert decided(budget, slow, signed).ships
    assert decided(budget, slow | {"c000": "x"}, signed).exit_code == 1


def test_a_skipped_judge_is_no_help_under_a_ceiling():
    cases = suite((5, [{"judge": SKIPPED}]), (5, [{"judge": 0}]))
    finding = found(gate(check="judge", max=0.1), cases, calibration())
    assert (finding.status, finding.value) == ("fail", 0.5)


@pytest.mark.parametrize("rule", [{"max": 1.1}, {"max_increase": 0.1}])
@pytest.mark.parametrize(("crashes", "code"), [(1, 0), (9, 0), (10, 1)])
def test_a_mean_takes_rare_crashes_at_the_highest_measured_value(rule, crashes, code):
    gates = {"cost": gate(metric="cost_usd", **rule), "quality": gate(min=0.9)}
    cases = suite((crashes, "x"), (1, [GOOD | {"cost_usd": 3}]), (999 - crashes, [GOOD]))
    decision = decided(gates, cases, baseline_of(suite((1000, [GOOD]))))
    cost = decision.gate("cost")
    assert decision.exit_code == code
    assert cost.value == (None if code else pytest.approx(1 + 2 * (crashes + 1) / 1000))
    assert ("highest value that was measured" in " ".join(cost.notes)) == (code == 0)


def test_a_rare_timeout_counts_for_as_long_as_it_took():
    hang = msgspec.structs.replace(CRASH, reason="timeout", metrics=Metrics(latency_ms=1000))
    cases = suite((1, [hang]), (199, [GOOD]))
    assert found(gate(metric="latency_ms", max=2), cases).status == "fail"
    assert found(gate(metric="latency_ms", stat="p95", max=2), cases).status == "pass"


@pytest.mark.parametrize(("crashes", "status"), [(4, "pass"), (12, "fail")])
def test_crashing_as_often_as_the_baseline_is_no_rise_in_cost(crashes, status):
    column = [None, 1, 1, 1, 1] * 20 + [1] * 400
    baseline = baseline_of(suite((100, [GOOD] * 5)), metrics={"cost_usd": column})
    cases = suite((100 - crashes, [GOOD]), (crashes, "x"))
    assert found(gate(metric="cost_usd", max_increase=0.1), cases, baseline).status == status


def test_a_metric_without_a_rule_shows_its_answers():
    shown = gate(metric="latency_ms", tier="informational")
    assert found(shown, suite((5, "x"), (5, [{"latency_ms": 40}]))).value == 40


@pytest.mark.parametrize("form", [terminal, markdown, json])
def test_crashes_are_counted_on_a_pass(form):
    decision = decided(gate(min=0.9), suite((1, "x"), (19, "1")))
    assert (decision.verdict, decision.crashes) == ("pass", 1)
    assert "The application failed on 1 of 20 samples" in form.render(decision, Screen(100))
