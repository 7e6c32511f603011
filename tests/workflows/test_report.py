import shutil
import stat
import subprocess
import sys

import pyrage
import pytest

from shipworthy.core.errors import InputError
from shipworthy.store.home import Home
from shipworthy.store.runs import find_run, stored_runs
from shipworthy.workflows.report import write_report
from tests.support.reports import Page, recorded

ROWS = [{"id": f"c{n}", "output": f"yes, confidential {n}"} for n in range(8)]


def ssh_pair(folder, kind):
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    key = folder / kind
    size = ["-b", "2048"] if kind == "rsa" else []
    subprocess.run(["ssh-keygen", "-q", "-t", kind, *size, "-N", "", "-f", key], check=True)
    return key.with_suffix(".pub").read_text(), key.read_bytes()


def plain_reports(project):
    files = (path for path in project.root.rglob("*") if path.is_file())
    return [path for path in files if b"shipworthy-report" in path.read_bytes()]


def test_by_default_only_its_owner_can_read_it_and_git_ignores_it(project):
    recorded(project, ROWS, report={"url": "https://reports.example/{{ run }}"})
    project.commit()
    done, run = project.cli("report"), find_run(Home(project.root), None)
    path = run.private / "report.html"
    assert done.code == 0 and str(path) in done.out, done
    assert f"https://reports.example/{run.id}" in done.out
    assert "confidential" in path.read_text("utf-8") and "confidential" not in done.out + done.err
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert project.git("status", "--porcelain") == ""


def test_a_saved_report_is_private_and_no_part_of_the_candidate(project):
    recorded(project, ROWS, watch=["."])
    project.commit()
    before = project.run().manifest.candidate.fingerprint
    path = project.write("report.html", "an older file")
    write_report(project.path, output=path)
    assert b"shipworthy-report" in path.read_bytes()[:200]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert project.run().manifest.candidate.fingerprint == before


def test_a_folder_is_no_output(project):
    recorded(project, ROWS)
    with pytest.raises(InputError, match="--output takes a file"):
        write_report(project.path, output=project.root)


def test_it_shows_the_verdict_that_was_given(project):
    recorded(project, [{"id": "a", "output": "no"}])
    project.path.write_text(
        project.path.read_text().replace(
            '"checks"', '"gates": {"g": {"check": "correct", "min": 0}}, "checks"'
        )
    )
    assert "Block Blocked by correct." in Page.of(project).words("verdict")


def test_shards_make_one_report_and_a_part_of_them_none(project):
    recorded(project, ROWS)
    for shard in ("1/2", "2/2"):
        assert project.cli("run", "--shard", shard).code == 0
    second, first, _ = stored_runs(Home(project.root))
    page = Page.of(project, second.id, first.id)
    assert "Pass" in page.words("verdict") and first.decision() is None
    outputs = {page.text(case["samples"][0]["content"]["output"]) for case in page.cases.values()}
    assert outputs == {row["output"] for row in ROWS}
    with pytest.raises(InputError, match="Shards are missing: 2/2"):
        write_report(project.path, [first.id])


def test_a_run_without_its_transcripts_still_has_a_report(project):
    recorded(project, [{"id": "a", "output": "no"}])
    shutil.rmtree(find_run(Home(project.root), None).private)
    assert "content" not in Page.of(project).cases["a"]["samples"][0]


def test_a_run_that_got_no_reply_has_a_report(project):
    project.write("app.py", "import shipworthy\ndef f(x): raise shipworthy.Unavailable('down')")
    project.write("cases.jsonl", [{"id": "a", "input": "q", "expected": "yes"}])
    checks = {"correct": {"type": "contains"}}
    project.contract(target={"python": "app:f"}, cases="cases.jsonl", checks=checks)
    assert project.cli("run").code == 4
    page = Page.of(project)
    assert "The suite did not run" in page.words("verdict")
    assert "down" in page.text(page.cases["a"]["samples"][0]["content"]["error"])


def test_each_recipient_can_decrypt_it_and_no_plain_copy_stays(project, tmp_path):
    age = pyrage.x25519.Identity.generate()
    (ed25519, ed25519_secret), (rsa, rsa_secret) = (
        ssh_pair(tmp_path, kind) for kind in ("ed25519", "rsa")
    )
    roles = {"security": [{"name": "kim", "ssh_key": ed25519}, "lee"]}
    recorded(project, ROWS, roles=roles)
    plain = write_report(project.path).path.read_bytes()
    keys = ("security", rsa, age.to_public())
    done = project.cli("report", *(f"--encrypt-to={key}" for key in keys))
    assert "Encrypted to 3 keys" in done.out and "not encrypted to: lee" in done.out, done
    assert plain_reports(project) == []
    sealed = (find_run(Home(project.root), None).private / "report.html.age").read_bytes()
    for identity in (age, *map(pyrage.ssh.Identity.from_buffer, (ed25519_secret, rsa_secret))):
        assert pyrage.decrypt(sealed, [identity]) == plain
    with pytest.raises(pyrage.DecryptError):
        pyrage.decrypt(sealed, [pyrage.x25519.Identity.generate()])


def test_the_contracts_recipients_apply_to_any_output(project):
    age = pyrage.x25519.Identity.generate()
    recorded(project, ROWS, report={"recipients": [str(age.to_public())]})
    path = write_report(project.path, output=project.root / "out/report.html").path
    assert b"confidential" in pyrage.decrypt(path.read_bytes(), [age])
    assert plain_reports(project) == []


@pytest.mark.parametrize(
    ("recipient", "message"),
    [
        ("securty", "Did you mean `security`"),
        ("security", "Nobody in `security` has an `ssh_key`"),
        ("age1cutshort", "cannot be encrypted to"),
        ("ssh-ed25519 AAAA", "cannot be encrypted to"),
        ("AGE-SECRET-KEY-1HUSH", "neither a public key"),
        ("", "neither a public key"),
    ],
)
def test_a_bad_recipient_stops_it_before_anything_is_written(project, recipient, message):
    recorded(project, ROWS, roles={"security": ["lee"]})
    with pytest.raises(InputError, match=message) as caught:
        write_report(project.path, encrypt_to=[recipient])
    assert "HUSH" not in str(caught.value) and plain_reports(project) == []


def test_without_pyrage_it_names_the_extra(project, monkeypatch):
    recorded(project, ROWS)
    monkeypatch.setitem(sys.modules, "pyrage", None)
    with pytest.raises(InputError, match="pip install pyrage"):
        write_report(project.path, encrypt_to=["age1x"])
    assert plain_reports(project) == []
