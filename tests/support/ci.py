"""A small gated project, the variables that CI hosts set, and a stand-in for GitHub's comments."""

import json
import re
from contextlib import contextmanager

from tests.support.servers import Answer, serve

TOKEN = "ghs_dummy"


def gated(project, folder=".", **keys):
    """It passes unless ANSWER is set to something else, which no fingerprint sees."""
    app = "import os\ndef answer(input):\n    return os.environ.get('ANSWER', 'yes')\n"
    project.write(f"{folder}/app.py", app)
    project.write(f"{folder}/cases.jsonl", [{"id": c, "input": c, "expected": "yes"} for c in "ab"])
    contract = {
        "target": {"python": "app:answer"},
        "cases": ["cases.jsonl"],
        "checks": {"right": {"type": "equals"}},
    }
    project.write(f"{folder}/shipworthy.yaml", contract | keys)
    project.write(".gitignore", "__pycache__/\n")
    return project


def on_github(attempt=1, run=7, job="gate", event="push", **more):
    return {
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_RUN_ID": str(run),
        "GITHUB_RUN_ATTEMPT": str(attempt),
        "GITHUB_JOB": job,
        **more,
    }


def on_pull_request(folder, server=None):
    """Pull request 5 into `main`. The step summary is `folder`/summary.md."""
    pull = {"number": 5, "base": {"ref": "main"}, "head": {"sha": "abc"}, "user": {"login": "eve"}}
    (folder / "event.json").write_text(json.dumps({"pull_request": pull}))
    variables = on_github(
        event="pull_request",
        GITHUB_EVENT_PATH=str(folder / "event.json"),
        GITHUB_STEP_SUMMARY=str(folder / "summary.md"),
    )
    return variables | (reaching(server) | {"SHIPWORTHY_COMMENT": "true"} if server else {})


def reaching(server):
    return {"GITHUB_API_URL": server.url, "GITHUB_REPOSITORY": "acme/app", "GITHUB_TOKEN": TOKEN}


@contextmanager
def commenting(comments):
    """Keeps `comments` as GitHub would, a hundred to a page."""

    def script(call):
        if "/comments" not in call.path:
            return Answer(body=[])
        if call.method == "POST":
            comments.append({"id": len(comments), "user": {"type": "Bot"}, **call.json})
            return Answer(status=201, body=comments[-1])
        if call.method == "PATCH":
            comments[int(call.path.rpartition("/")[2])].update(call.json)
            return Answer(body={})
        page = int(found[1]) if (found := re.search(r"[?&]page=(\d+)", call.path)) else 1
        following = f'<{server.url}/repositories/1/issues/5/comments?page={page + 1}>; rel="next"'
        headers = {"Link": following} if len(comments) > page * 100 else {}
        return Answer(body=comments[(page - 1) * 100 : page * 100], headers=headers)

    with serve(script) as server:
        yield server
