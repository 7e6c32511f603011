import json

import pytest

from shipworthy.hosts import ci
from tests.support.ci import on_github, on_pull_request


@pytest.fixture
def job(monkeypatch, project):
    monkeypatch.chdir(project.root)

    def under(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return ci.current()

    return under


def test_a_laptop_is_no_job(job):
    assert job({"CI": "true"}) is None


def test_a_push_has_no_base(job):
    found = job(on_github(attempt=3, event="schedule"))
    assert (found.base, found.pull, found.attempt, found.scheduled) == (None, None, 3, True)


def test_a_pull_request_prefers_the_fetched_branch(job, project, tmp_path):
    found = job(on_pull_request(tmp_path))
    assert (found.host, found.pull, found.head, found.author) == ("github", 5, "abc", "eve")
    assert found.base == "origin/main"  # not fetched, so whoever reads it fails
    project.commit()
    assert found.base == "main"
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert found.base == "origin/main"


def test_a_merge_queue_compares_with_the_entry_before_it(job, project, tmp_path):
    project.commit()
    sha = project.git("rev-parse", "HEAD").strip()
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"merge_group": {"base_sha": sha, "base_ref": "refs/heads/main"}}))
    found = job(on_github(event="merge_group", GITHUB_EVENT_PATH=str(event)))
    assert (found.base, found.pull) == (sha, None)


def test_a_retried_merge_request_on_gitlab(job):
    found = job(
        {
            "GITLAB_CI": "true",
            "CI_MERGE_REQUEST_IID": "9",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": "f00",
            "CI_COMMIT_SHA": "abc",
            "CI_JOB_RETRY_COUNT": "1",
        }
    )
    assert (found.host, found.base, found.pull, found.head) == ("gitlab", "f00", 9, "abc")
    assert found.attempt == 2


@pytest.mark.parametrize(("runs_in", "trusts_origin"), [("1", True), ("2", False), ("", False)])
def test_origin_has_the_target_branch_only_in_the_target_project(
    job, project, runs_in, trusts_origin
):
    project.commit()
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    forked_at = project.git("rev-parse", "HEAD").strip()
    found = job(
        {
            "GITLAB_CI": "true",
            "CI_PROJECT_ID": runs_in,
            "CI_MERGE_REQUEST_PROJECT_ID": runs_in and "1",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": forked_at,
        }
    )
    assert found.base == ("origin/main" if trusts_origin else forked_at)
