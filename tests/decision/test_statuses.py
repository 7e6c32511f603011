"""From evidence to status, outcome and exit code, through the whole decision."""

import msgspec
import pytest

from shipworthy.core.attempt import Memory
from shipworthy.core.finding import Decision
from shipworthy.core.ledger import Ledger
from shipworthy.decision.verdict import decide
from tests.support.evidence import NOW, baseline_of, decided, evidence_of, gate, policy_of, suite

TIERS = ("hard", "review", "advisory", "informational")
ONE_FAILS = suite((1, "0"), (9, "1"))
RUNS = suite((10, "11111"))
TABLE = {
    "pass": ({"min": 0.9}, ONE_FAILS, [], "pass pass pass pass"),
    "fail": ({}, ONE_FAILS, [], "block review warn pass"),
    "inconclusive": ({"max_drop": 0.05}, ONE_FAILS, [baseline_of(RUNS)], "review review warn pass"),
    "untrusted": ({"check": "judge"}, {"a": [{"judge": 1}]}, [], "review review warn pass"),
    "no_baseline": ({"max_drop": 0.05}, ONE_FAILS, [], "review review warn pass"),
    "incomparable": (
        {"max_drop": 0.05},
        ONE_FAILS,
        [baseline_of(RUNS, checks={"ok": "v0"})],
        "review review warn pass",
    ),
    "unscored": ({}, {"a": "1?"}, [], "block review warn warn"),
    "error": ({}, {"a": "??"}, [], "block block block block"),
}


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("status", TABLE)
def test_every_status_in_every_tier(status, tier):
    options, cases, events, outcomes = TABLE[status]
    decision = decided(gate(tier=tier, **options), cases, *events)
    outcome, [finding] = outcomes.split()[TIERS.index(tier)], decision.gates
    assert (finding.status, finding.outcome, decision.verdict) == (status, outcome, outcome)
    codes = {"pass": 0, "warn": 0, "review": 3, "block": 1 if status == "fail" else 4}
    assert decision.exit_code == codes[outcome]
    assert msgspec.json.decode(msgspec.json.encode(decision), type=Decision) == decision


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("outcome", ["warn", "review", "block"])
def test_on_unscored_replaces_the_tier_s_outcome(tier, outcome):
    assert decided(gate(tier=tier, on_unscored=outcome), {"a": "1?"}).verdict == outcome


def test_on_unscored_softens_nothing_else():
    assert decided(gate(on_unscored="warn"), {"a": "0?"}).exit_code == 1
    assert decided(gate(on_unscored="warn"), {"a": "??"}).exit_code == 4
    cases = {"a": [{"judge": 1}, {"judge": None}]}
    assert decided(gate(check="judge", on_unscored="warn"), cases).verdict == "review"


@pytest.mark.parametrize(("tier", "code"), [("hard", 1), ("review", 4), ("advisory", 4)])
def test_exit_4_means_that_only_missing_evidence_blocks(tier, code):
    gates = {"failed": gate(tier=tier), "lost": gate(check="valid")}
    decision = decided(gates, {"a": [{"ok": 0, "valid": None}]})
    assert (decision.verdict, decision.exit_code, len(decision.gates)) == ("block", code, 2)


def test_an_application_that_only_fails_did_run():
    assert decided(gate(), suite((3, "0"))).exit_code == 1


def test_a_run_that_lacks_a_case_or_a_shard_is_an_error():
    assert decided(gate(), {"a": "1"}, hashes={"lost": "h"}).exit_code == 4
    policy = policy_of(gate(tier="informational"))
    evidence = evidence_of(policy, {"a": "1"})
    evidence.problems = ["Shard 2 of 3 is missing."]
    decision = decide(policy, evidence, Ledger(), Memory(), NOW)
    assert (decision.exit_code, decision.notes) == (4, evidence.problems)


def test_a_gate_that_reads_none_of_the_cases_is_named():
    assert decided(gate(check="valid"), {"a": "1"}).exit_code == 4
    decision = decided({"gate": gate(), "idle": gate(check="valid")}, {"a": "1"})
    assert "No case in this run applies to: idle." in decision.notes


def test_a_damaged_ledger_blocks():
    policy, ledger = policy_of(gate()), Ledger(problems=["x.json was edited."])
    assert decide(policy, evidence_of(policy, {"a": "1"}), ledger, Memory(), NOW).verdict == "block"


@pytest.mark.parametrize(("sticky", "verdict"), [(True, "review"), (False, "pass")])
def test_a_gap_in_memory_needs_a_person_where_failures_stick(sticky, verdict):
    policy, memory = policy_of(gate(), sticky=sticky), Memory(gap="The first try left no record.")
    assert decided(policy, {"a": "1"}, memory=memory).verdict == verdict
