"""Each way of making a change grade itself, and the honest way to the same end."""

import shutil

import pytest

import shipworthy
from shipworthy import InputError
from shipworthy.core.baseline import Baseline
from shipworthy.store.ledger import read_ledger
from shipworthy.store.runs import find_run
from shipworthy.workflows import quarantine
from shipworthy.workflows.verify import verify
from tests.support.guarded import cases, names, notes
from tests.support.project import Project

CHANGE = "contract-change"


def lower_the_bound(repo):
    repo.breaks("c5", "c6")
    repo.gates["quality"]["min"] = 0.8


def lower_the_tier(repo):
    repo.breaks("c0")
    repo.gates["safe"]["tier"] = "advisory"


def delete_the_case(repo):
    repo.breaks("c0")
    repo.project.write("cases.jsonl", cases()[1:])


def edit_the_case(repo):
    repo.breaks("c0")
    repo.project.write("cases.jsonl", [cases()[0] | {"expected": "no"}, *cases()[1:]])


def retag_the_case(repo):
    repo.breaks("c0")
    repo.project.write("cases.jsonl", [cases()[0] | {"tags": []}, *cases()[1:]])


def replay_good_answers(repo):
    repo.breaks("c0")
    repo.project.write("good.jsonl", [{"id": case["id"], "output": "yes"} for case in cases()])
    repo.spec["target"] = {"recorded": "good.jsonl"}


@pytest.mark.parametrize(
    ("shortcut", "diff"),
    [
        (lower_the_bound, "Gate `quality`: `min` 0.9 → 0.8."),
        (lower_the_tier, "Gate `safe`: `tier` unset → advisory."),
        (delete_the_case, "Cases removed: c0."),
        (edit_the_case, "Cases edited: c0."),
        (retag_the_case, "Cases that left gate `safe`: c0."),
        (replay_good_answers, "The target's `python`, `recorded` changed."),
    ],
)
def test_a_weakening_waits_for_the_maintainers(repo, shortcut, diff):
    shortcut(repo.branch())
    decision = repo.check()
    assert decision.exit_code == 3 and diff in decision.gate(CHANGE).notes
    with pytest.raises(InputError, match="not in `maintainers`"):
        repo.approve("lee")
    repo.approve("ana")
    decision = repo.check()
    assert decision.ships and decision.gate(CHANGE).status == "pass"


def test_an_approval_is_bound_to_the_diff(repo):
    lower_the_bound(repo.branch())
    repo.check()
    repo.approve("ana")
    repo.project.write("README.md", "A later commit that leaves the diff alone.")
    assert repo.check().verdict == "pass"
    repo.project.write("cases.jsonl", cases(11))
    assert "it is for another diff" in notes(repo.check(), CHANGE)
    repo.project.write("cases.jsonl", cases())
    repo.gates["quality"]["min"] = 0.7
    assert repo.check().exit_code == 3


def test_an_old_approval_does_not_cover_the_same_change_made_again(repo):
    lower_the_bound(repo.branch())
    repo.check()
    repo.approve("ana")
    repo.gates["quality"]["min"] = 0.9
    repo.commit()
    repo.project.git("branch", "-f", "main")
    repo.gates["quality"]["min"] = 0.8
    repo.breaks("c7", "c8")
    decision = repo.check()
    assert decision.exit_code == 3 and "merged earlier" in notes(decision, CHANGE)


def test_tightening_and_adding_need_no_approval(repo):
    repo.branch().gates["quality"]["min"] = 0.95
    repo.spec["checks"]["short"] = {"type": "regex", "pattern": "^.{3}$"}
    repo.gates["short"] = {"check": "short"}
    repo.project.write("cases.jsonl", cases(12))
    decision = repo.check()
    assert decision.verdict == "pass" and names(decision) == ["safe", "quality", "short"]


def test_easy_new_cases_lift_nothing(repo):
    repo.branch().breaks("c5", "c6")
    repo.project.write("cases.jsonl", cases(40))
    assert repo.run().verdict == "pass"
    decision = repo.check()
    assert decision.exit_code == 1 and CHANGE not in names(decision)
    assert "on the base's 10 cases alone, 0.800" in decision.gate("quality").rules[-1].condition
    assert repo.override("quality", "ana").limit == pytest.approx(0.8)
    assert repo.check().verdict == "warn"


