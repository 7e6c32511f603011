import random
from pathlib import Path

import pytest

from shipworthy.core.errors import InputError
from shipworthy.workflows.baseline import show
from tests.support.scripted_app import CORRECT, POLITE, ScriptedApp, ids, record_baseline
from tests.support.suite import suite

UPDATE = ("baseline", "update", "--by", "ana", "--reason", "Trusted build")


def failing(count):
    return {case: ["no"] for case in ids(count)}


def test_a_baseline_holds_every_repeat_and_its_provenance_but_no_content(project):
    gates = {"quality": {"check": ["correct", "polite"], "by": "team", "max_drop": 0.1}}
    teams = {"c000": {"team": "a"}, "c001": {"team": "b"}}
    app = ScriptedApp(project, 2, teams, checks=CORRECT | POLITE, gates=gates)
    app.cases(["c001", "c000"], teams)
    app.script({"c001": ["yes", "no"]})
    project.commit()
    done = project.cli(*UPDATE)
    [baseline] = app.ledger().baselines
    assert done.code == 0, done
    assert (baseline.by, baseline.reason, baseline.parents) == ("ana", "Trusted build", [])
    assert baseline.candidate.commit == project.git("rev-parse", "HEAD").strip()
    assert (list(baseline.hashes), baseline.repeats) == (["c000", "c001"], [5, 5])
    assert baseline.scores == {"correct": [1] * 5 + [1, 0, 1, 0, 1], "polite": [1] * 10}
    assert set(baseline.metrics) == {"latency_ms", "output_chars"}
    assert (baseline.segments, list(baseline.judges)) == ({"team": ["a", "b"]}, ["polite"])
    assert app.calls("judge").total() == 10  # none came from the cache
    [file] = project.root.glob(".shipworthy/ledger/*.json")
    assert file.name in done.out and "[1,1,1,1,1,1,0,1,0,1]" in file.read_text()
    assert "PRIVATE" not in file.read_text() + done.out + done.err


@pytest.mark.parametrize(
    ("script", "judge", "cause"),
    [
        ({"c001": ["yes", "down"]}, {}, "2 of 15 samples got no reply"),
        ({}, {"c002": ["maybe"]}, "5 scores could not be given"),
        ({"*": ["crash"]}, {}, "failed on every sample"),
    ],
)
def test_an_incomplete_run_records_nothing(project, script, judge, cause):
    app = ScriptedApp(project, 3, checks=CORRECT | POLITE, gates={})
    app.script(script, judge)
    done = project.cli(*UPDATE)
    assert (done.code, app.ledger().events) == (4, [])
    assert cause in done.out and "PRIVATE" not in done.out + done.err


def test_resume_asks_only_for_what_is_missing_and_only_once(project):
    app = ScriptedApp(project, 3)
    app.script({"c000": ["no"], "c001": ["down"]})
    assert app.baseline().problems
    app.script()
    assert app.baseline(resume=True).baseline.measures[0].value == pytest.approx(2 / 3)
    assert app.calls() == {"c001": 5}
    with pytest.raises(InputError, match="already made a baseline"):
        app.baseline(resume=True)


def test_a_crash_is_a_zero_and_failing_hard_gates_are_named(project):
    gates = {
        "floor": {"check": "correct", "min": 0.9},
        "soft": {"tier": "advisory", "check": "correct"},
    }
    app = ScriptedApp(project, 2, gates=gates)
    app.script({"c000": ["crash"]})
    result = app.baseline(repeats=3)
    assert app.ledger().baselines[0].scores == {"correct": [0, 0, 0, 1, 1, 1]}
    assert result.failing == {"floor": ["0.500 is below the minimum 0.900"]}
    assert any("failed on 3 samples" in note for note in result.notes)


def test_it_shows_the_change_from_the_parent_and_the_drift_since_the_first(project):
    app, made = ScriptedApp(project), []
    for broken in (0, 1, 4):
        app.script(failing(broken))
        made.append(app.baseline(repeats=3))
    [change], drift = made[2].baseline.measures[0].changes, made[2].baseline.measures[0].drift
    assert (change.baseline, change.change) == (made[1].baseline.id, pytest.approx(-0.15))
    assert (drift.baseline, drift.change) == (made[0].baseline.id, pytest.approx(-0.2))
    assert "fell 0.150" in made[2].failing["quality"][0]
    row = next(r for r in project.cli("baseline", "show").out.splitlines() if "correct" in r)
    assert row.split()[2:6] == ["0.800", "20", "-0.150", "-0.200"]


