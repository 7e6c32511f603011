import json

import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark, prepared

JSON = {"type": "json"}


@pytest.mark.parametrize("output", ['{"a": [1]}', " null\n", "0", {"a": 1.5}, []])
def test_json_passes(output):
    assert mark(JSON, output) is PASSED


@pytest.mark.parametrize(
    "output",
    ["```json\n{}\n```", "Sure: {}", "{} {}", '{"a": NaN}', "[1,]", ""],
)
def test_json_is_strict(output):
    assert mark(JSON, output) == Mark(0, "invalid_json")


def test_json_refuses_repeated_keys():
    assert mark(JSON, '{"a": 1, "a": 2}') == Mark(0, "duplicate_key")


def test_json_that_cannot_be_judged_is_unscored():
    assert mark(JSON, "[" * 100_000) == Mark(None, "too_deep")
    assert mark(JSON, Reply()) == Mark(None, "no_output")


def test_schema_holds_the_output_or_a_field():
    check = {"type": "json_schema", "schema": {"type": "integer"}}
    assert mark(check, "1") is PASSED
    assert mark(check, '"1"') == Mark(0, "schema_violation")
    assert mark(check, "one") == Mark(0, "invalid_json")
    assert mark(check | {"field": "n"}, {"n": 1}) is PASSED
    assert mark(check | {"field": "n"}, {"n": "1"}) == Mark(0, "schema_violation")


def test_formats_are_enforced_on_request():
    check = {"type": "json_schema", "schema": {"format": "date"}}
    assert mark(check, '"soon"') is PASSED
    assert mark(check | {"formats": True}, '"soon"') == Mark(0, "schema_violation")


def test_json_agrees_with_the_parsing_suite(data):
    files = sorted((data / "json-accept").glob("y_*.json"))
    marks = {file.name: mark(JSON, file.read_bytes().decode()) for file in files}
    assert len(marks) == 76
    assert {name: found.reason for name, found in marks.items() if found is not PASSED} == {
        "y_object_duplicated_key.json": "duplicate_key",
        "y_object_duplicated_key_and_value.json": "duplicate_key",
    }


@pytest.mark.parametrize(
    ("draft", "dialect", "local", "remote"),
    [
        ("draft2020-12", "https://json-schema.org/draft/2020-12/schema", 1250, 49),
        ("draft7", "http://json-schema.org/draft-07/schema#", 904, 23),
    ],
)
def test_schema_agrees_with_the_official_suite(data, draft, dialect, local, remote):
    agreed, refused, wrong = 0, 0, []
    for file in sorted((data / "json-schema-suite/tests" / draft).glob("*.json")):
        for group in json.loads(file.read_bytes()):
            schema = group["schema"]
            schema = {"$schema": dialect} | schema if isinstance(schema, dict) else schema
            check = {"type": "json_schema", "schema": schema}
            try:
                prepared(check)
            except FieldError:
                assert "localhost:1234" in json.dumps(schema), group["description"]
                refused += len(group["tests"])
                continue
            for test in group["tests"]:
                if mark(check, json.dumps(test["data"])).value == test["valid"]:
                    agreed += 1
                else:
                    wrong.append((group["description"], test["description"]))
    assert (wrong, agreed, refused) == ([], local, remote)