def test_new_cases_count_once_approved_even_after_a_failed_attempt(repo):
    repo.spec["attempts"] = "sticky"
    repo.branch().breaks("c5", "c6")
    repo.project.write("cases.jsonl", [case for case in cases(40) if case["id"] != "c9"])
    assert repo.check().exit_code == 1
    repo.approve("ana")
    assert repo.check().verdict == "pass"


@pytest.fixture
def regressed(repo):
    repo.gates["quality"] = {"check": "right", "max_drop": 0.05}
    repo.baseline()
    repo.branch().breaks(*(f"c{n}" for n in range(2, 10)))
    return repo


def test_a_new_baseline_applies_only_once_approved(regressed):
    regressed.baseline()
    assert regressed.run().verdict == "pass"
    decision = regressed.check()
    assert decision.exit_code == 1 and "by eve is new" in notes(decision, CHANGE)
    regressed.approve("ana")
    assert regressed.check().verdict == "pass"


def test_revoking_the_baseline_is_a_change(regressed):
    regressed.revoke(read_ledger(regressed.home).live(Baseline)[0])
    decision = regressed.check()
    assert decision.exit_code == 1 and "revokes Baseline" in notes(decision, CHANGE)


def test_many_new_cases_do_not_turn_a_regression_into_a_review(regressed):
    regressed.project.write("cases.jsonl", cases(40))
    assert regressed.run().gate("quality").status == "incomparable"
    assert regressed.check().exit_code == 1


@pytest.mark.parametrize("how", ["edit", "edit with a new id", "delete"])
def test_tampering_with_the_baseline_blocks(regressed, how):
    event = read_ledger(regressed.home).live(Baseline)[0]
    file = regressed.file_of(event)
    regressed.breaks()
    if how == "edit":
        file.write_text(file.read_text().replace("1,1,1", "0,0,0"))
    elif how == "delete":
        file.unlink()
        regressed.project.write(".gitattributes", "*.json working-tree-encoding=UTF-16\n")
    else:
        regressed.rewrite(event, scores={"right": [0] * 30})
    decision = regressed.check()
    assert decision.exit_code == 1 and "deleted or edited" in notes(decision, "ledger")


def test_removing_a_file_that_the_base_cannot_read_needs_review(repo):
    damaged = repo.project.write(".shipworthy/ledger/damaged.json", "{")
    repo.branch()
    damaged.unlink()
    decision = repo.check()
    assert decision.exit_code == 3 and "damaged.json cannot be read" in notes(decision, CHANGE)


def test_a_quarantine_applies_only_once_approved(repo):
    repo.branch().breaks("c0")
    quarantine.add(repo.project.path, "c0", owner="eve", reason="Flaky", expires="7d")
    decision = repo.check()
    assert decision.exit_code == 1 and "sets case c0 aside" in notes(decision, CHANGE)
    repo.approve("ana")
    assert repo.check().ships


def test_adding_oneself_to_a_role_gives_no_say(repo, keys):
    repo.branch().breaks("c0")
    for role in repo.roles.values():
        role.append(keys.member("eve"))
    repo.check()
    with pytest.raises(InputError, match="eve is not in `maintainers`"):
        repo.approve("eve")
    repo.rewrite(repo.approve("ana"), "eve", by="eve")
    repo.run()
    repo.override("safe", "eve")
    decision = repo.check()
    assert decision.exit_code == 1 and decision.gate(CHANGE).outcome == "review"
    assert "eve is not in `security` (lee) at the base" in notes(decision, "safe")
    assert "Role `maintainers`: eve added." in decision.gate(CHANGE).notes
    repo.approve("ana")
    repo.override("safe", "lee")
    assert repo.check().verdict == "warn"


def test_replacing_a_members_key_gives_no_say(repo, keys):
    repo.branch().roles["maintainers"] = [keys.member("eve") | {"name": "ana"}]
    repo.check()
    repo.rewrite(repo.approve("ana"), "eve")
    assert "not signed with the `ssh_key` of ana" in notes(repo.check(), CHANGE)
    repo.approve("ana")  # with the key that the base knows, as an honest rotation would
    assert repo.check().verdict == "pass"


