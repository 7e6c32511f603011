import pytest

import shipworthy
from shipworthy.contract.load import load_contract
from shipworthy.workflows.signer import Signer
from tests.support.suite import suite

FLAKY = "import os\ndef answer(input):\n    return 'no' if os.environ.get('UNLUCKY') else input"
CI, UNLUCKY = {"CI": "true"}, {"CI": "true", "UNLUCKY": "1"}


def shard(project, part, env):
    return project.cli("run", "--shard", part, "--format", "json", env=env).json["run"]


@pytest.mark.parametrize(("rule", "code"), [({}, 1), ({"min": 0.9}, 3)])
def test_running_a_failed_shard_again_does_not_clear_it(project, rule, code):
    suite(project, FLAKY, 4, gates={"g": {"check": "correct", **rule}})
    first, failed = shard(project, "1/2", CI), shard(project, "2/2", UNLUCKY)
    assert project.cli("decide", first, failed, env=CI).code == 1
    again = project.cli("decide", first, shard(project, "2/2", CI), env=CI)
    assert again.code == code and "(text_missing), and a re-run cannot clear" in " ".join(
        again.out.split()
    )
    assert "Raise `repeats`" not in again.out


def test_a_failure_that_never_reached_a_verdict_still_sticks(project):
    shard(suite(project, FLAKY), "1/2", UNLUCKY)
    result = project.cli("run", env=CI)
    assert result.code == 1 and "block: failed earlier" in result.out


def test_it_says_when_the_cases_have_changed_since_the_run(project):
    suite(project).run()
    suite(project, cases=4)
    assert any("cases have changed" in note for note in shipworthy.decide(project.path).notes)


def test_a_baselines_own_run_gives_no_verdict(project):
    suite(project).cli("baseline", "update", "--by", "ana", "--reason", "start")
    (run,) = (project.root / ".shipworthy/runs").iterdir()
    assert [project.cli("decide").code, project.cli("decide", run.name).code] == [2, 2]


def test_deleting_cases_shows_on_a_pass_and_most_of_them_ends_the_comparison(project):
    gates = {"kept": {"check": "correct", "max_drop": 0.02}}
    suite(project, cases=10, gates=gates).cli("baseline", "update", "--by", "ana", "--reason", "x")
    fewer = suite(project, cases=8, gates=gates).cli("run")
    assert fewer.code == 0 and "2 removed" in " ".join(fewer.out.split())
    assert suite(project, cases=4, gates=gates).run().gate("kept").status == "incomparable"


def test_the_base_misses_cases_that_git_never_held(project):
    def export(count):
        project.write("out.jsonl", [{"id": n, "output": "{}"} for n in range(count)])

    export(10)
    project.write(".gitignore", "out.jsonl\n")
    project.contract(
        target={"recorded": "out.jsonl"},
        checks={"shape": {"type": "json"}},
        roles={"maintainers": ["ana"]},
    )
    project.cli("baseline", "update", "--by", "ana", "--reason", "start")
    project.commit()
    assert project.cli("run", "--base", "main").code == 0
    export(8)
    result = project.cli("run", "--base", "main")
    assert result.code == 3 and "baseline are gone: 8, 9" in " ".join(result.out.split())


def test_by_default_it_decides_the_latest_full_run_and_else_one_of_chosen_cases(project):
    case = next(iter(load_contract(suite(project).path).cases)).id
    chosen = project.run(cases=[case])
    assert shipworthy.decide(project.path).run == chosen.run
    full = project.run()
    project.run(cases=[case])
    answered = Signer(project.path, "ana", "Why").decision(None, None)
    assert shipworthy.decide(project.path).run == answered.run == full.run


def test_shards_that_were_merged_are_the_latest_run_and_a_lone_one_is_no_pass(project):
    suite(project)
    merged = project.cli("decide", shard(project, "1/2", {}), shard(project, "2/2", {}))
    assert (merged.code, project.cli("decide").code) == (0, 0)
    shard(project, "1/2", {})
    assert project.cli("decide").code == 4


def test_a_linked_contract_is_decided_and_signed_beside_the_link(project):
    project.write("app.py", "def answer(input): return 'no'")
    project.write("cases.jsonl", [{"id": "c0", "input": "Well?", "expected": "yes"}])
    checks = {"right": {"type": "equals"}}
    project.contract(target={"python": "app:answer"}, cases="cases.jsonl", checks=checks)
    project.path.rename(project.write("shared/contract.yaml", ""))
    project.path.symlink_to("shared/contract.yaml")
    run = project.run().run
    assert project.cli("decide", "--format=json").json["run"] == run
    signed = project.cli("override", "right", "--by=ana", "--reason=Known", "--expires=1d")
    assert signed.code == 0
    assert project.cli("decide", "--format=json").json["verdict"] == "warn"
