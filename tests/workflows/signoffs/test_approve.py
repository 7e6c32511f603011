import pytest

from shipworthy import InputError
from shipworthy.core.signoff import Approval, Reviewed
from shipworthy.store.ledger import record
from tests.support.guarded import notes, now


@pytest.fixture
def legal(repo, keys):
    repo.roles["legal"] = [keys.member("sam")]
    repo.gates["legal"] = {"approval": "legal"}
    repo.project.write("disclosures/terms.txt", "No advice.")
    return repo


def test_a_review_keeps_its_status_and_warns(repo, keys):
    repo.gates["quality"]["tier"] = "review"
    repo.breaks("c5", "c6")
    assert "shipworthy approve" in repo.run().gate("quality").next_step
    with pytest.raises(InputError, match="lee is not in `maintainers`"):
        repo.approve("lee")
    made = repo.project.cli(
        "approve", "--by", "ana", "--reason", "OK", "--key", keys.private("ana")
    )
    assert made.code == 0, made
    row = repo.decide().gate("quality")
    assert (row.status, row.outcome, row.overridden) == ("fail", "warn", False)


def test_an_approval_leaves_room_for_noise_and_no_more(repo, monkeypatch):
    repo.gates["quality"]["tier"] = "review"
    repo.breaks("c5", "c6")
    repo.run()
    repo.approve("ana")
    monkeypatch.setenv("WRONG", "c7")
    assert repo.run().verdict == "warn"
    monkeypatch.setenv("WRONG", "c7 c8")
    assert "0.600 is below its limit of 0.700" in notes(repo.run(), "quality")


def test_an_approval_is_bound_to_the_cases_the_gate_and_the_candidate(repo, monkeypatch):
    repo.spec["gates"] = {"safe": repo.gates["safe"] | {"tier": "review"}}
    repo.breaks("c0")
    repo.run()
    repo.approve("lee")
    with monkeypatch.context() as patched:
        patched.setenv("WRONG", "c1")
        assert "does not name c1" in notes(repo.run(), "safe")
    repo.spec["gates"]["safe"]["repeats"] = 2
    assert "has changed since" in notes(repo.run(), "safe")
    del repo.spec["gates"]["safe"]["repeats"]
    assert repo.run().verdict == "warn"
    repo.spec["versions"] = {"index": "2"}
    assert repo.run().verdict == "review"


def test_an_approval_cannot_lift_a_block(repo):
    repo.breaks("c0")
    decision = repo.run()
    with pytest.raises(InputError, match="needs `shipworthy override`"):
        repo.approve("lee")
    row = Reviewed(
        gate="safe", subject=decision.gate("safe").subject, waives=["fail"], cases=["c0"]
    )
    fingerprint = decision.manifest.candidate.fingerprint
    event = Approval(at=now(), by="lee", reason="Why", fingerprint=fingerprint, rows=[row])
    repo.rewrite(record(repo.home, event), "lee")
    assert repo.decide().exit_code == 1


def test_an_approval_gate_wants_its_role_for_each_candidate(legal):
    legal.gates["legal"]["override"] = "never"
    legal.branch()
    assert legal.check().exit_code == 3
    with pytest.raises(InputError, match="not in `legal`"):
        legal.approve("ana")
    legal.rewrite(legal.approve("sam"), "ana", by="ana")
    assert legal.decide().exit_code == 3
    legal.approve("sam")
    decision = legal.check()
    assert decision.verdict == "pass" and "sam (verified by signature)" in notes(decision, "legal")
    legal.breaks("c9")
    assert legal.check().exit_code == 3


def test_when_changed_holds_for_as_long_as_the_files_do(legal):
    legal.gates["legal"]["when_changed"] = ["disclosures/"]
    legal.commit()
    assert legal.run().exit_code == 3
    approval = legal.approve("sam")
    legal.breaks("c9")
    assert legal.run().verdict == "pass"
    extra = legal.project.write("disclosures/more.txt", "Some advice.")
    assert legal.run().exit_code == 3
    extra.unlink()
    assert legal.run().verdict == "pass"
    legal.revoke(approval)
    assert legal.decide().exit_code == 3


def test_files_as_the_base_has_them_need_no_new_approval(legal):
    legal.gates["legal"]["when_changed"] = "disclosures/*.txt"
    legal.branch().breaks("c9")
    assert legal.check().verdict == "pass"
    legal.project.write("disclosures/more.txt", "Some advice.")
    assert legal.run(base="main").exit_code == 3
    assert legal.check().exit_code == 3
    legal.approve("sam")
    assert legal.check().verdict == "pass"


def test_when_changed_must_name_files(legal):
    legal.gates["legal"]["when_changed"] = "disclosure/"
    with pytest.raises(InputError, match=r"gates\.legal\.when_changed: .* matches no file"):
        legal.run()
    assert not legal.home.runs.exists()


def test_a_person_approves_only_the_rows_of_their_roles(legal):
    legal.gates["quality"]["tier"] = "review"
    legal.breaks("c5", "c6")
    legal.run()
    assert [row.gate for row in legal.approve("sam").rows] == ["legal"]
    assert legal.decide().exit_code == 3
    legal.approve("ana", "quality")
    assert legal.decide().verdict == "warn"


def test_a_lost_attempt_can_be_approved(repo, monkeypatch):
    repo.commit()
    for name, value in {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_RUN_ATTEMPT": "2"}.items():
        monkeypatch.setenv(name, value)
    assert repo.run().gate("earlier-attempt").outcome == "review"
    repo.approve("ana")
    assert repo.decide().gate("earlier-attempt").outcome == "warn"