def test_only_unchanged_cases_are_compared(project):
    app = ScriptedApp(project)
    app.baseline()
    app.cases([*ids(17), "new"], {case: {"expected": "never"} for case in ("c000", "c001", "new")})
    finding = project.run().gate("quality")
    for found in (finding.comparison, app.baseline().baseline.parents[0]):
        assert (found.compared, found.new, found.changed, found.removed) == (15, 1, 2, 3)
    assert (finding.status, finding.comparison.drop) == ("pass", 0)


@pytest.mark.parametrize("edit", ["option", "rubric", "function"])
def test_an_edited_check_is_incomparable_until_a_new_baseline(project, edit):
    checks = {"option": CORRECT["correct"], "rubric": POLITE["polite"]}
    checks["function"] = {"type": "python", "function": "rules:fine"}
    project.write("rules.py", "def fine(output): return 'yes' in output")
    gates = {name: {"check": name, "max_drop": 0.05} for name in checks}
    app = ScriptedApp(project, 4, checks=checks, gates=gates)
    app.baseline()
    if edit == "function":
        project.write("rules.py", "def fine(output): return True")
    else:
        more = {"option": {"ignore_case": True}, "rubric": {"criterion": "It is kind."}}[edit]
        app.edit(checks=checks | {edit: checks[edit] | more})
    decision = project.run()
    assert decision.exit_code == 3
    assert {f.name: f.status for f in decision.gates if f.status != "pass"} == {
        edit: "incomparable"
    }
    assert f"check `{edit}` changed" in show(app.path).notes[0]
    measures = app.baseline().baseline.measures
    assert [each.name for each in measures if not each.changes] == [edit]
    assert project.run().verdict == "pass"


def test_baselines_from_two_branches_are_incomparable_until_joined(project):
    app = ScriptedApp(project, 4)
    app.baseline()
    ours = app.baseline()
    aside = Path(ours.file).rename(project.root / "aside")
    theirs = app.baseline()
    aside.rename(ours.file)
    assert project.run().gate("quality").status == "incomparable"
    assert "side by side" in project.cli("baseline", "show").out
    joined = project.cli(*UPDATE)
    assert app.ledger().baselines[0].parents == [ours.baseline.id, theirs.baseline.id]
    assert joined.out.count("Parent") == 2
    assert project.run().verdict == "pass"


def priced(project, **gate):
    gates = {
        "cost": {"metric": "cost_usd", "max_increase": "15%"} | gate,
        "ok": {"check": "correct"},
    }
    return ScriptedApp(project, gates=gates, prices={"acme": {"input": 3, "output": 3}})


def using(tokens, **more):
    usage = [{"input_tokens": tokens, "output_tokens": 0, "model": "acme"}]
    return {"*": [{"output": "yes", "usage": usage, **more}]}


@pytest.mark.parametrize(
    ("tokens", "price", "status"),
    [(1100, 3, "pass"), (1300, 3, "fail"), (1000, 9, "pass"), (1300, 1, "fail")],
)
def test_cost_is_compared_at_one_price(project, tokens, price, status):
    app = priced(project)
    app.script(using(1000))
    app.baseline()
    app.edit(prices={"acme": {"input": price, "output": price}})
    app.script(using(tokens))
    finding = project.run().gate("cost")
    assert (finding.status, finding.baseline) == (status, pytest.approx(price / 1000))
    cost = next(m for m in app.baseline().baseline.measures if m.name == "cost_usd")
    assert cost.drift.change / cost.drift.before == pytest.approx(tokens / 1000 - 1)


def test_a_cost_that_the_application_reported_is_not_repriced(project):
    app = priced(project)
    app.script(using(1000, cost_usd=0.5))
    app.baseline()
    assert app.ledger().baselines[0].usage == []
    assert project.run().gate("cost").baseline == 0.5


def test_a_model_without_a_price_can_be_priced_later(project):
    app = priced(project)
    app.edit(prices={})
    app.script(using(1000))
    assert any("has no price yet" in note for note in app.baseline().notes)
    app.edit(prices={"acme": {"input": 3, "output": 3}})
    assert project.run().gate("cost").baseline == pytest.approx(0.003)


def test_a_deterministic_application_equals_its_baseline_exactly(project):
    rng = random.Random(1)
    rows = [
        {"id": case, "input": case, "scores": {"s": rng.random()}, "cost_usd": rng.random() / 3e4}
        for case in ids(50)
    ]
    project.write("rows.jsonl", rows)
    gates = {
        "s": {"check": "s", "max_drop": 0},
        "cost": {"metric": "cost_usd", "max_increase": "0%"},
    }
    project.contract(
        target={"recorded": "rows.jsonl"}, checks={"s": {"type": "score"}}, gates=gates
    )
    assert "--repeats was not used" in record_baseline(project, repeats=3).notes[0]
    for finding in project.run().gates:
        assert (finding.status, finding.rules[0].value, finding.p_value) == ("pass", 0, 1)


