import signal
import subprocess
import time

import pytest

from tests.support.suite import suite

HOOKS = {"setup": "app:seed", "observe": "app:look", "teardown": "app:clear"}
APP = """
    import pathlib, sqlite3, threading, time
    LOG = pathlib.Path(__file__).with_name("log")
    local = threading.local()

    def note(line):
        with LOG.open("a") as log:
            log.write(line + "\\n")

    def seed(case):
        local.database = sqlite3.connect(":memory:")
        local.database.execute("create table refunds (account)")
        return {"account": case.id}

    def answer(input, context):
        note("call")
        if input == "hang":
            time.sleep(3600)
        for _ in range(2 if input == "twice" else 1):
            local.database.execute("insert into refunds values (?)", [context["account"]])
        return "Refunded."

    def look():
        return {"refunds": local.database.execute("select count(*) from refunds").fetchone()[0]}

    def clear(case, fixture):
        note(f"clear {case.id} {fixture}")
"""


def hooked(project, inputs, app=APP, **keys):
    cases = [{"id": text, "input": text} for text in inputs]
    checks = {"once": {"type": "rule", "expr": "state.refunds == 1"}}
    return suite(project, app, cases, checks=checks, hooks=HOOKS, **keys)


def log(project):
    path = project.root / "log"
    return path.read_text() if path.exists() else ""


def test_a_rule_sees_the_database_that_each_sample_left(project):
    gate = hooked(project, ["once", "twice"], repeats=2).run().gate("once")
    assert (gate.samples, gate.failed_cases) == (4, ["twice"])
    assert log(project).count("clear once {'account': 'once'}") == 2


def test_teardown_runs_after_a_time_out(project):
    assert hooked(project, ["hang"], timeout="500ms").cli("run").code == 1
    assert "clear hang" in log(project)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_teardown_runs_on_ctrl_c(project, stop):
    hooked(project, ["hang"])
    with subprocess.Popen(project.argv("run"), cwd=project.root, stderr=subprocess.PIPE) as run:
        while "call" not in log(project) and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(stop)
        assert b"no verdict" in run.communicate(timeout=30)[1]
    assert run.returncode == 130 and "clear hang" in log(project)


@pytest.mark.parametrize(("hook", "reason"), [("seed", "setup_failed"), ("look", "observe_failed")])
def test_a_broken_hook_is_missing_evidence(project, hook, reason):
    decision = hooked(project, ["once"], APP + f"\n    def {hook}():\n        raise KeyError").run()
    assert (decision.exit_code, decision.gate("once").unscored_reasons) == (4, {reason: 1})
    assert any("hook raised KeyError" in note for note in decision.notes)
    assert "clear once" in log(project)


def test_resuming_after_a_failed_observe_keeps_the_cause_and_asks_nothing(project):
    hooked(project, ["once"], APP + "\n    def look():\n        raise KeyError").run()
    decision = project.run(resume=True)
    assert decision.gate("once").unscored_reasons == {"observe_failed": 1}
    assert any("Run afresh" in note for note in decision.notes)
    assert "KeyError" in project.cli("show", "once").out and log(project).count("call") == 1


def test_a_state_that_holds_itself_is_the_hooks_failure(project):
    look = (
        "\n    def look():\n        state = []\n        state.append(state)\n        return state"
    )
    gate = hooked(project, ["once"], APP + look).run().gate("once")
    assert gate.unscored_reasons == {"observe_failed": 1}


def test_a_judge_does_not_take_the_applications_word_when_observe_failed(project):
    app = """
        def answer(input): return "Done."
        def look(): raise KeyError
        def judge(prompt): return {"verdict": "pass"}
    """
    judges = {"default": {"python": "app:judge", "calibration": {"required": False}}}
    checks = {"done": {"type": "task_completion"}, "apt": {"type": "relevance"}}
    suite(project, app, 1, hooks={"observe": "app:look"}, judges=judges, checks=checks)
    decision = project.run()
    assert decision.gate("done").unscored_reasons == {"observe_failed": 1}
    assert decision.gate("apt").status == "pass"
