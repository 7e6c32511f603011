"""A token is in no stored file and no output, wherever it is given and however it comes back."""

import json
from urllib.parse import quote

import pytest

from shipworthy.transcripts.records import read_transcripts
from tests.support.hardship import started
from tests.support.servers import Answer, refusing_url, serve
from tests.support.suite import suite

MARK = "zq7token"
ENVIRONMENT = {name: f"{MARK}/{name}+=" for name in ("HEADER", "KEY")} | {
    name: quote(f"{MARK}/{name}", safe="") for name in ("QUERY", "PASSWORD")
}
REPORTS = [f"--output={name}=out/{name}" for name in ("text", "json", "junit", "markdown")]


def holding(project):
    files = (path for path in project.root.rglob("*") if path.is_file())
    return [path.name for path in files if MARK.encode() in path.read_bytes()]


def target(url):
    login = url.replace("//", "//user:${PASSWORD}@")
    return {"http": login + "/ask?key=${QUERY}", "headers": {"X-Token": "${HEADER}"}}


def echo(call):
    seen = json.dumps([call.path, dict(call.headers)])
    if "chat" in call.path:  # the judge quotes what it was shown
        return json.dumps({"explanation": seen + call.prompt, "verdict": "fail"})
    status = {"q0": 200, "q1": 500, "q2": 401}[call.json["input"]]
    return Answer(status=status, body=seen.replace("/", "\\/") + quote(seen, safe=""))


def test_a_server_that_echoes_every_credential(project):
    with serve(echo) as server:
        judge = {"model": "openai:judge", "base_url": server.base_url, "api_key": "${KEY}"}
        checks = {"kind": {"type": "rubric", "criterion": "Kind."}}
        suite(project, target=target(server.url), judges={"default": judge}, checks=checks)
        commands = [["run", *REPORTS], ["show", "c0"], ["show", "c1"], ["report"], ["plan"]]
        commands += [["labels", "export", "kind", "--format=csv"]]
        said = [project.cli(*arguments, env=ENVIRONMENT) for arguments in commands]
    assert [result.code for result in said[1:]] == [0] * 5, said
    assert "[secret]" in said[1].out and "[secret]" in said[2].out
    assert MARK not in repr(said) and holding(project) == []


def test_a_server_that_is_not_there(project):
    with refusing_url() as url:
        result = suite(project, cases=1, target=target(url)).cli("run", *REPORTS, env=ENVIRONMENT)
    assert result.code == 4 and MARK not in repr(result) and holding(project) == []


@pytest.mark.parametrize("killed", [False, True])
def test_an_application_that_prints_the_key(project, monkeypatch, killed):
    app = f"""
        import os, time

        def answer(input):
            print("key:", os.environ["KEY"])
            {"" if killed else "os.system('echo key: $KEY')"}
            print("printed", file=open("calls", "w"), flush=True)
            time.sleep({60 * killed})
            raise ValueError(os.environ["KEY"])
    """
    monkeypatch.setenv("KEY", ENVIRONMENT["KEY"])
    with refusing_url() as url:
        judges = {"default": {"model": "openai:judge", "base_url": url, "api_key": "${KEY}"}}
        checks = {"kind": {"type": "rubric", "criterion": "Kind."}}
        with started(suite(project, app, 1, judges=judges, checks=checks), "run") as run:
            assert killed or run.wait(60)
    (log,) = project.root.glob(".shipworthy/runs/*/private/output.log")
    assert log.read_text() == "key: [secret]\n" * (2 - killed) and holding(project) == []


def test_an_ordinary_value_in_a_query_damages_no_transcript(project):
    with serve(Answer(body={"output": "q0", "total": 91234567})) as server:
        suite(project, cases=1, target={"http": f"{server.url}?sort=repeat&tenant=123456"}).run()
    (private,) = project.root.glob(".shipworthy/runs/*/private")
    assert [each.repeat for each in read_transcripts(private)] == [0]
