"""A run that is split among workers or shards gives new cases no more weight than a whole one."""

import pytest

import shipworthy
from shipworthy import InputError
from shipworthy.workflows import run
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.shard import gather_shard
from tests.support.suite import suite

APP = """
    def answer(input):
        return input

    def judge(input, context):
        return {"explanation": "", "verdict": "fail" if "hard" in context["output"] else "pass"}
"""
KIND = {"kind": {"type": "rubric", "criterion": "It is kind."}}


def cases(kind, count):
    return [{"id": f"{kind}{n}", "input": f"{kind} {n}", "expected": kind} for n in range(count)]


def diluted(project, checks=KIND):
    """The base's ten cases fail, and the change adds a thousand that pass."""
    suite(
        project,
        APP,
        cases("hard", 10),
        judges={"default": {"python": "app:judge", "calibration": {"required": False}}},
        checks=checks,
        gates={name: {"check": name, "min": 0.4} for name in checks},
        stages={"pr": {"judged_sample": 5}},
    )
    project.commit()
    project.write("cases.jsonl", cases("hard", 10) + cases("easy", 1000))
    return project


def shards(project, *bases, stage="pr"):
    parts = [((n, len(bases)), base) for n, base in enumerate(bases, 1)]
    return [
        run_to_end(gather_shard(project.path, stage, (), part, False, None, base)).manifest.run
        for part, base in parts
    ]


def test_dask_gives_the_verdict_of_one_process(project):
    from distributed import LocalCluster

    whole = diluted(project).run("pr", base="main")
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **settings) as cluster:
        spread = run_to_end(
            run.run(project.path, stage="pr", base="main", dask=cluster.scheduler_address)
        )
    assert (spread.exit_code, spread.samples) == (whole.exit_code, whole.samples)
    assert spread.exit_code == 1 and spread.gate("kind").rules == whole.gate("kind").rules


@pytest.mark.parametrize("checks", [KIND, KIND | {"all": {"type": "contains"}}])
def test_shards_that_did_not_know_the_base_are_refused(project, checks):
    diluted(project, checks)
    assert (
        shipworthy.decide(project.path, shards(project, "main", "main"), base="main").exit_code == 1
    )
    with pytest.raises(InputError, match="same --base"):
        shipworthy.decide(project.path, shards(project, None, None), base="main")


def test_shards_of_different_plans_do_not_add_up(project):
    decision = shipworthy.decide(diluted(project).path, shards(project, "main", None))
    assert not decision.ships and "planned other cases" in " ".join(decision.notes)


def test_an_empty_shard_neither_hides_a_failure_nor_blocks_a_good_build(project):
    for app, code in [("answer = lambda input: input", 0), ("answer = lambda input: 'no'", 1)]:
        suite(project, app, 1)
        assert (
            shipworthy.decide(project.path, shards(project, None, None, stage=None)).exit_code
            == code
        )
