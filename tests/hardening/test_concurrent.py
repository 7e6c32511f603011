"""Two commands in one folder at once."""

import json

from tests.support.hardship import WAITING_APP, started, wait_until, written
from tests.support.suite import suite

UPDATE = ("baseline", "update", "--by=ana", "--reason=First")


def test_two_runs_each_keep_their_own_evidence(project):
    suite(project, WAITING_APP)
    arguments = ("run", "--format=json")
    with started(project, *arguments) as one, started(project, *arguments) as two:
        wait_until(lambda: len(set(written(project, "calls"))) == 2)
        project.write("go", "")
        decisions = [json.loads(run.communicate(timeout=60)[0]) for run in (one, two)]
    assert [(each["verdict"], each["samples"]) for each in decisions] == [("pass", 3)] * 2
    assert decisions[0]["run"] != decisions[1]["run"]


def test_a_run_that_is_going_cannot_be_resumed_but_a_killed_one_can(project):
    suite(project, WAITING_APP, timeout="5s")
    with started(project, "run", "--resume"):
        second = project.cli("run", "--resume")
        assert second.code == 2 and "still going in another process" in second.err, second
        assert project.cli("decide").code == 4
    project.write("go", "")
    assert project.cli("run", "--resume").code == 0
    assert len(list(project.root.glob(".shipworthy/runs/*"))) == 1


def test_a_second_baseline_update_is_refused(project):
    suite(project, WAITING_APP, 1, timeout="5s")
    with started(project, *UPDATE, "--repeats=1") as first:
        second = project.cli(*UPDATE, "--repeats=1")
        project.write("go", "")
        assert first.wait(60) == 0
    assert second.code == 2 and "Another `baseline update`" in second.err, second
    assert len(list(project.root.glob(".shipworthy/ledger/*"))) == 1
