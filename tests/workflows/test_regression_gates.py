"""Stages, repeats and attempts, from the contract to the verdict."""

from tests.support.scripted_app import CORRECT, POLITE, ScriptedApp, ids, record_baseline


def failing(count):
    return {case: ["no"] for case in ids(count)}


def test_in_ci_a_lucky_rerun_does_not_pass_but_a_fix_does(project):
    app = ScriptedApp(project)
    app.baseline()

    def in_ci(script):
        app.script(script)
        return project.cli("run", "--format", "json", env={"CI": "true"})

    first, second, lucky = in_ci(failing(6)), in_ci(failing(5)), in_ci({})
    assert (first.code, second.code, lucky.code) == (1, 1, 3)
    row = lucky.gate("quality")
    assert (row["value"], row["status"]) == (1, "inconclusive")
    assert first.json["run"] in " ".join(row["notes"])
    project.write("app.py", (project.root / "app.py").read_text() + "\nFIXED = True\n")
    assert in_ci({}).code == 0


def test_sticky_attempts_keep_a_failure_and_independent_ones_mention_it(project):
    stages = {"pr": {"attempts": "sticky"}, "nightly": {"attempts": "independent"}}
    app = ScriptedApp(project, 3, gates={"never": {"check": "correct"}}, stages=stages)
    app.script(failing(1))
    assert [project.run(stage).verdict for stage in stages] == ["block", "block"]
    app.script()
    sticky, independent = (project.run(stage) for stage in stages)
    assert (sticky.verdict, sticky.gate("never").failed_cases) == ("block", ["c000"])
    assert independent.verdict == "pass" and "1 earlier attempt" in " ".join(independent.notes)
    app.edit(versions={"index": "2"})
    assert project.run("pr").verdict == "pass"


def test_ten_small_declines_end_in_a_block_because_the_baseline_stays(project):
    def decline(step):
        outputs = ["no"] * (2 * step) + ["yes"] * (200 - 2 * step)
        rows = [{"id": c, "input": c, "output": o} for c, o in zip(ids(200), outputs, strict=True)]
        return project.write(f"step{step}.jsonl", rows * 3)

    steps = [decline(step) for step in range(11)]
    project.contract(
        target={"recorded": "step0.jsonl"},
        checks={"correct": {"type": "equals", "value": "yes"}},
        gates={"quality": {"check": "correct", "max_drop": 0.02}},
    )
    record_baseline(project)
    fixed = [project.run(recorded=[step]).verdict for step in steps[1:]]
    assert fixed == ["pass"] * 2 + ["block"] * 8
    for step in steps[1:]:
        assert project.run(recorded=[step]).verdict == "pass"
        moved = record_baseline(project, recorded=[step]).baseline.measures[0]
    assert round(moved.drift.change, 9) == -0.1


def test_a_judged_sample_is_the_same_cases_each_time_plus_the_critical_ones(project):
    gates = {name: {"check": name, "max_drop": 0.1} for name in ("correct", "polite")}
    app = ScriptedApp(
        project,
        fields={"c007": {"severity": "critical"}},
        checks=CORRECT | POLITE,
        gates=gates,
        stages={"pr": {"judged_sample": 5, "cache": False}},
    )
    app.baseline(repeats=3)
    assert len(app.calls("judge")) == 20
    judged = []
    for _ in range(2):
        app.script()
        decision = project.run("pr")
        judged.append(set(app.calls("judge")))
    assert judged[0] == judged[1] and len(judged[0]) == 6 and "c007" in judged[0]
    compared = [decision.gate(name).comparison.compared for name in gates]
    assert (compared, decision.verdict) == ([20, 6], "pass")


def test_repeats_for_severity_and_for_cases_that_were_unstable(project):
    severities = {"c000": {"severity": "critical"}, "c001": {"severity": "high"}}
    risk = {"critical": 5, "high": 3, "unstable": 4}
    app = ScriptedApp(project, 4, severities, repeats_for=risk)
    app.script({"c002": ["yes", "no"]})
    app.baseline()
    app.script()
    project.run()
    assert app.calls() == {"c000": 5, "c001": 3, "c002": 4, "c003": 1}


def test_repeats_for_a_model_that_is_not_the_baselines(project):
    app, calls = ScriptedApp(project, 4, repeats_for={"new_model": 3}), []
    app.script({"*": [{"output": "yes", "model": "acme-1"}]})
    app.baseline()
    for model in ("acme-1", "acme-2"):
        app.script({"*": [{"output": "yes", "model": model}]})
        project.run()
        calls.append(app.calls().total())
    assert calls == [4, 12]


def test_a_clear_pass_stops_early_and_a_regression_uses_every_round(project):
    app = ScriptedApp(project, 60, gates={"q": {"check": "correct", "max_drop": 0.05}}, repeats=5)
    app.baseline()
    app.script()
    assert (project.run().verdict, app.calls().total()) == ("pass", 60)
    app.script(failing(9))
    assert (project.run().verdict, app.calls().total()) == ("block", 300)


def test_one_broken_case_is_found_though_the_mean_holds(project):
    gate = {"check": "correct", "max_drop": 0.05}
    app = ScriptedApp(project, 40, gates={"q": gate})
    app.baseline(repeats=10)
    script = {"c000": ["no"], "c001": ["no", "yes"]}
    app.script(script)
    decision, calls = project.run(), app.calls()
    assert (decision.verdict, decision.gate("q").status) == ("warn", "pass")
    assert decision.gate("q", "broken cases").failed_cases == ["c000"]
    assert calls["c000"] > calls["c001"] == 2 and calls["c002"] == 1
    app.edit(gates={"q": gate | {"broken_cases": "hard"}})
    app.script(script)
    assert project.run().verdict == "block"