def test_no_other_command_writes_a_baseline(project):
    app = ScriptedApp(project, 4)
    app.baseline()
    before = app.ledger().baselines
    app.script(failing(4))
    for command, code in [
        (("run",), 1),
        (("decide",), 1),
        (("calibrate", "noise"), 0),
        (("diagnose", "c000"), 0),
        (("quarantine", "add", "c000", "--owner", "a", "--reason", "b", "--expires", "1d"), 0),
        (("baseline", "show"), 0),
    ]:
        assert project.cli(*command).code == code, command
    assert app.ledger().baselines == before


def test_an_edited_ledger_or_a_blank_reason_is_refused_before_any_call(project):
    app = ScriptedApp(project, 2)
    file = Path(app.baseline().file)
    app.script()
    assert project.cli("baseline", "update", "--by", "ana", "--reason", " ").code == 2
    file.write_text(file.read_text().replace("[1,1,", "[0,0,"))
    with pytest.raises(InputError, match="was edited"):
        app.baseline()
    assert not app.calls()


def test_show_needs_neither_a_baseline_nor_a_contract_that_loads(project):
    app = ScriptedApp(project, 2)
    assert "There is no baseline" in project.cli("baseline", "show").out
    app.baseline()
    app.edit(target={"http": "${NOT_SET_HERE}"})
    assert "does not load" not in project.cli("baseline", "show").out
    app.edit(cases="${NOT_SET_HERE}")
    shown = project.cli("baseline", "show", "--format", "json").json
    assert shown["baselines"][0]["samples"] == 10 and "does not load" in shown["notes"][0]


def test_a_second_contract_in_the_folder_cannot_replace_the_firsts_baseline(project):
    update = ["baseline", "update", "--by", "ana", "--reason", "start"]
    assert suite(project).cli(*update).code == 0
    project.write("other.yaml", project.path.read_text())
    refused = project.cli(*update, "-c", "other.yaml")
    assert refused.code == 2 and "belongs to shipworthy.yaml" in refused.err
    project.path.unlink()
    assert project.cli(*update, "-c", "other.yaml").code == 0


@pytest.mark.parametrize(("broken", "recorded"), [(2, True), (3, False)])
def test_an_outage_is_no_baseline(project, broken, recorded):
    app = ScriptedApp(project, 20)
    app.script({case: ["crash"] for case in ids(broken)})
    result = app.baseline(repeats=3)
    assert (bool(app.ledger().baselines), result.resumable) == (recorded, False)
    assert ("9 of 60 samples" in " ".join(result.problems)) != recorded


def test_a_build_with_a_few_crashes_passes_against_its_own_baseline(project):
    gates = {
        "quality": {"check": "correct", "max_drop": "calibrated"},
        "size": {"metric": "output_chars", "max_increase": "10%"},
    }
    app = ScriptedApp(project, 20, gates=gates)
    app.script(
        {case: ["crash", "yes", "yes", "yes", "yes"] for case in ids(2)} | {"c002": ["crash"]}
    )
    app.baseline()
    assert app.ledger().baselines[0].metrics["latency_ms"].count(None) == 7
    app.script({"c000": ["crash"], "c002": ["crash"]})
    decision = project.run()
    assert decision.gate("size").status == decision.gate("quality").status == "pass"


def test_a_renamed_check_is_held_to_its_baseline(project):
    app = ScriptedApp(project)
    app.baseline(repeats=3)
    gates = {"quality": {"check": "right", "max_drop": "calibrated"}}
    app.edit(checks={"right": CORRECT["correct"]}, gates=gates)
    assert (project.run().verdict, show(project.path).notes) == ("pass", [])
    app.script(failing(10))
    assert project.run().exit_code == 1


def test_the_change_that_brings_the_first_baseline_is_told_how_to_make_it_count(project):
    app = ScriptedApp(project, watch=["app.py"])
    project.write(".gitignore", "*.log\n__pycache__\n")
    project.commit()
    project.git("checkout", "-b", "first-baseline")
    app.baseline(repeats=3)
    project.commit()
    done = project.cli("run", "--base", "main", "--format", "json")
    assert (done.code, done.gate("quality")["status"]) == (3, "no_baseline")
    advised = done.gate("quality")["next_step"].partition(": shipworthy ")[2].split()
    assert (approval := project.cli(*advised)).code == 0, approval
    project.commit()
    done = project.cli("run", "--base", "main", "--format", "json")
    assert (done.code, done.gate("quality")["status"]) == (0, "pass")
