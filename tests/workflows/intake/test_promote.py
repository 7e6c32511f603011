import json

import pytest

from shipworthy.core.errors import InputError
from shipworthy.transcripts.inbox import Item
from shipworthy.workflows.intake.collect import queue
from shipworthy.workflows.intake.folder import Inbox
from shipworthy.workflows.intake.promote import promote

REVIEW = {"by": "kim", "privacy_checked": True, "severity": "high", "expected": ["30 days"]}
CONTENT = {
    "input": "Ana Ruiz asks about returns",
    "output": "Never.",
    "columns": {"tier": "gold", "device": "phone"},
    "origin": {"file": "traces.jsonl", "record": "t1"},
}


@pytest.fixture
def ready(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write("cases/old.jsonl", '{"input": "hi", "expected": "hi", "tier": "basic"}')
    project.write("app.py", "def answer(input):\n    return input\n")
    configure(project)
    Inbox(project.path).put(Item(id="abc", signals=["ticket"], content=CONTENT))
    return project


def configure(project, **keys):
    base = {"cases": ["cases/*.jsonl"], "checks": {"correct": {"type": "contains"}}}
    project.contract(target={"python": "app:answer"}, **base | keys)


def files(project):
    return {path: path.read_bytes() for path in project.root.rglob("*.json*")}


def test_the_case_records_its_origin_and_reviewer(ready):
    result = promote(ready.path, "abc", **REVIEW, redact=["ana ruiz"])
    assert (result.file, result.gates) == ("cases/incidents.jsonl", ["correct"])
    row = json.loads((ready.root / result.file).read_text())
    assert row.pop("reviewed_on")
    assert row == {
        "id": "intake-abc",
        "input": "<REDACTED_1> asks about returns",
        "expected": "30 days",
        "severity": "high",
        "tier": "gold",
        "origin": {"file": "traces.jsonl", "record": "t1", "signals": ["ticket"]},
        "reviewed_by": "kim",
        "privacy_checked": True,
    }
    assert queue(ready.path).promoted == 1
    with pytest.raises(InputError, match="is a case already"):
        promote(ready.path, "abc", **REVIEW)


def test_a_file_without_a_last_line_break_is_extended(ready):
    promote(ready.path, "abc", **REVIEW, to=ready.root / "cases/old.jsonl")
    assert len((ready.root / "cases/old.jsonl").read_text().splitlines()) == 2


def test_behaviour_is_held_by_a_behavior_check(ready):
    checks = {"behaves": {"type": "behavior"}}
    ready.write(
        "cases/old.jsonl", [{"input": "hi", "expected_behavior": "Greets", "tier": "basic"}]
    )
    configure(ready, checks=checks, judges={"default": {"model": "openai:m"}})
    review = REVIEW | {
        "expected": [],
        "expected_behavior": ["Helps"],
        "forbidden_behavior": ["Lies"],
    }
    assert promote(ready.path, "abc", **review).gates == ["behaves"]


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"by": " "}, {}, "--by"),
        ({"privacy_checked": False}, {}, "--privacy-checked"),
        ({"expected": []}, {}, "Say what is right"),
        ({"expected": [" "]}, {}, "Say what is right"),
        ({"redact": ["Bob"]}, {}, "not in the item"),
        ({"forbidden_behavior": ["Lies"]}, {}, "no check reads its `forbidden_behavior`"),
        ({"expected_behavior": ["Helps"]}, {}, "No gate would hold the case"),
        ({}, {"checks": {"json": {"type": "json"}}}, "to its `expected`"),
        ({}, {"gates": {"g": {"check": "correct", "where": {"tier": "basic"}}}}, "No gate would"),
        ({"to": "elsewhere.jsonl"}, {}, "would not load the case"),
        ({"to": "cases/old.jsonl", "forbidden_behavior": ["x"]}, {}, "Nothing was promoted"),
        ({"to": "cases/new.csv"}, {}, "jsonl files only"),
    ],
)
def test_a_refusal_changes_nothing(ready, change, keys, message):
    configure(ready, **keys)
    before = files(ready)
    where = {"to": ready.root / change["to"]} if "to" in change else {}
    with pytest.raises(InputError, match=message):
        promote(ready.path, "abc", **REVIEW | change | where)
    assert files(ready) == before
