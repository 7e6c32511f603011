import shutil
from datetime import timedelta

import pytest

import shipworthy
from shipworthy.store.runs import stored_runs
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.shard import gather_shard
from shipworthy.workflows.verify import verify
from tests.support.guarded import cases, now


def verified(repo, stage="release", **options):
    return verify(repo.project.path, stage, **options)


def refusal(repo, **options):
    result = verified(repo, **options)
    assert not result.verified
    return result.exit_code, " ".join(result.reasons)


def test_the_command_passes_on_evidence_and_fails_without(repo):
    repo.commit()
    refused = repo.project.cli("verify", "--stage", "release")
    assert refused.code == 4 and "NOT VERIFIED" in refused.out
    repo.run("release")
    result = repo.project.cli("verify", "--stage", "release", "--format", "json")
    assert result.code == 0 and result.json["verified"], result


def test_another_commits_evidence_is_refused_and_a_rollback_needs_no_calls(repo, monkeypatch):
    repo.commit()
    good = repo.run("release").run
    repo.breaks("c0")
    repo.commit()
    assert refusal(repo)[0] == 4
    assert refusal(repo, runs=[good]) == (4, f"Run {good} is for another candidate.")
    repo.project.git("revert", "--no-edit", "HEAD")
    monkeypatch.setenv("WRONG", "c0")
    assert verified(repo).decision.run == good and verified(repo).verified


def test_only_a_whole_run_of_the_stage_counts(repo):
    repo.run("pr")
    repo.run("release", cases="c3")
    repo.baseline()
    code, why = refusal(repo)
    assert code == 4 and "stage `pr`" in why and "--case" in why and "`baseline" in why


def test_replayed_answers_do_not_verify_the_application(repo):
    replies = [{"id": case["id"], "output": "yes"} for case in cases()]
    file = repo.project.write("replies.jsonl", replies)
    repo.run("release", recorded=file)
    assert refusal(repo)[0] == 4 and verified(repo, recorded=[file]).verified


@pytest.mark.parametrize("what", ["another contract", "other cases", "version of a check", "gates"])
def test_another_yardstick_is_refused(repo, what):
    repo.project.write("schema.json", {})
    repo.project.write("cases.jsonl", [case | {"area": case["id"]} for case in cases()])
    repo.spec["checks"]["shape"] = {"type": "json_schema", "schema": "schema.json"}
    repo.gates["shape"] = {"check": "shape", "tier": "advisory", "where": {"area": "c0"}}
    repo.run("release")
    assert verified(repo).verified
    if what == "another contract":
        repo.gates["quality"]["min"] = 0.95
        repo.save()
    elif what == "version of a check":
        repo.project.write("schema.json", {"type": "object"})
    else:
        rows = cases(11 if what == "other cases" else 10)
        repo.project.write("cases.jsonl", [case | {"area": "c0"} for case in rows])
    assert what in refusal(repo)[1]


def test_shadow_mode_verifies_nothing_and_an_override_must_hold_now(repo):
    repo.breaks("c0")
    repo.commit()
    assert repo.project.cli("run", "--stage", "release", "--shadow").code == 0
    assert refusal(repo)[0] == 1
    event = repo.override("safe", "lee")
    assert repo.decide().ships and verified(repo).verified
    repo.rewrite(event, "lee", expires=now() - timedelta(seconds=1))
    assert refusal(repo)[0] == 1


def test_old_evidence_is_refused(repo):
    repo.run("release")
    assert "too old" in refusal(repo, max_age="1ms")[1]


def test_a_hard_regression_gate_needs_its_baseline(repo):
    repo.gates["quality"]["max_drop"] = 0.1
    assert repo.run("release").ships
    assert "quality has no baseline" in refusal(repo)[1]
    repo.baseline()
    assert verified(repo).verified


@pytest.mark.parametrize("order", [("c0", ""), ("", "c0")])
def test_a_failed_attempt_counts_whether_earlier_or_later(repo, monkeypatch, order):
    runs = {}
    for wrong in order:
        monkeypatch.setenv("WRONG", wrong)
        runs[wrong] = repo.run("release").run
    assert refusal(repo, runs=[runs[""]])[0] == 1
    shutil.rmtree(repo.home.attempts)
    assert refusal(repo)[0] == 1


def test_a_later_failure_counts_when_only_its_record_is_left(repo, monkeypatch):
    repo.run("release")
    monkeypatch.setenv("WRONG", "c0")
    shutil.rmtree(repo.home.runs / repo.run("release").run)
    assert refusal(repo)[0] == 1


def test_independent_attempts_go_by_the_latest(repo, monkeypatch):
    repo.spec["attempts"] = "independent"
    for wrong, passes in [("c0", False), ("", True), ("c0", False)]:
        monkeypatch.setenv("WRONG", wrong)
        repo.run("release")
        assert verified(repo).verified is passes


def test_an_outage_does_not_undo_a_pass(repo, monkeypatch):
    good = repo.run("release").run
    monkeypatch.setenv("DOWN", "c0")
    assert repo.run("release").exit_code == 4
    assert verified(repo).verified and verified(repo).decision.run == good


def test_shards_verify_once_merged(repo):
    repo.save()
    for index in (1, 2):
        run_to_end(gather_shard(repo.project.path, "release", [], (index, 2), False, None))
    assert "one shard" in refusal(repo)[1]
    shipworthy.decide(repo.project.path, [run.id for run in stored_runs(repo.home)])
    assert verified(repo).verified and verified(repo).decision.cases == 10


def test_an_unapproved_weakening_does_not_verify(repo):
    repo.branch().gates["quality"]["min"] = 0.5
    repo.run("release", base="main")
    assert refusal(repo)[0] == 3
    repo.approve("ana")
    repo.decide("main")
    assert verified(repo).verified


def test_evidence_comes_from_the_store(repo, tmp_path):
    repo.spec["store"] = str(tmp_path / "store")
    repo.run("release")
    shutil.rmtree(repo.home.path)
    assert verified(repo).verified
