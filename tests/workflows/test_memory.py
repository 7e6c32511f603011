import shutil

import pytest

import shipworthy
from shipworthy.contract.load import load_contract
from shipworthy.store.runs import read_evidence
from shipworthy.workflows.history import summaries
from shipworthy.workflows.memory import runs_of
from tests.support.ci import gated, on_github, reaching
from tests.support.servers import Answer, serve


@pytest.fixture
def job(project, monkeypatch):
    """Runs the project as one CI job, on a machine that remembers nothing."""

    def run(answer="yes", fresh=True, **which):
        if fresh:
            shutil.rmtree(project.root / ".shipworthy", ignore_errors=True)
        for name, value in on_github(ANSWER=answer, **which).items():
            monkeypatch.setenv(name, value)
        return project.run()

    return run


@pytest.fixture(params=["folder", "url"])
def store(request, tmp_path):
    if request.param == "folder":
        return "../store"
    pytest.importorskip("fsspec")
    return f"memory://{tmp_path.name}"


def test_a_failure_outlives_its_machine(project, job, store):
    gated(project, store=store)
    first = job("no")
    for later in (job(attempt=2), job(run=8)):
        assert later.exit_code == 1
        assert first.run in " ".join(later.gate("right").notes)


def test_a_rerun_without_history_needs_review_however_often(project, job):
    gated(project)
    assert job("no").exit_code == 1
    assert job(attempt=2).gate("earlier-attempt").outcome == "review"
    assert job(attempt=3, fresh=False).exit_code == 3
    assert job(run=8).exit_code == 0


def test_another_job_of_the_workflow_is_not_this_jobs_history(project, job, store):
    gated(project, store=store)
    job(job="other")
    assert job(attempt=2).exit_code == 3


def test_missing_evidence_is_history_and_does_not_stick(project, job, store):
    gated(project, store=store)
    source = """
        import os, shipworthy
        def answer(input):
            if os.environ["ANSWER"] == "down":
                raise shipworthy.Unavailable()
            return "yes"
    """
    project.write("app.py", source)
    assert job("down").exit_code == 4
    assert job(attempt=3).exit_code == 3  # the second is lost, and may have failed
    assert job(attempt=2).exit_code == 0


def test_a_green_job_may_sit_out_an_attempt(project, job, store):
    gated(project, store=store)
    job()
    assert job(attempt=3).exit_code == 0


def test_an_unreachable_store_is_never_green_and_loses_nothing(project, job, tmp_path):
    gated(project, store="../mount/store")
    (tmp_path / "mount").write_text("in the way")
    assert job().exit_code == 3
    blocked = job("no")
    assert blocked.exit_code == 1
    assert "kept on this machine only" in blocked.notes[-1]
    assert summaries(load_contract(project.path))[-1].run == blocked.run
    (tmp_path / "mount").unlink()
    job(fresh=False)
    assert job(run=9).exit_code == 1  # the failure reached the store late


def test_a_damaged_record_needs_review(project, job, tmp_path):
    gated(project, store="../store")
    job("no")
    next((tmp_path / "store/attempts").rglob("*.json")).write_text("{")
    assert job(run=8).exit_code == 3


def test_deciding_under_a_laxer_contract_erases_nothing(project, job):
    gated(project)
    job("no")
    gated(project, gates={"right": {"check": "right", "min": 0}})
    assert shipworthy.decide(project.path).exit_code == 0
    gated(project)
    assert job(fresh=False).exit_code == 1


def test_trying_out_a_stricter_contract_leaves_no_failure(project, job):
    lax, strict = ({"right": {"check": "right", "min": bound}} for bound in (0, 1))
    gated(project, gates=lax)
    job("no")
    gated(project, gates=strict)
    assert shipworthy.decide(project.path).exit_code == 1
    gated(project, gates=lax)
    assert job(fresh=False).exit_code == 0


def test_a_store_inside_the_repository_is_no_part_of_the_candidate(project, job):
    gated(project, store="history", watch=["."]).commit()
    job("no")
    assert job(run=8).exit_code == 1


def test_all_shards_are_kept_as_one_run(project, tmp_path):
    gated(project, store="../store")
    shards = [project.cli("run", f"--shard={n}/2", "--format=json").json["run"] for n in (1, 2)]
    decision = shipworthy.decide(project.path, shards)
    contract, fingerprint = load_contract(project.path), decision.manifest.candidate.fingerprint
    for _ in ("here", "on another machine"):
        (run,) = [run for run in runs_of(contract, fingerprint) if run.decision()]
        evidence = read_evidence([run])
        assert (evidence.problems, len(evidence.samples)) == ([], 2)
        assert runs_of(contract, "another") == []
        shutil.rmtree(project.root / ".shipworthy")
    assert not list((tmp_path / "store").rglob("private"))


def test_contracts_that_share_a_store_keep_their_own_history(project, store):
    runs = [gated(project, store=store, name=name).run().run for name in ("a", "b", "b", "b")]
    project.run(cases="a")
    shutil.rmtree(project.root / ".shipworthy")
    contract = load_contract(project.path)
    assert [summary.run for summary in summaries(contract, 2)] == runs[2:]
    assert [summary.values for summary in summaries(contract)] == [{"right": 1}] * 3


def attempts(first):
    """GitHub, when the first attempt of run 7 ended so and any later one failed."""
    later = Answer(body={"conclusion": "failure"})
    return serve(lambda call: first if call.path.endswith("/runs/7/attempts/1") else later)


def test_approve_and_run_is_a_first_attempt_and_a_rerun_of_it_is_not(project, job):
    gated(project)
    with attempts(Answer(body={"conclusion": "action_required"})) as server:
        assert job(attempt=2, **reaching(server)).exit_code == 0
        assert job("no", attempt=2).exit_code == 1
        assert job(attempt=3, fresh=False).exit_code == 1
        assert job(attempt=3).exit_code == 3


@pytest.mark.parametrize(
    "first", [Answer(body={"conclusion": "failure"}), Answer(body=[]), Answer(status=403)]
)
def test_only_githubs_word_excuses_a_first_attempt(project, job, first):
    gated(project)
    with attempts(first) as server:
        assert job(attempt=2, **reaching(server)).exit_code == 3


@pytest.mark.parametrize(("rule", "code"), [({}, 1), ({"min": 0.5}, 0)])
def test_a_failure_of_a_chosen_case_sticks_where_none_may_fail(
    project, job, monkeypatch, rule, code
):
    gated(project, store="../store", gates={"right": {"check": "right", **rule}})
    for name, value in on_github(ANSWER="no").items():
        monkeypatch.setenv(name, value)
    assert project.run(cases="a").exit_code == 1
    assert job(run=8).exit_code == code
