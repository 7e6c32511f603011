import pytest

import shipworthy
from shipworthy import InputError
from shipworthy.workflows.history import history
from tests.support.ci import gated
from tests.support.servers import Answer, serve

JUDGE = 'def judge(input): return \'{"explanation": "", "verdict": "pass"}\''


def notes(project, **options):
    return " ".join(shipworthy.decide(project.path, **options).notes)


@pytest.mark.parametrize("edit", ["file", "target", "version"])
def test_another_candidates_evidence_is_refused_with_a_base_and_else_noted(project, edit):
    gated(project, watch=["prompt.txt"]).write("prompt.txt", "Be brief.")
    project.commit()
    project.run()
    assert notes(project, base="main") == ""
    if edit == "file":
        project.write("prompt.txt", "Be rude.")
    else:
        keys = {"target": {"python": "app:other"}} if edit == "target" else {"versions": {"a": "2"}}
        gated(project, watch=["prompt.txt"], **keys)
    with pytest.raises(InputError, match="not of this checkout's"):
        notes(project, base="main")
    assert "not of this checkout's" in notes(project)


@pytest.mark.parametrize("narrow", [{"where": {"id": "a"}}, {"repeats": 1}, {"judged_sample": 1}])
def test_so_is_narrower_evidence(project, narrow):
    def staged(**settings):
        gated(
            project,
            watch=["app.py"],
            judges={"default": {"python": "judge:judge", "calibration": {"required": False}}},
            checks={"right": {"type": "rubric", "criterion": "It is kind."}},
            stages={"pr": {"repeats": 2, **settings}},
        )

    project.write("judge.py", JUDGE)
    staged()
    project.commit()
    staged(**narrow)
    assert project.run("pr").ships
    staged()
    with pytest.raises(InputError, match="covers less than the contract asks"):
        notes(project, base="main")
    assert "covers less than the contract asks" in notes(project)


def test_a_job_that_merges_shards_needs_none_of_the_applications_variables(project):
    gated(project, versions={"index": "${INDEX}"}).commit()
    parts = [("run", "--format=json", f"--shard={part}/2") for part in (1, 2)]
    runs = [project.cli(*part, env={"INDEX": "7"}).json["run"] for part in parts]
    merged = project.cli("decide", *runs, "--base=main", "--format=json")
    assert merged.code == 0 and "may have had INDEX set" in merged.json["notes"][-1]
    assert project.cli("decide", *runs, "--base=main", env={"INDEX": "8"}).code == 2
    project.write("app.py", "answer = str")
    assert project.cli("decide", *runs, "--base=main").code == 2


def test_nor_its_providers_address(project):
    gated(project, target={"model": "openai:m"}).commit()
    with serve(lambda call: Answer("yes")) as server:
        assert project.cli("run", env={"OPENAI_BASE_URL": server.base_url}).code == 0
    assert "may have had OPENAI_BASE_URL set" in notes(project, base="main")


def test_replies_that_stand_in_for_the_application_show_and_release_nothing(project):
    gated(project).write("replies.jsonl", [{"id": case, "output": "yes"} for case in "ab"])
    formats = ("text", "json", "markdown", "junit")
    outputs = [f"--output={name}={name}.out" for name in formats]
    assert project.cli("run", "--recorded=replies.jsonl", *outputs).code == 0
    for name in formats:
        assert "The application was not called" in (project.root / f"{name}.out").read_text()
    past = history(project.path, None, 10)
    assert past.releases == [] and "Left out: 1 run" in past.notes[0]


def test_a_contract_of_recorded_replies_replaces_no_application(project):
    replies = project.write("replies.jsonl", [{"id": case, "output": "yes"} for case in "ab"])
    decision = gated(project, target={"recorded": "replies.jsonl"}).run(recorded=[replies])
    assert decision.notes == []
    assert len(history(project.path, None, 10).releases) == 1
