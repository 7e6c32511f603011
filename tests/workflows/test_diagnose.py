import pytest

from shipworthy.workflows.diagnose import diagnose
from shipworthy.workflows.loop import run_to_end
from tests.support.scripted_app import CORRECT, POLITE, ScriptedApp

RATE = {"q": {"check": ["correct", "polite"], "min": 0.8}}
ONE_SLIP = ["yes"] * 9 + ["no"]


def suite(project, gates=RATE):
    return ScriptedApp(project, 2, checks=CORRECT | POLITE, gates=gates)


@pytest.mark.parametrize(
    ("replies", "verdicts", "causes"),
    [
        (["yes"], ["pass"], []),
        (["yes", "yes indeed"], ["pass"], ["model_variance"]),
        (ONE_SLIP, ["pass"], ["model_variance"]),
        (["yes"], ["pass", "pass", "fail"], ["evaluator_variance"]),
        ([f"yes {n}" for n in range(10)], ["pass", "fail"], ["evaluator_variance"]),
        (["yes", "down"], ["pass"], ["infrastructure"]),
        (["yes", "no"], ["pass"], ["unstable_product"]),
        (["yes", "crash"], ["pass"], ["unstable_product"]),
        (["yes", "no"], ["pass", "fail", "fail"], ["unstable_product", "evaluator_variance"]),
        (["no"], ["pass"], ["consistent_failure"]),
        (["crash"], ["pass"], ["consistent_failure"]),
    ],
)
def test_it_names_the_cause(project, replies, verdicts, causes):
    app = suite(project)
    app.script({"c000": replies}, {"c000": verdicts})
    found = run_to_end(diagnose(app.path, "c000"))
    assert (found.causes, app.calls()) == (causes, {"c000": 10})


def test_one_slip_is_unstable_where_no_failure_is_allowed(project):
    app = suite(project, gates={})
    app.script({"c000": ONE_SLIP})
    done = project.cli("diagnose", "c000")
    assert done.code == 0 and "PRIVATE" not in done.out + done.err
    assert "Cause: unstable product behaviour" in done.out and "severity: critical" in done.out
    assert app.calls("judge") == {"c000": 9 + 10}


def test_a_verdict_from_an_earlier_run_counts_though_it_never_recurs(project):
    app = suite(project)
    app.script(judge={"c000": ["fail"]})
    project.run()
    app.script()
    found = run_to_end(diagnose(app.path, "c000"))
    assert (found.cause, found.earlier) == ("evaluator_variance", 1)
    app.edit(versions={"index": "2"})
    assert run_to_end(diagnose(app.path, "c000")).cause == "stable"


def test_no_reply_at_all_is_missing_evidence_and_an_unknown_case_is_bad_input(project):
    suite(project).script({"*": ["down"]})
    done = project.cli("diagnose", "c000", "--format", "json")
    assert (done.code, done.json["cause"]) == (4, "infrastructure")
    assert project.cli("diagnose", "c00").code == 2


def slipped(project, **keys):
    """A critical case that the judge failed once, and whose verdict is cached."""
    critical = {"c000": {"severity": "critical"}}
    app = ScriptedApp(project, 5, critical, checks=CORRECT | POLITE, gates=RATE, **keys)
    app.script(judge={"c000": ["fail"]})
    assert project.run().exit_code == 1
    app.script()
    return app


@pytest.mark.parametrize("repeats", [2, 10])
def test_a_cached_slip_is_dropped(project, repeats):
    app = slipped(project)
    assert "shipworthy diagnose c000" in " ".join(project.run().gate("critical").notes)
    assert run_to_end(diagnose(app.path, "c000", repeats=repeats)).slips == ["polite"]
    assert app.calls("judge")["c000"] >= 10
    app.script()
    assert (project.run().verdict, app.calls("judge")) == ("pass", {"c000": 1})


def test_a_slip_is_found_without_the_run_that_cached_it(project):
    app = slipped(project)
    app.edit(versions={"index": "2"})
    found = run_to_end(diagnose(app.path, "c000"))
    assert (found.earlier, found.cause, found.slips) == (0, "evaluator_variance", ["polite"])


def test_a_cached_pass_can_be_a_slip_too(project):
    app = suite(project)
    assert project.run().ships
    app.script(judge={"c000": ["fail"]})
    assert run_to_end(diagnose(app.path, "c000")).slips == ["polite"]
    assert not project.run().ships


def test_diagnosing_until_the_judge_gives_way_drops_nothing(project):
    app = slipped(project)
    app.script(judge={"c000": ["pass", "fail"]})
    done = project.cli("diagnose", "c000")
    assert "cannot be set aside" in " ".join(done.out.split()) and "Quarantine" not in done.out
    app.script()
    assert run_to_end(diagnose(app.path, "c000", repeats=2)).slips == []
    assert project.run().exit_code == 1


def test_a_sticky_failure_outlasts_the_slip_and_its_advice_leads_out(project, monkeypatch):
    monkeypatch.chdir(project.root)
    app = slipped(project, attempts="sticky")
    assert run_to_end(diagnose(app.path, "c000")).slips
    again = project.run()
    assert again.exit_code == 1
    advised = again.gate("critical").next_step.partition(": shipworthy ")[2].split()
    assert project.cli(*advised).code == 0
    assert project.run().verdict == "warn"
