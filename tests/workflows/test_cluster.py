import pytest

from tests.support.suite import suite

pytestmark = pytest.mark.slow

# The first call for one case kills the Dask worker that started its process.
APP = """
    import os, signal, time
    def answer(input):
        print("PRIVATE")
        if input == "q40" and os.path.exists("armed"):
            os.remove("armed")
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
        return "no" if input.endswith("3") else input
"""


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=3, processes=True, **settings) as started:
        yield started


def test_a_cluster_that_loses_a_worker_decides_as_one_process_does(project, cluster):
    suite(project, APP, 60, gates={"g": {"check": "correct", "min": 0.95}}, repeats=2)
    alone = project.cli("run", "--format", "json")
    armed = project.write("armed", "yes")
    spread = project.cli("run", "--dask", cluster.scheduler_address, "--format", "json")
    assert not armed.exists()
    assert (spread.code, spread.json["samples"]) == (1, 120)
    assert spread.json["gates"] == alone.json["gates"]
    assert project.cli("decide", "--format", "json").json["gates"] == alone.json["gates"]
    assert "q13" in project.cli("show", "c13").out and "PRIVATE" not in repr(spread)


def test_a_long_lived_worker_never_runs_an_older_build(project, cluster):
    assert suite(project).cli("run", "--dask", cluster.scheduler_address).code == 0
    project.write("app.py", "answer = lambda input: 'broken'")
    assert project.cli("run", "--dask", cluster.scheduler_address).code == 1


def test_workers_with_another_environment_give_no_evidence(project, cluster):
    suite(project, versions={"index": "${INDEX:-old}"})
    result = project.cli("run", "--dask", cluster.scheduler_address, env={"INDEX": "new"})
    assert result.code == 4 and "another checkout or environment" in result.out


def test_the_cap_on_calls_holds_over_the_whole_cluster(project, cluster):
    suite(project, cases=30, limits={"calls": 10})
    result = project.cli("run", "--dask", cluster.scheduler_address, "--format", "json")
    assert (result.code, result.json["missing"]) == (4, 20)
