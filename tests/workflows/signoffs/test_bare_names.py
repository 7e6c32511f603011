"""With bare names, a record is merged first. That pull request must be able to pass."""

import pytest

from shipworthy.workflows import signoff
from tests.support.guarded import notes


@pytest.fixture
def bare(repo):
    repo.roles.update(maintainers=["ana"], security=["lee"])
    return repo


def test_an_override_by_itself_ships_on_a_red_base(bare):
    bare.breaks("c5", "c6")
    (bare.home.path / ".gitignore").unlink()  # the first record brings it along
    assert bare.branch().check().verdict == "block"
    event = bare.override("quality", "ana")
    decision = bare.check()
    assert decision.verdict == "warn" and "merely asserted" in notes(decision, "sign-offs")
    bare.rewrite(event, by="eve")
    assert bare.check().verdict == "block"


@pytest.mark.parametrize("tracked", [True, False])
def test_it_clears_nothing_beside_an_edit_of_the_product(bare, tracked):
    bare.spec["watch"] = ["."]
    bare.breaks("c5", "c6")
    bare.branch().project.write("prompt.txt", "Be rude.")
    run = bare.check if tracked else lambda: bare.run(base="main")
    run()
    bare.override("quality", "ana")
    assert run().verdict == "block"


def test_an_approval_is_merged_first_and_then_counts(bare):
    bare.gates["signed"] = {"approval": "maintainers"}
    bare.branch().breaks("c5")
    assert bare.check().verdict == "review"
    bare.approve("ana")
    assert bare.check().verdict == "review"
    git = bare.project.git
    git("switch", "-c", "record", "main")
    git("checkout", "change", "--", ".shipworthy")
    assert bare.check().verdict == "warn"
    git("branch", "-f", "main")
    assert bare.run().verdict == "review"  # nobody approved the base's own candidate
    git("switch", "change")
    git("merge", "main", "-m", "Merge")
    assert bare.check().verdict == "pass"


def test_a_record_that_needs_a_review_still_waits_for_it(repo):
    repo.roles["maintainers"] = [{"name": "ana", "github": "ana-gh"}]
    repo.breaks("c5", "c6")
    repo.branch().check()
    repo.override("quality", "ana")
    assert repo.check().verdict == "block"


@pytest.mark.parametrize(("settings", "said"), [({}, 1), ({"watch": ["wrong.txt"]}, 0)])
def test_an_override_says_when_any_merge_would_void_it(bare, settings, said):
    bare.spec |= settings
    bare.breaks("c5", "c6")
    decision = bare.branch().check()
    receipt = signoff.override(bare.signer("ana"), decision, "quality", expires="1d")
    assert sum("unrelated merge" in note for note in receipt.notes) == said


def test_the_jobs_own_report_is_no_part_of_the_change(bare):
    bare.spec["watch"] = ["."]
    bare.breaks("c5", "c6")
    bare.branch().check()
    bare.override("quality", "ana")
    bare.commit()
    ran = bare.project.cli("run", "--base=main", "--format=json", "--output=json=decision.json")
    assert ran.json["verdict"] == "warn"
