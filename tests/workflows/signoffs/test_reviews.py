import json

import pytest

from shipworthy.hosts import github
from tests.support.ci import on_pull_request, reaching
from tests.support.guarded import names, notes
from tests.support.servers import Answer, serve


def review(state="APPROVED", login="Kim-GH", commit="abc"):
    return {"state": state, "user": {"login": login}, "commit_id": commit}


@pytest.fixture
def pull(repo, tmp_path, monkeypatch):
    """Decides the pull request, whose head is `abc`, given pages of reviews or a bad answer."""
    repo.roles["security"] = [{"name": "kim", "github": "kim-gh"}, {"name": "eve", "github": "eve"}]
    repo.branch().breaks("c0")
    repo.check()
    monkeypatch.chdir(repo.project.root)
    monkeypatch.setattr(github, "PAUSES_S", ())

    def decide(*pages, event=None):
        def script(call):
            if call.path == "/repos/acme/app/pulls/5":
                return Answer(body={"head": {"sha": "abc"}, "user": {"login": "eve"}})
            assert call.path.startswith("/repos/acme/app/pulls/5/reviews")
            index = int(call.path.partition("?page=")[2] or 0)
            if isinstance(pages[index], Answer):
                return pages[index]
            link = f'<{server.url}/repos/acme/app/pulls/5/reviews?page={index + 1}>; rel="next"'
            return Answer(body=pages[index], headers={"Link": link} if pages[index + 1 :] else {})

        with serve(script) as server, monkeypatch.context() as patched:
            variables = on_pull_request(tmp_path) | (reaching(server) if pages else {})
            if event:
                (tmp_path / "event.json").write_text(json.dumps(event))
            for name, value in variables.items():
                patched.setenv(name, value)
            return repo.decide()

    return decide


def test_only_the_latest_deciding_review_of_the_head_verifies(repo, pull):
    repo.override("safe", "kim")
    chatter = [review("COMMENTED")] * 99 + [{"state": "APPROVED", "user": None}]
    for pages in [([review()], chatter), ([review("CHANGES_REQUESTED")], chatter, [review()])]:
        decision = pull(*pages)
        assert decision.verdict == "warn" and "kim (verified by review)" in notes(decision, "safe")
        assert "sign-offs" not in names(decision)
    for pages in [
        ([],),
        ([review(commit="older")],),
        ([review(login="someone")],),
        ([review("DISMISSED")],),
        ([review()], chatter, [review("CHANGES_REQUESTED")]),
    ]:
        decision = pull(*pages)
        assert decision.exit_code == 1 and "needs an approving review" in notes(decision, "safe")


def test_the_author_cannot_verify_their_own_record(repo, pull):
    repo.override("safe", "eve")
    assert pull([review(login="eve")]).exit_code == 1


def test_head_and_author_are_looked_up_where_the_event_lacks_them(repo, pull):
    event = {"number": 5, "merge_group": {"base_ref": "refs/heads/main"}}
    repo.override("safe", "kim")
    assert pull([review()], event=event).verdict == "warn"
    assert pull([review(commit="older")], event=event).exit_code == 1


def test_a_review_alone_overrides_nothing(pull):
    assert pull([review()]).exit_code == 1


def test_reviews_that_cannot_be_read_verify_nothing(repo, pull):
    repo.override("safe", "kim")
    for pages, why in [
        ((), "no GITHUB_TOKEN"),
        ((Answer(status=403, body={}),), "HTTP 403"),
        (([review()], Answer(status=502, body={})), "HTTP 502"),
        (([{"state": 7}],), "unknown shape"),
    ]:
        decision = pull(*pages)
        assert decision.exit_code == 1 and why in notes(decision, "safe")


def test_a_record_cannot_be_merged_ahead_of_its_review(repo, pull):
    repo.override("safe", "kim")
    repo.breaks()
    repo.run()
    assert pull([]).gate("sign-offs").outcome == "review"
    assert pull([review()]).verdict == "pass"


def test_outside_a_pull_request_the_record_is_asserted(repo, pull):
    repo.override("safe", "kim")
    decision = repo.decide()
    assert decision.verdict == "warn" and "asserted, not verified" in notes(decision, "safe")
