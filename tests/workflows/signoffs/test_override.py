from datetime import timedelta

import pytest

from shipworthy import InputError
from shipworthy.core.signoff import Approval, Reviewed
from shipworthy.store.ledger import record
from shipworthy.workflows import signoff
from shipworthy.workflows.signer import Signer
from tests.support.guarded import cases, notes, now


@pytest.fixture
def failing(repo):
    repo.branch().breaks("c0")
    assert repo.check().exit_code == 1
    return repo


def test_two_commands_in_an_incident_with_no_calls(failing, keys):
    project, down = failing.project, {"DOWN": "c0 c1 c2"}
    arguments = ["safe", "--by", "lee", "--reason", "Outage", "--expires", "3d"]
    made = project.cli("override", *arguments, "--follow-up", "bo", "--key", keys.private("lee"))
    assert made.code == 0 and "verified by signature" in made.out, made
    decided = project.cli("decide", "--base", "main", "--format", "json", env=down)
    row = decided.gate("safe")
    assert (decided.code, decided.json["verdict"]) == (0, "warn")
    assert (row["status"], row["overridden"], row["failed_cases"]) == ("fail", True, ["c0"])
    assert "lee (verified by signature) until" in row["notes"][0]
    assert "Follow-up: bo" in row["notes"][0]
    assert failing.check().verdict == "warn"  # committing the record does not void it


def test_the_candidate_can_come_from_the_decision_of_ci(failing, tmp_path):
    file = tmp_path / "decision.json"
    failing.project.cli("decide", "--output", f"json={file}")
    failing.breaks("c5")
    failing.run()
    signer = failing.signer("lee")
    signoff.override(signer, signer.decision(None, file), "safe", expires="1d")
    failing.breaks("c0")
    assert failing.check().verdict == "warn"
    file.write_text("{}")
    with pytest.raises(InputError, match=r"decision\.json"):
        signer.decision(None, file)


def test_a_run_of_one_case_is_not_what_gets_overridden(repo):
    repo.breaks("c0", "c1")
    repo.run()
    repo.run(cases="c0")
    assert repo.override("safe", "lee").cases == ["c0", "c1"]


def days(count):
    return now() + timedelta(days=count)


@pytest.mark.parametrize(
    ("key", "fields", "why"),
    [
        ("lee", {"at": days(-4), "expires": days(-1)}, "it expired on"),
        ("lee", {"expires": days(31)}, "more than 30 days"),
        ("lee", {"at": days(300), "expires": days(303)}, "dated in the future"),
        ("lee", {"fingerprint": "0" * 32}, "for candidate 00000000"),
        ("lee", {"follow_up": " "}, "nobody follows it up"),
        ("lee", {"cases": ["c1"]}, "does not name c0"),
        ("lee", {"waives": ["unscored"]}, "does not cover the status `fail`"),
        ("ana", {"by": "ana"}, "ana is not in `security`"),
        ("eve", {}, "not signed with the `ssh_key` of lee"),
        ("ana", {}, "not signed with the `ssh_key` of lee"),
        (None, {}, "not signed with the `ssh_key` of lee"),
    ],
)
def test_the_decision_refuses_what_the_command_would(repo, key, fields, why):
    repo.breaks("c0")
    repo.run()
    repo.rewrite(repo.override("safe", "lee"), key, **fields)
    decision = repo.decide()
    assert (decision.exit_code, decision.gate("safe").overridden) == (1, False)
    assert why in notes(decision, "safe")


def test_a_signature_does_not_carry_over_to_another_record(failing):
    event = failing.override("safe", "lee")
    failing.file_of(event).unlink()
    event.expires = days(20)
    record(failing.home, event)
    assert "not signed" in notes(failing.decide(), "safe")