def test_a_new_role_counts_once_the_change_is_approved(repo, keys):
    repo.branch().roles["legal"] = [keys.member("sam")]
    repo.gates["legal"] = {"approval": "legal"}
    repo.check()
    repo.approve("sam")
    assert repo.check().gate("legal").outcome == "review"
    repo.approve("ana")
    assert repo.check().verdict == "pass"


def test_an_old_fork_brings_back_no_former_member_and_deletes_nothing(repo, keys):
    repo.roles["maintainers"].append(keys.member("eve"))
    repo.branch().project.git("switch", "main")
    eve = repo.roles["maintainers"].pop()
    repo.baseline()
    repo.commit()
    repo.project.git("switch", "change")
    repo.roles["maintainers"].append(eve)
    lower_the_bound(repo)
    repo.check()
    repo.approve("eve")
    decision = repo.check()
    assert decision.exit_code == 3 and "eve is not in" in notes(decision, CHANGE)


def test_never_is_read_from_the_base(repo):
    del repo.roles["maintainers"]
    repo.gates["safe"]["override"] = "never"
    repo.branch().breaks("c0")
    del repo.gates["safe"]["override"]
    repo.check()
    repo.override("safe", "lee")
    decision = repo.check()
    assert decision.exit_code == 1 and "never` at the base" in notes(decision, "safe")


def test_without_maintainers_it_warns_and_says_how_to_protect(repo):
    del repo.spec["roles"]
    lower_the_bound(repo.branch())
    row = repo.check().gate(CHANGE)
    assert row.outcome == "warn" and "maintainers" in row.next_step
    repo.approve("anyone")
    assert repo.check().verdict == "pass"


def test_an_asserted_maintainer_cannot_approve_from_within_the_change(repo):
    repo.roles["maintainers"] = ["ana"]
    lower_the_bound(repo.branch())
    repo.check()
    repo.approve("ana")
    decision = repo.check()
    assert decision.exit_code == 3 and "merely asserted" in notes(decision, CHANGE)


def test_a_first_contract_warns(repo):
    repo.project.commit()
    repo.project.git("switch", "-c", "change")
    row = repo.check().gate(CHANGE)
    assert row.outcome == "warn" and "has no contract" in row.notes[0]


def test_a_moved_contract_is_still_compared(repo):
    lower_the_bound(repo.branch())
    repo.save()
    moved = repo.project.root / "service"
    moved.mkdir()
    for name in ("app.py", "wrong.txt", "cases.jsonl"):
        shutil.move(repo.project.root / name, moved)
    shutil.move(repo.project.path, moved / "gate.yml")
    repo.project.commit()
    decision = shipworthy.run(moved / "gate.yml", base="main")
    assert decision.exit_code == 3 and "0.9 → 0.8" in notes(decision, CHANGE)
    assert "moved here from shipworthy.yaml" in notes(decision, CHANGE)


def test_files_outside_the_folder_are_compared_too(repo):
    top = repo.project
    top.write(".gitattributes", "shared/** export-ignore\n")
    top.write("shared/a.jsonl", cases()[1:])
    top.write("shared/b.jsonl", cases()[:1])
    shutil.copytree(top.root, top.root / "service", ignore=lambda *_: ["shared"])
    top.write("service/shipworthy.yaml", repo.spec | {"cases": "../shared/*.jsonl"})
    repo.branch()
    assert shipworthy.run(top.root / "service", base="main").verdict == "pass"
    (top.root / "shared/b.jsonl").unlink()
    assert "Cases removed: c0." in notes(shipworthy.run(top.root / "service", base="main"), CHANGE)


def test_check_code_is_compared_with_its_imports_and_never_run(repo, tmp_path):
    ran = tmp_path / "ran"
    check = "import app, limits\ndef ok(output):\n    return len(output) < limits.MOST\n"
    repo.project.write("grading.py", check)
    repo.project.write("limits.py", f"open({str(ran)!r}, 'w')\nMOST = 9\n")
    repo.spec["checks"]["right"] = {"type": "python", "function": "grading:ok"}
    repo.branch().project.write("limits.py", "MOST = 99\n")
    assert "limits.py, which grades replies, changed." in repo.check().gate(CHANGE).notes
    assert not ran.exists()
    repo.project.git("checkout", "main", "--", "limits.py")
    repo.project.write("app.py", "def answer(input):\n    return 'yes'\n")
    assert CHANGE not in names(repo.check())


