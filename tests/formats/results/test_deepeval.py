import json

from tests.support.records import RESULTS, refusal, refused_when_damaged, rows, saved, tokens

RUN = RESULTS / "deepeval.json"


def test_cases_replies_and_scores():
    right, wrong, unjudged = rows(RUN)
    assert right["id"] == wrong["id"] != unjudged["id"]
    assert (right["expected"], right["expected_tools"]) == ("Shipped", [{"name": "lookup"}])
    assert right["tool_calls"][0]["arguments"] == {"order": "7"}
    assert (tokens(right), right["cost_usd"], right["latency_ms"]) == ((12, 3), 0.002, 1500)
    assert (right["scores"]["Polite [GEval]"], right["scores"]["Polite [GEval].score"]) == (1, 0.8)
    assert [row["scores"]["pass"] for row in (right, wrong, unjudged)] == [1, 0, None]
    assert unjudged["scores"]["Polite [GEval]"] is None
    assert unjudged.keys().isdisjoint({"tool_calls", "latency_ms", "cost_usd"})


def test_a_conversation():
    [row] = rows(RESULTS / "deepeval_conversation.json")
    assert (row["input"], row["output"], row["scores"]["pass"]) == ("A late order", "Shipped", 0)
    assert [(call["name"], call["turn"]) for call in row["tool_calls"]] == [("lookup", 1)]


def test_ids_do_not_depend_on_names_or_order(tmp_path):
    run = json.loads(RUN.read_text())
    run["testCases"] = [test | {"name": "test_all"} for test in reversed(run["testCases"])]
    moved = rows(saved(tmp_path, {"testRunData": run}))
    assert [row["id"] for row in reversed(moved)] == [row["id"] for row in rows(RUN)]


def test_part_of_a_run_is_refused(tmp_path):
    run = json.loads(RUN.read_text())
    run["testCases"].pop()
    assert "2 of its run's 3" in refusal(saved(tmp_path, run))
    del run["testPassed"]
    assert "unfinished" in refusal(saved(tmp_path, run))


def test_damage(tmp_path):
    for path in RESULTS.glob("deepeval*.json"):
        assert refused_when_damaged(tmp_path, json.loads(path.read_text()), "deepeval")


def test_a_test_whose_application_raised_is_a_failure(tmp_path):
    run = json.loads(RUN.read_text())
    run["testCases"][0]["trace"] = {"status": "ERRORED"}
    assert ["error" in row for row in rows(saved(tmp_path, run))] == [True, False, False]


def test_every_turn_is_kept_although_tools_were_not_recorded(project):
    said = [("user", "Hi"), ("assistant", "Card 4111"), ("user", "Thanks"), ("assistant", "Bye")]
    talk = {"turns": [{"role": role, "content": text} for role, text in said]}
    run = {"testCases": [], "conversationalTestCases": [talk], "testPassed": 1, "testFailed": 0}
    project.write("run.json", run)
    checks = {"quiet": {"type": "rule", "expr": "not tool_calls"}}
    project.contract(target={"recorded": "run.json", "format": "deepeval"}, checks=checks)
    assert project.cli("run").code == 4
    [row] = rows(project.root / "run.json", "deepeval")
    assert "Card 4111" in project.cli("show", row["id"]).out
