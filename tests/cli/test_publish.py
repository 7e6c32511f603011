import json
from xml.etree import ElementTree

import pytest

from shipworthy.hosts.publish import SUMMARY_BYTES
from tests.support.ci import commenting, gated, on_pull_request
from tests.support.servers import Answer, serve

FILES = ["--output=junit=r.xml", "--output=markdown=r.md", "--output=json=r.json"]


@pytest.fixture
def repository(project):
    gated(project, stages={"pr": {}}, gates={"correct": {"check": "right"}}).commit()
    return project


def test_one_comment_is_kept_for_each_stage(repository, tmp_path):
    comments = [{"id": n, "body": "Hello", "user": {"type": "User"}} for n in range(120)]
    with commenting(comments) as server:
        variables = on_pull_request(tmp_path, server)
        assert repository.cli("run", env=variables).code == 0
        comments[0]["body"] = planted = comments[120]["body"]
        blocked = repository.cli("run", "--format=json", env=variables | {"ANSWER": "no"})
        repository.cli("run", "--stage=pr", env=variables)
    assert [c["body"].count("Shipworthy: BLOCK") for c in comments[120:]] == [1, 0]
    assert comments[0]["body"] == planted
    assert (tmp_path / "summary.md").read_text().count("shipworthy-report") == 3
    assert blocked.json["verdict"] == "block"
    assert blocked.err.startswith("::error title=Shipworthy%3A correct")
    assert ",file=shipworthy.yaml,line=" in blocked.err


def test_the_comment_is_opt_in(repository, tmp_path):
    with commenting(comments := []) as server:
        repository.cli("run", env=on_pull_request(tmp_path, server) | {"SHIPWORTHY_COMMENT": ""})
    assert comments == []
    assert "PASS" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(("answer", "code"), [("yes", 0), ("no", 1)])
def test_failing_to_publish_leaves_the_exit_code(repository, tmp_path, answer, code):
    (tmp_path / "summary.md").write_bytes(b"x" * (SUMMARY_BYTES - 10))
    with serve(Answer(status=403)) as server:
        result = repository.cli("run", env=on_pull_request(tmp_path, server) | {"ANSWER": answer})
    assert result.code == code
    assert "summary is full" in result.err
    assert "HTTP 403" in result.err
    assert (tmp_path / "summary.md").stat().st_size < SUMMARY_BYTES


def test_a_fork_without_secrets_is_missing_evidence(project, tmp_path):
    def script(call):
        return "yes" if call.headers.get("Authorization") == "Bearer secret" else Answer(status=401)

    with serve(script) as model, serve(Answer(status=403)) as read_only:
        target = {"model": "openai:any", "base_url": model.base_url, "api_key": "${MODEL_KEY}"}
        gated(project, target=target).commit()
        variables = on_pull_request(tmp_path, read_only)
        assert project.cli("run", env=variables | {"MODEL_KEY": "secret"}).code == 0
        fork = project.cli("run", *FILES, env=variables | {"MODEL_KEY": ""})
    assert fork.code == 4
    assert "::error title=Shipworthy%3A no evidence" in fork.out + fork.err
    assert ElementTree.parse(project.root / "r.xml").getroot().get("errors") == "1"
    assert "Exit 4" in (project.root / "r.md").read_text()


def test_a_run_that_dies_leaves_red_reports_that_no_fingerprint_counts(project):
    gated(project, watch=["."]).commit()
    first = project.cli("run", *FILES, "--format=json").json["manifest"]["candidate"]
    assert project.cli("run", *FILES, "--stage=none").code == 2
    assert ElementTree.parse(project.root / "r.xml").getroot().get("errors") == "1"
    assert "no verdict" in (project.root / "r.md").read_text()
    assert json.loads((project.root / "r.json").read_text())["verdict"] is None
    assert project.cli("run", *FILES, "--format=json").json["manifest"]["candidate"] == first
    assert project.run().manifest.candidate.fingerprint == first["fingerprint"]