def test_the_command_says_what_is_wrong(failing, keys):
    for by, gate, options, message in [
        ("ana", "safe", {}, r"not in `security` \(lee\)"),
        ("lee", "saef", {}, "Did you mean `safe`"),
        ("lee", "safe", {"expires": "31d"}, "at most 30d"),
        ("lee", "safe", {"expires": "3"}, "at most 30d"),
        ("lee", "safe", {"cases": ["c99"]}, "no case `c99`"),
        ("lee", "safe", {"limit": 0.1}, "no aggregate"),
        ("lee", "safe", {"missing": True}, "no unscored case"),
        ("ana", "quality", {}, "no failure"),
        ("ana", "ledger", {}, "no gate `ledger`"),
        ("ana", "contract-change", {}, "shipworthy approve"),
    ]:
        with pytest.raises(InputError, match=message):
            failing.override(gate, by, **options)
    for key, message in [(None, "must sign"), (keys.private("eve"), "is not the `ssh_key` of lee")]:
        signer = Signer(failing.project.path, "lee", "Why", key)
        with pytest.raises(InputError, match=message):
            signoff.override(signer, signer.decision(None, None), "safe", expires="1d")
    assert not failing.home.ledger.exists()


def test_it_covers_no_other_candidate_and_no_new_failure(failing, monkeypatch):
    failing.override("safe", "lee")
    monkeypatch.setenv("WRONG", "c1")
    assert "does not name c1" in notes(failing.run(), "safe")
    monkeypatch.delenv("WRONG")
    failing.project.write("prompt.txt", "Be brief.")
    decision = failing.check()
    assert decision.exit_code == 1 and "it is for candidate" in notes(decision, "safe")


def test_an_aggregate_is_covered_down_to_its_limit(repo, monkeypatch):
    repo.breaks("c5", "c6")
    repo.run()
    assert repo.override("quality", "ana").limit == pytest.approx(0.8)
    assert repo.decide().verdict == "warn"
    monkeypatch.setenv("WRONG", "c7")
    assert "0.700 is below its limit of 0.800" in notes(repo.run(), "quality")
    repo.override("quality", "ana", limit=0.6)
    assert repo.decide().verdict == "warn"
    monkeypatch.setenv("WRONG", "c7 c8 c9")
    assert repo.run().exit_code == 1


def test_a_ceiling_is_covered_up_to_its_limit(repo):
    repo.gates["length"] = {"metric": "output_chars", "max": 2}
    repo.run()
    repo.override("length", "ana", limit=2.5)
    assert "3 is above its limit of 2.5" in notes(repo.decide(), "length")
    repo.override("length", "ana")
    assert repo.decide().verdict == "warn"


def test_a_drop_from_the_baseline_is_covered_down_to_the_value_seen(repo, monkeypatch):
    repo.project.write("cases.jsonl", cases(20))
    repo.gates["quality"] = {"check": "right", "max_drop": 0.05}
    repo.baseline()
    repo.breaks(*(f"c{n}" for n in range(2, 12)))
    assert repo.run().exit_code == 1
    assert repo.override("quality", "ana").limit == pytest.approx(0.5)
    assert repo.decide().verdict == "warn"
    monkeypatch.setenv("WRONG", "c19")
    assert repo.run().exit_code == 1


def test_each_failing_segment_gets_a_record_of_its_own(repo):
    repo.spec["gates"] = {"each": {"check": "right", "by": "id"}}
    repo.breaks("c3", "c4")
    repo.run()
    repo.override("each", "ana", segment="c3")
    assert [row.label for row in repo.decide().gates if row.outcome == "block"] == ["each[c4]"]
    repo.override("each", "ana")
    assert repo.decide().verdict == "warn"


def test_missing_evidence_is_waived_apart_from_a_failure(repo, monkeypatch):
    del repo.gates["quality"]
    repo.gates["safe"] = {"check": "right", "owner": "security"}
    repo.breaks("c0")
    monkeypatch.setenv("DOWN", "c1")
    repo.run()
    missing = repo.override("safe", "lee", missing=True)
    assert repo.decide().exit_code == 1
    repo.revoke(missing)
    repo.override("safe", "lee")
    decision = repo.decide()
    assert decision.exit_code == 4 and "--missing" in decision.gate("safe").next_step
    repo.override("safe", "lee", missing=True)
    assert repo.decide().verdict == "warn"
    monkeypatch.setenv("DOWN", "c1 c2")
    decision = repo.run()
    assert decision.exit_code == 4 and "unscored c2" in notes(decision, "safe")


