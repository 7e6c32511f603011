import json

import pytest

from tests.support.records import RESULTS, refusal, refused_when_damaged, rows, saved, tokens


@pytest.fixture
def run():
    return json.loads((RESULTS / "promptfoo.json").read_text())


def test_scores_repeats_and_errors():
    found = rows(RESULTS / "promptfoo.json")
    assert len(found) == 8 and len({row["id"] for row in found}) == 4
    tests = {row["description"]: row for row in found}
    refund = tests["refund"]
    assert (refund["id"], refund["topic"], refund["prompt"]) == ("refund-1", "billing", "plain")
    assert refund["scores"] == {"pass": 1, "score": 1, "contains": 1, "on_topic": 1}
    assert (tokens(refund), refund["cost_usd"]) == ((12, 5), 0.002)
    assert "column" not in refund
    assert tests["wrong"]["scores"]["pass"] == 0 and "error" not in tests["wrong"]
    unscored = dict.fromkeys(("pass", "score", "polite", "llm-rubric"))
    assert tests["judge down"]["scores"] == unscored | {"contains": 1}
    assert tests["outage"].keys().isdisjoint({"output", "scores", "error", "latency_ms"})
    assert tests["outage"]["graders"] == ["contains", "pass", "score"]


def test_json_lines_give_the_same_rows():
    lines = rows(RESULTS / "promptfoo.jsonl")
    assert sorted(map(repr, lines)) == sorted(map(repr, rows(RESULTS / "promptfoo.json")))


def test_a_bare_array_of_results(tmp_path, run):
    assert rows(saved(tmp_path, run["results"]["results"])) == rows(RESULTS / "promptfoo.json")


def test_only_a_real_failure_is_a_zero():
    found = rows(RESULTS / "promptfoo_errors.json")
    passes = {row["input"]["question"]: row.get("scores", {}).get("pass") for row in found}
    assert passes.pop("both") == 0  # its `contains` failed, whatever the broken judge would say
    assert len(passes) == 9 and set(passes.values()) == {None}


def test_columns_are_named_without_the_prompts_text():
    first, second = rows(RESULTS / "promptfoo_columns.json")
    assert (first["column"], second["column"]) == ("echo / prompt-1", "echo / prompt-2")
    assert first["id"] == second["id"]
    assert first["scores"]["greeting"] == 1 and "equals" not in first["scores"]  # weight 0


def test_ids_survive_reordering_and_tell_different_tests_apart(tmp_path, run):
    before = {row["description"]: row["id"] for row in rows(saved(tmp_path, run))}
    results = run["results"]["results"]
    results.reverse()
    for number, result in enumerate(results):
        result["testIdx"] = number
        result["testCase"]["vars"]["__evalId"] = "another run"
    assert {row["description"]: row["id"] for row in rows(saved(tmp_path, run))} == before
    results[0]["testCase"]["assert"] = [{"type": "is-json"}]
    assert len({row["id"] for row in rows(saved(tmp_path, run))}) == 5


def test_a_cache_hit_has_no_latency_and_a_providers_url_no_secret(tmp_path, run):
    result = run["results"]["results"][0]
    result["response"]["cached"] = True
    result["provider"]["id"] = "https://ana:secret@shop.example/chat?key=secret"
    row = rows(saved(tmp_path, run))[0]
    assert "latency_ms" not in row and row["column"] == "https://shop.example/chat / plain"


def test_part_of_a_run_is_refused(tmp_path, run):
    results = run["results"]["results"]
    assert "unfinished" in refusal(saved(tmp_path, *results[1:], name="out.jsonl"))
    results[0]["error"] = "Evaluation exceeded max duration of 5ms"
    assert "time limit" in refusal(saved(tmp_path, run))
    results.pop()
    assert "7 of its run's 8" in refusal(saved(tmp_path, run))


def test_damage(tmp_path, run):
    assert refused_when_damaged(tmp_path, run["results"]["results"][0], "promptfoo")


WEIGHTLESS = {"pass": True, "assertion": {"type": "contains", "weight": 0}}
EMPTY_SET = {"pass": True, "metadata": {"assertionSet": {}}, "componentResults": []}


@pytest.mark.parametrize("parts", [None, [], [WEIGHTLESS], [EMPTY_SET]])
def test_a_success_without_a_trace_of_an_assertion_is_no_pass(tmp_path, parts):
    grading = None if parts is None else {"pass": True, "componentResults": parts}
    result = {"prompt": {"raw": "Hi"}, "response": {"output": "Hello"}, "gradingResult": grading}
    results = [result | {"success": True}, result | {"success": False, "error": "Expected Bye"}]
    passed, failed = rows(saved(tmp_path, {"version": 1, "results": results}), "promptfoo")
    assert (passed["scores"], passed["graders"], failed["scores"]["pass"]) == ({}, [], 0)
