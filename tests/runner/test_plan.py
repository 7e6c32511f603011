import pytest

from shipworthy import InputError
from shipworthy.contract.load import load_contract
from shipworthy.runner.plan import make_plan
from tests.support.suite import suite

SEVERITIES = ["routine"] * 30 + ["high"] * 10 + ["critical"] * 2


@pytest.fixture
def contract(project):
    cases = [
        {"id": f"{severity}{n}", "input": f"q{n}", "expected": "q", "severity": severity}
        for n, severity in enumerate(SEVERITIES)
    ]
    suite(
        project,
        cases=cases,
        judges={"default": {"python": "app:answer"}},
        checks={"kind": {"type": "rubric", "criterion": "Kind."}, "correct": {"type": "contains"}},
        stages={"pr": {"judged_sample": 8}, "smoke": {"where": {"severity": "critical"}}},
    )
    return load_contract(project.path)


def test_judges_come_last_and_see_a_stratified_sample(contract):
    correct, kind = make_plan(contract, "pr").steps
    assert (correct.name, len(correct.cases)) == ("correct", 42)
    sampled = sorted(contract.cases.by_id[case].severity for case in kind.cases)
    assert sampled == ["critical"] * 2 + ["high"] * 2 + ["routine"] * 6


def test_new_cases_push_no_settled_one_out_of_the_sample(contract):
    drawn = make_plan(contract, "pr").steps[1].cases
    settled = frozenset(sorted(contract.cases.ids - drawn)[:3])
    assert make_plan(contract, "pr", settled=settled).steps[1].cases == drawn | settled


def test_shards_divide_the_cases_and_each_starts_with_a_critical_one(contract):
    first, second = (make_plan(contract, shard=(n, 2)).cases for n in (1, 2))
    assert sorted(case.id for case in first + second) == sorted(contract.cases.ids)
    assert first[0].severity == second[0].severity == "critical"


@pytest.mark.parametrize(("case", "message"), [("rutine0", "Did you mean"), ("routine0", "stage")])
def test_a_chosen_case_must_be_in_the_stage(contract, case, message):
    with pytest.raises(InputError, match=message):
        make_plan(contract, "smoke", only=[case])
