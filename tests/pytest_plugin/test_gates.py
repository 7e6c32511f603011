import os
import subprocess
import sys

import pytest

from tests.support.ci import gated, on_github

GATES = {
    "strict": {"check": "right", "stages": ["release"]},
    "soft": {"check": "right", "tier": "advisory"},
    "quick": {"metric": "output_chars", "max": 10},
}


@pytest.fixture
def tested(project):
    gated(project, gates=GATES, stages={"pr": {}, "release": {}})
    project.write("test_own.py", "def test_own(): pass")

    def run(*arguments, **variables):
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables}
        command = [sys.executable, "-m", "pytest", "-p", "shipworthy.pytest_plugin", *arguments]
        done = subprocess.run(
            command, cwd=project.root, env=environment, capture_output=True, text=True
        )
        runs = len(list(project.root.glob(".shipworthy/runs/*")))
        return done.returncode, runs, done.stdout + done.stderr

    return run


def test_it_is_opt_in(tested):
    code, runs, text = tested()
    assert (code, runs) == (0, 0)
    assert "1 passed" in text


@pytest.mark.parametrize("more", [[], ["-p", "xdist", "-n2"]])
def test_each_gate_is_an_item_of_one_run(tested, more):
    code, runs, text = tested(*more, "--shipworthy", ANSWER="no")
    assert (code, runs) == (1, 1), text
    assert "FAILED shipworthy.yaml::strict" in text
    assert "1 failed, 3 passed" in text
    assert "BLOCK" in text


def test_a_stage_chooses_the_gates(tested):
    code, _, text = tested("shipworthy.yaml", "--shipworthy-stage=pr", ANSWER="no")
    assert code == 0
    assert "2 passed" in text
    assert "WARN" in text


def test_a_deselected_gate_still_stops_the_session(tested):
    code, _, text = tested("shipworthy.yaml::quick", ANSWER="no")
    assert code == 1
    assert "1 passed" in text


@pytest.mark.parametrize("more", [[], ["-p", "xdist", "-n2"]])
def test_deselecting_every_gate_does_not_turn_it_green(tested, more):
    code, runs, text = tested(*more, "-k", "own", "--shipworthy", ANSWER="no")
    assert (code, runs) == (1, 1), text
    assert "1 passed" in text and "BLOCK" in text


@pytest.mark.parametrize("option", ["--collect-only", "--setup-plan"])
def test_a_dry_session_runs_nothing(tested, option):
    assert tested(option, "--shipworthy", ANSWER="no")[:2] == (0, 0)


def test_a_row_that_is_no_gate_stops_the_session(tested):
    code, _, text = tested("--shipworthy=shipworthy.yaml", **on_github(attempt=2))
    assert code == 1
    assert "no record of attempt 1" in text


def test_a_bad_contract_is_an_error_with_its_line(tested, project):
    gated(project, gates={"strict": {"check": "rihgt"}})
    code, runs, text = tested("--shipworthy")
    assert (code, runs) == (2, 0)
    assert "Did you mean `right`?" in text
    assert "Traceback" not in text
