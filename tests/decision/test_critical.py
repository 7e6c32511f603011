"""A mean does not hide a critical case."""

import pytest

from shipworthy.core.attempt import Memory
from shipworthy.core.errors import InputError
from shipworthy.decision.attempts import attempt_of
from tests.support.evidence import baseline_of, decided, found, gate, policy_of, suite

CRITICAL = {"critical": ["c000"]}


def scores(check, first, others):
    return suite((1, [{check: score} for score in first]), (19, [{check: others}]))


@pytest.mark.parametrize(
    ("options", "first", "others", "status"),
    [
        ({"check": "grade", "min": 0.6}, [0], 1, "fail"),
        ({"check": "grade", "min": 0.6}, [1, 1, 0.5], 1, "fail"),
        ({"check": "grade", "min": 0.6}, [0.6], 1, "pass"),
        ({"check": "grade", "min": 0.6}, [None], 1, "unscored"),
        ({"check": "grade", "min": 0.6, "tier": "advisory"}, [0], 1, "pass"),
        ({"check": "grade", "max": 0.2}, [0.9], 0, "fail"),
        ({"check": "grade", "min": 0.1, "max": 0.6}, [0.9], 0.5, "fail"),
        ({"check": "custom", "min": 0.6}, [0.1], 1, "fail"),
        ({"check": "custom", "min": 0.6}, [0], 0.9, "fail"),
        ({"check": "ok", "max": 0.1}, [1], 0, "fail"),
        # These are for the `critical` gate, so that one failure does not need two overrides.
        ({"check": "custom", "min": 0.6}, [0], 1, "pass"),
        ({"check": "ok", "min": 0.6}, [0], 1, "pass"),
    ],
)
def test_each_sample_of_a_critical_case_keeps_to_the_bounds(options, first, others, status):
    cases = scores(options["check"], first, others)
    finding = found(gate(**options), cases, **CRITICAL)
    assert (finding.status, found(gate(**options), cases).status) == (status, "pass")
    if status == "fail":
        assert finding.failed_cases == finding.breach.cases == ["c000"]


def test_a_gate_holds_only_the_critical_cases_that_it_reads():
    others = {"gate": {"": ["c001", "c002"]}}
    floor = gate(check="grade", min=0.6, where={"team": "b"})
    assert found(floor, scores("grade", [0], 1), groups=others, **CRITICAL).status == "pass"


def test_a_lucky_rerun_does_not_clear_it():
    policy = policy_of(gate(check="grade", min=0.6), sticky=True)
    memory = Memory([attempt_of(decided(policy, scores("grade", [0], 1), **CRITICAL))])
    again = decided(policy, scores("grade", [1], 1), memory=memory, **CRITICAL)
    assert (again.verdict, again.gates[0].breach.cases) == ("review", ["c000"])


@pytest.mark.parametrize(("rule", "status"), [({}, "unscored"), ({"min_per_case": 0.1}, "pass")])
def test_a_fraction_needs_some_bound(rule, status):
    baseline = baseline_of(scores("custom", [0.2], 1))
    drop = gate(check="custom", max_drop=0.1, **rule)
    finding = found(drop, scores("custom", [0.2], 1), baseline, **CRITICAL)
    assert finding.status == status
    assert ("threshold" in (finding.next_step or "")) == (status == "unscored")


def test_a_contract_must_bound_a_graded_check_on_critical_cases(project):
    rows = [{"id": n, "input": n, "expected": "stop now", "output": "stop now"} for n in "bcd"]
    rows.append(rows[0] | {"id": "a", "output": "carry on", "severity": "critical"})
    project.write("replies.jsonl", rows)

    def run(**rules):
        gates = {"near": {"check": "near", **rules}}
        checks = {"near": {"type": "overlap"}}
        project.contract(target={"recorded": "replies.jsonl"}, checks=checks, gates=gates)
        return project.run()

    with pytest.raises(InputError, match=r"gates\.near\.max_drop.*`a`.*min_per_case"):
        run(max_drop=0.1)
    decision = run(min=0.5)
    assert (decision.exit_code, decision.gate("near").failed_cases) == (1, ["a"])
    assert not any("no gate of their own" in note for note in decision.notes)
