import json
import os
import pty
import re
import subprocess

import pytest
import typer

from shipworthy.cli.main import MODULES, build
from tests.support.suite import suite


def test_the_help_lists_every_command(project):
    listed = project.cli("--help").out
    assert all(f"\n  {command} " in listed for commands in MODULES.values() for command in commands)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "-c", "nowhere.yaml"], "shipworthy init"),
        (["run", "--stage", "relase"], "Did you mean `release`?"),
        (["run", "--case", "c9"], "There is no case `c9`"),
        (["run", "--recorded", "gone.jsonl"], "there is no file `gone.jsonl`"),
        (["run", "--output", "jsn=out"], "Did you mean `json`?"),
        (["run", "--shadow", "--stage", "nope"], "Unknown stage"),
        (["decide"], "There is no run"),
        (["rnu"], "No such command"),
    ],
)
def test_bad_usage_is_exit_2_and_one_message(project, arguments, cause):
    result = suite(project, stages={"release": {}}).cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err and "Traceback" not in result.err


def test_a_refused_run_leaves_no_earlier_verdict_in_its_output_file(project):
    assert suite(project).cli("run", "--output", "json=out.json").code == 0
    project.write("cases.jsonl", "")
    assert project.cli("run", "--output", "json=out.json").code == 2
    assert json.loads((project.root / "out.json").read_text())["verdict"] is None


def test_what_the_application_prints_stays_out_of_the_log(project):
    app = """
        import os
        print("PRIVATE")
        def answer(input):
            os.write(2, b"PRIVATE")
            return input
    """
    result = suite(project, app).cli("run", "--format", "json")
    assert (result.json["verdict"], result.err) == ("pass", "")
    (log,) = project.root.glob(".shipworthy/runs/*/private/output.log")
    assert log.read_text().count("PRIVATE") == 4


def test_json_holds_odd_ids_and_no_runner_command(project):
    ids = ["##[group]x", "nul\0", "\ufffe", "lone\ud800"]
    suite(project, cases=[{"id": name, "input": "\ud800", "expected": "z"} for name in ids])
    result = project.cli("run", "--format", "json")
    assert "##[" not in result.out
    assert set(json.loads(result.out)["gates"][0]["failed_cases"]) == {*ids[:3], "lone\ufffd"}


def test_a_terminal_gets_a_progress_bar(project):
    suite(
        project,
        "import time\ndef answer(input):\n    time.sleep(0.3)\n    return input",
        concurrency=1,
    )
    master, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run(project.argv("run"), cwd=project.root, stdout=terminal, stderr=terminal, env=env)
    assert b"3/3" in os.read(master, 1 << 16)


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def test_help_shows_no_python_and_is_never_cut_short(project):
    assert "..." not in project.cli("--help").out.partition("Commands:")[2]
    for command in commands(typer.main.get_command(build())):
        text = command.get_help(typer.Context(command))
        assert not re.search(r"[<>{}]|\[default|\[required", text), text


def test_a_linked_contract_finds_its_runs_and_ledger(project):
    suite(project).path.rename(project.write("shared/contract.yaml", ""))
    project.path.symlink_to("shared/contract.yaml")
    run = project.run().run
    for command in (["show", "c0"], ["diff", run], ["report"]):
        assert project.cli(*command).code == 0
    project.cli("quarantine", "add", "c0", "--owner=ana", "--reason=Flaky", "--expires=1d")
    assert "c0 · active" in project.cli("quarantine", "list").out


def test_commands_that_call_nothing_need_no_variable_of_the_target(project):
    suite(project, versions={"build": "${SHIPWORTHY_TEST_BUILD}"})
    assert project.cli("run", env={"SHIPWORTHY_TEST_BUILD": "7"}).code == 0
    assert project.cli("report").code == 0
    assert project.cli("baseline", "show", "--format=json").json["notes"] == []
    add = "quarantine", "add", "c0", "--owner=ana", "--reason=Flaky", "--expires=1d"
    assert project.cli(*add).code == 0


@pytest.mark.parametrize("command", ["diagnose c0", "baseline show", "intake list"])
def test_a_suggested_command_names_the_contract(project, command):
    suite(project).path.rename(project.root / "my app.yaml")
    printed = project.cli(*command.split(), "-c", "my app.yaml").out
    assert re.search(r"shipworthy .* -c 'my app.yaml'$", printed, re.M), printed


def test_show_folds_only_samples_that_are_alike(project):
    rows = [{"id": "a", "expected": "x", "error": error} for error in ("first", "second", "second")]
    project.write("replies.jsonl", rows)
    project.contract(target={"recorded": "replies.jsonl"}, checks={"correct": {"type": "contains"}})
    project.run()
    shown = project.cli("show", "a").out
    assert "Sample 1 of 3" in shown and "Samples 2, 3 of 3" in shown and "second" in shown
