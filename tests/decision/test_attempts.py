from datetime import timedelta

import pytest

from shipworthy.core.attempt import Memory
from shipworthy.decision.attempts import attempt_of
from tests.support.evidence import NOW, baseline_of, decided, gate, policy_of, quarantine, suite

GOOD, BAD = suite((20, "1")), suite((10, "0"), (10, "1"))
BASE = baseline_of(suite((20, "1" * 10)))


def rerun(rule, first, second, *later_events, sticky=True, **options):
    policy = policy_of(rule, sticky=sticky)
    memory = Memory([attempt_of(decided(policy, first, BASE, **options))])
    return decided(policy, second, BASE, *later_events, memory=memory, run="run-2")


def test_a_zero_failure_gate_stays_failed():
    decision = rerun(gate(), BAD, GOOD)
    assert (decision.exit_code, decision.gates[0].failed_cases) == (1, list(BAD)[:10])
    assert "run-1" in decision.gates[0].notes[-1]
    assert "`versions`" in decision.gates[0].notes[-1]


@pytest.mark.parametrize("rule", [gate(min=0.9), gate(max_drop="calibrated")])
def test_any_other_gate_is_at_best_inconclusive(rule):
    assert rerun(rule, BAD, GOOD).gates[0].status == "inconclusive"
    assert rerun(rule, BAD, BAD).gates[0].status == "fail"


def test_a_broken_case_that_blocked_is_not_forgotten():
    rule, first = gate(max_drop=0.2, broken_cases="hard"), GOOD | {"c000": "0000"}
    assert decided(rule, first, BASE).verdict == "block"
    assert rerun(rule, first, GOOD).verdict == "review"


def test_independent_attempts_are_only_mentioned():
    decision = rerun(gate(), BAD, GOOD, sticky=False)
    assert decision.verdict == "pass"
    assert "run-1" in decision.gates[0].notes[0]


@pytest.mark.parametrize("first", [suite((20, "?")), GOOD | {"c000": "?"}])
def test_missing_evidence_does_not_stick(first):
    assert rerun(gate(), first, GOOD).verdict == "pass"


@pytest.mark.parametrize(("rule", "verdict"), [(gate(), "block"), (gate(min=0.9), "pass")])
def test_of_an_incomplete_run_a_failed_sample_sticks_but_a_rate_does_not(rule, verdict):
    assert rerun(rule, {"c000": "0"}, GOOD, hashes=BASE.hashes).verdict == verdict


def test_a_new_baseline_clears_a_drop_but_not_a_floor():
    newer = baseline_of(suite((20, "1" * 10)), id="next", parents=["base"])
    assert rerun(gate(max_drop=0.02), BAD, GOOD, newer).verdict == "pass"
    assert rerun(gate(max_drop=0.02, min=0.9), BAD, GOOD, newer).verdict == "review"


def test_a_quarantine_clears_only_its_own_case():
    first = GOOD | {"c000": "0", "c001": "0"}
    assert rerun(gate(), first, GOOD, quarantine("c000")).gates[0].failed_cases == ["c001"]
    assert rerun(gate(), first, GOOD, quarantine("c000"), quarantine("c001")).verdict == "pass"


def test_a_later_failure_does_not_rewrite_an_earlier_run():
    assert rerun(gate(), BAD, GOOD, started=NOW + timedelta(hours=1)).verdict == "pass"


def test_a_quarantine_is_no_way_round_a_gate_that_allows_no_override():
    strict, failing = gate(override="never"), GOOD | {"c000": "0"}
    assert decided(strict, failing, quarantine("c000")).exit_code == 1
    assert rerun(strict, failing, GOOD, quarantine("c000")).exit_code == 1