def test_a_suite_that_did_not_run_cannot_be_waived(repo, monkeypatch):
    monkeypatch.setenv("DOWN", "c0")
    repo.run()
    every = [case["id"] for case in cases()]
    for gate, by in [("safe", "lee"), ("quality", "ana")]:
        repo.override(gate, by, missing=True, cases=every)
    monkeypatch.setenv("DOWN", " ".join(every))
    assert repo.run().exit_code == 4
    with pytest.raises(InputError, match="nothing waives that"):
        repo.override("safe", "lee", missing=True)


def test_never_holds_against_overrides_and_approvals(repo):
    repo.gates["safe"] |= {"tier": "review"}
    repo.breaks("c0")
    repo.run()
    repo.override("safe", "lee")
    repo.gates["safe"]["override"] = "never"
    decision = repo.run()
    for attempt in (lambda: repo.override("safe", "lee"), lambda: repo.approve("lee")):
        with pytest.raises(InputError, match="override: never"):
            attempt()
    row = Reviewed(
        gate="safe", subject=decision.gate("safe").subject, waives=["fail"], cases=["c0"]
    )
    fingerprint = decision.manifest.candidate.fingerprint
    event = Approval(at=now(), by="lee", reason="Why", fingerprint=fingerprint, rows=[row])
    repo.rewrite(record(repo.home, event), "lee")
    decision = repo.decide()
    assert decision.verdict == "review" and notes(decision, "safe").count("override: never") == 2
    assert decision.gate("safe").next_step is None


def test_a_rerun_in_ci_passes_unless_something_new_has_failed(repo, monkeypatch):
    repo.spec["attempts"] = "sticky"
    monkeypatch.setenv("WRONG", "c0 c5")
    repo.run()
    repo.override("safe", "lee")
    repo.override("quality", "ana")
    monkeypatch.setenv("WRONG", "")
    decision = repo.run()
    assert [(row.status, row.outcome) for row in decision.gates] == [
        ("fail", "warn"),
        ("inconclusive", "warn"),
    ]
    monkeypatch.setenv("WRONG", "c1 c5 c6")
    repo.run()
    monkeypatch.setenv("WRONG", "")
    assert [row.outcome for row in repo.run().gates] == ["block", "review"]


def test_revoking_is_a_new_event(failing):
    event = failing.override("safe", "lee")
    revocation = failing.revoke(event).events[0]
    assert failing.file_of(event).exists()
    decision = failing.check()
    assert decision.exit_code == 1 and len(decision.gates) == 2
    for again, message in [(event, "already revoked"), (revocation, "final")]:
        with pytest.raises(InputError, match=message):
            failing.revoke(again)


def test_without_roles_any_name_counts_as_asserted(repo):
    del repo.spec["roles"]
    repo.breaks("c0")
    repo.run()
    repo.override("safe", "anyone")
    decision = repo.decide()
    assert decision.verdict == "warn" and "anyone (asserted" in notes(decision, "safe")


def test_a_bare_name_elsewhere_does_not_escape_a_key(repo):
    repo.roles["security"] = ["ana"]
    repo.breaks("c0")
    repo.run()
    repo.rewrite(repo.override("safe", "ana"))
    assert "not signed" in notes(repo.decide(), "safe")


def test_an_asserted_override_counts_only_once_it_is_in_the_base(repo):
    repo.roles["security"] = ["kim"]
    repo.branch().breaks("c0")
    repo.check()
    event = repo.override("safe", "kim")
    decision = repo.check()
    assert decision.exit_code == 1 and "merely asserted" in notes(decision, "safe")
    repo.project.git("switch", "main")
    repo.project.git("checkout", "change", "--", repo.file_of(event))
    repo.project.commit()
    repo.project.git("switch", "change")
    repo.project.git("merge", "main")
    assert repo.check().verdict == "warn"
