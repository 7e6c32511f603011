import json
import os
import pty
import subprocess

import pytest

from shipworthy.cli.main import MODULES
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
