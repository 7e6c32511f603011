"""Full disks, folders that cannot be written, and files that were cut short."""

import os
import shutil

import pytest

from shipworthy import InputError, decide
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from tests.support.hardship import finished, is_plain, limited
from tests.support.suite import suite

UPDATE = ("baseline", "update", "--by=ana", "--reason=First")


@pytest.mark.parametrize("room", [0, 200, 5_000, 15_000])
def test_a_full_disk_gives_no_verdict_and_the_run_can_be_resumed(project, room):
    app = "def answer(input):\n    print(input * 500)\n    return input"
    result = limited(suite(project, app, 200), "run", "--shadow", FSIZE=room)
    assert (result.code, result.out) == (4, ""), result
    assert ".shipworthy/" in result.err and "Make room" in result.err
    assert not list(project.root.rglob("*.partial"))
    assert project.run(resume=True).verdict == "pass"


def test_a_disk_that_fills_at_the_ledger_leaves_it_as_it_was(project):
    assert suite(project).cli(*UPDATE).code == 0
    before = sorted(project.root.glob(".shipworthy/ledger/*"))
    result = limited(project, *UPDATE[:3], f"--reason={'long ' * 2000}", FSIZE=8_000)
    assert result.code == 4 and ".shipworthy/ledger/" in result.err, result
    assert sorted(project.root.glob(".shipworthy/ledger/*")) == before
    assert not read_ledger(Home(project.root)).problems


@pytest.mark.parametrize("arguments", [["run"], UPDATE])
def test_a_read_only_folder_is_named(project, arguments):
    argv = suite(project).argv(*arguments)
    if os.geteuid() == 0:  # root writes anywhere, until it gives up the right to
        without = ["setpriv", "--bounding-set=-dac_override"]
        if not shutil.which("setpriv") or finished(project, [*without, "true"]).code:
            pytest.skip("cannot drop root's privileges")
        argv = [*without, *argv]
    project.root.chmod(0o555)
    result = finished(project, argv)
    project.root.chmod(0o755)
    assert result.code == 4 and ".shipworthy: Permission denied" in result.err, result


@pytest.mark.parametrize(
    ("redirection", "answer", "code", "said"),
    [
        (">&-", "input", 0, ""),
        (">&- 2>&- <&-", "'wrong'", 1, ""),
        (">/dev/full", "input", 4, "stdout: No space left"),
        (">/dev/full 2>&1", "'wrong'", 4, ""),
        ("--output json=/dev/full", "input", 4, "/dev/full: No space left"),
    ],
)
def test_a_closed_stream_changes_nothing_and_a_full_one_is_an_error(
    project, redirection, answer, code, said
):
    suite(project, f"def answer(input):\n    print(input)\n    return {answer}")
    result = finished(project, ["sh", "-c", f'"$@" {redirection}', "sh", *project.argv("run")])
    assert result.code == code and said in result.err and is_plain(result), result


@pytest.mark.parametrize("lost", [1, 2.5])
def test_scores_that_were_cut_short_cannot_hide_the_failure_at_their_end(project, lost):
    rows = [{"id": "c0", "output": output} for output in ("q0", "q0", "q0", "q0", "wrong")]
    project.write("replies.jsonl", rows)
    assert suite(project, cases=1, target={"recorded": "replies.jsonl"}).run().exit_code == 1
    (scores,) = project.root.glob(".shipworthy/runs/*/scores.jsonl")
    whole = scores.read_bytes()
    scores.write_bytes(whole[: -int(lost * len(whole.splitlines(keepends=True)[-1]))])
    assert decide(project.path).exit_code == 4
    assert project.run(resume=True).exit_code == 1


@pytest.mark.parametrize("name", ["manifest.json", "cases.json"])
@pytest.mark.parametrize("rest", [b"", b"\0" * 50, b'"\xff"'])
def test_a_damaged_file_of_a_run_is_named_and_the_next_run_works(project, name, rest):
    suite(project).run()
    (path,) = project.root.glob(f".shipworthy/runs/*/{name}")
    path.write_bytes(path.read_bytes()[:30] + rest)
    with pytest.raises(InputError, match=f"{name}: is damaged"):
        decide(project.path)
    assert project.run().verdict == decide(project.path).verdict == "pass"