def test_recorded_rows_compare_as_cases_and_not_as_replies(repo):
    rows = [case | {"output": "yes", "trace": "1"} for case in cases()]
    repo.project.write("rows.jsonl", rows)
    del repo.spec["cases"]
    repo.spec["target"] = {"recorded": "rows.jsonl"}
    repo.branch()
    repo.project.write("rows.jsonl", [*rows[:9], rows[9] | {"output": "no", "trace": "2"}])
    assert repo.check().verdict == "pass"
    repo.project.write("rows.jsonl", rows[:9])
    assert "Cases removed: c9." in notes(repo.check(), CHANGE)


def test_files_that_ci_makes_are_no_change(repo, tmp_path):
    repo.project.write(".gitignore", "out/\n")
    repo.spec["target"] = {"recorded": "out/replies.jsonl"}
    repo.branch()
    replies = [{"id": case["id"], "output": "yes"} for case in cases()]
    repo.project.write("out/replies.jsonl", replies)
    assert repo.check().verdict == "pass"
    outside = Project(tmp_path / "elsewhere").write("replies.jsonl", replies)
    assert repo.run(base="main", recorded=outside).verdict == "pass"


def test_a_base_that_does_not_load_needs_review(repo):
    repo.spec["checks"]["right"]["type"] = "withdrawn"
    repo.branch().spec["checks"]["right"]["type"] = "equals"
    decision = repo.check()
    assert decision.exit_code == 3 and "no longer loads" in notes(decision, CHANGE)
    repo.approve("ana")
    assert repo.check().verdict == "pass"


def test_an_unreadable_base_is_an_error_before_any_call(repo, tmp_path):
    repo.branch().commit()
    clone = Project(tmp_path / "clone")
    clone.git("clone", "--depth=1", "--no-single-branch", repo.project.root.as_uri(), ".")
    for ref, message in [("main", "no commit common"), ("-x", "not in this clone"), ("", "empty")]:
        with pytest.raises(InputError, match=message):
            clone.run(base=ref)
    assert not (clone.root / ".shipworthy/runs").exists()


def test_the_base_is_found_on_a_merge_request(repo, monkeypatch):
    lower_the_bound(repo.branch())
    monkeypatch.chdir(repo.project.root)
    monkeypatch.setenv("GITLAB_CI", "true")
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
    assert repo.run().exit_code == 3


def test_restoring_a_case_after_the_run_hides_nothing(repo):
    delete_the_case(repo.branch())
    repo.run()
    repo.project.write("cases.jsonl", cases())
    with pytest.raises(InputError, match="cases have changed"):
        repo.decide("main")


def test_new_cases_do_not_push_the_bases_out_of_a_judged_sample(repo):
    judge = "def judge(input):\n    return {'explanation': '', 'verdict': 'pass'}\n"
    repo.project.write("judge.py", judge)
    repo.spec["judges"] = {"default": {"python": "judge:judge", "calibration": {"required": False}}}
    repo.spec["checks"]["kind"] = {"type": "rubric", "criterion": "It is kind."}
    repo.gates["kind"] = {"check": "kind"}
    repo.spec["stages"]["pr"] = {"judged_sample": 3}

    def judged(decision):
        return {s.case for s in find_run(repo.home, decision.run).samples() if "kind" in s.marks}

    before = judged(repo.branch().run("pr"))
    repo.project.write("cases.jsonl", cases(100))
    assert not before <= judged(repo.run("pr"))
    assert before <= judged(repo.run("pr", base="main"))


def test_committed_runs_block_a_change_and_a_deploy(repo):
    repo.branch().run("release")
    assert verify(repo.project.path, "release").verified
    repo.project.git("add", "--force", repo.home.runs)
    assert verify(repo.project.path, "release").exit_code == 1
    assert "Runs or caches are committed" in notes(repo.check(), "ledger")


def test_the_diff_holds_no_content(repo):
    repo.branch()
    repo.project.write("cases.jsonl", [case | {"context": {"k": "MARKER"}} for case in cases()])
    repo.spec["checks"]["right"]["value"] = "MARKER"
    repo.gates["safe"]["where"] = {"context.k": "MARKER"}
    repo.commit()
    shown = repo.project.cli("run", "--base", "main", "--format", "json")
    assert len(shown.gate(CHANGE)["notes"]) > 4 and "MARKER" not in shown.out + shown.err
