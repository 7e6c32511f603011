import jsonschema_rs
import pytest

from shipworthy.contract.schema import contract_schema

VALID = {
    "target": {"model": "openai:m", "api_key": "${KEY}"},
    "cases": ["a.jsonl", {"path": "b.csv", "fields": {"input": "Question"}}],
    "concurrency": "${N:-4}",
    "timeout": "30s",
    "judges": {"default": {"python": "a:b", "calibration": {"labelled_by": "construction"}}},
    "checks": {"c": {"type": "contains", "value": "[{{ expected }}]"}, "own": {"type": "plugin"}},
    "gates": {"g": {"check": "c", "max_drop": "calibrated"}, "m": {"max_increase": "15%"}},
}


@pytest.fixture(scope="module")
def validator():
    return jsonschema_rs.validator_for(contract_schema())


def test_it_accepts_a_contract(validator):
    validator.validate(VALID)


@pytest.mark.parametrize(
    "mistake",
    [
        {"concurency": 4},
        {"target": {"pyton": "a:b"}},
        {"checks": {"c": {"type": "contains", "vale": "x"}}},
        {"checks": {"c": {"type": "regex"}}},
        {"gates": {"g": {"tier": "advisry"}}},
    ],
)
def test_it_flags_mistakes(validator, mistake):
    assert not validator.is_valid(VALID | mistake)
