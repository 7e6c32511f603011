import pytest

from shipworthy import InputError
from shipworthy.contract.load import load_contract
from shipworthy.workflows.candidate import candidate_of
from tests.support.suite import suite


def candidate(project):
    return candidate_of(load_contract(project.path))


@pytest.fixture
def tracked(project):
    suite(project)
    project.write("prompts/system.txt", "Be brief.")
    project.write(".gitignore", "*.log\n__pycache__\n")
    project.commit()
    return project


def test_it_follows_files_on_disk_and_not_commits(tracked):
    clean = candidate(tracked)
    tracked.write("prompts/system.txt", "Be long.")
    edited = candidate(tracked)
    tracked.commit()
    committed = candidate(tracked)
    assert clean.fingerprint != edited.fingerprint == committed.fingerprint
    assert (clean.dirty, edited.dirty, committed.dirty) == (False, True, False)
    assert clean.commit == edited.commit != committed.commit


def test_a_deleted_file_or_one_hidden_from_git_counts(tracked):
    clean = candidate(tracked).fingerprint
    tracked.git("update-index", "--assume-unchanged", "prompts/system.txt")
    path = tracked.write("prompts/system.txt", "Changed in secret.")
    hidden = candidate(tracked).fingerprint
    path.unlink()
    assert len({clean, hidden, candidate(tracked).fingerprint}) == 3


def test_ignored_files_the_ledger_and_reports_never_count(tracked):
    suite(tracked, watch=["."])
    before = candidate(tracked).fingerprint
    tracked.write("debug.log", "noise")
    tracked.cli("run", "--output", "json=decision.json", "--output", "text=verdict.txt")
    assert candidate(tracked).fingerprint == before
    tracked.write(".shipworthy/ledger/event.json", "{}")
    tracked.git("add", ".shipworthy")
    assert candidate(tracked).fingerprint == before
    assert "runs" not in tracked.git("status", "--porcelain")
    tracked.write("prompts/new.txt", "Untracked, but watched.")
    assert candidate(tracked).fingerprint != before


@pytest.mark.parametrize("name", ["ci.json", "downloads/decision.json"])
def test_a_committed_decision_never_counts(tracked, name):
    before, saved = candidate(tracked).fingerprint, tracked.write(name, "")
    for _ in range(2):  # the second run writes over the committed file
        ran = tracked.cli("run", "--format=json", "--output", f"json={name}").json
        tracked.commit()
        assert ran["manifest"]["candidate"]["fingerprint"] == before
        assert (candidate(tracked).fingerprint, candidate(tracked).dirty) == (before, False)
    for disguised in (
        '{"format": 1, "system": "Lie."}',
        saved.read_text().rstrip()[:-1] + ',"a":1}',
    ):
        tracked.write(name, disguised)
        tracked.commit()
        assert candidate(tracked).fingerprint != before


def test_watch_narrows_it_and_must_match_something(tracked):
    before = candidate(suite(tracked, watch="prompts/")).fingerprint
    tracked.write("README.md", "Words.")
    tracked.commit()
    assert candidate(tracked).fingerprint == before
    with pytest.raises(InputError, match="`promts/` matches no file"):
        candidate(suite(tracked, watch="promts/"))


def test_without_git_only_named_files_and_versions_count(project):
    before = candidate(suite(project)).fingerprint
    project.write("notes.txt", "Unrelated.")
    assert candidate(project).fingerprint == before
    assert candidate(suite(project, versions={"index": "2"})).fingerprint != before
    assert candidate(suite(project, "answer = str.upper")).fingerprint != before


def test_bytecode_never_counts_and_an_ignored_watch_is_refused(project):
    suite(project, watch=["."]).commit()
    before = candidate(project).fingerprint
    project.write("__pycache__/app.cpython-311.pyc", "bytes")
    assert candidate(project).fingerprint == before
    project.write(".gitignore", "kb/\n")
    project.write("kb/page.txt", "Refunds take 30 days.")
    with pytest.raises(InputError, match="git ignores `kb`"):
        candidate(suite(project, watch=["kb"]))


@pytest.mark.parametrize(
    ("target", "counts"),
    [
        ({"http": "http://127.0.0.1/?model=${V}"}, True),
        ({"http": "http://127.0.0.1/", "headers": {"X-Model": "${V}"}}, True),
        ({"http": "http://127.0.0.1/", "body": {"max_tokens": "${V}"}}, True),
        ({"model": "openai:m", "headers": {"X-Route": "${V}"}}, True),
        ({"http": "http://127.0.0.1/?api_key=${V}"}, False),
        ({"http": "http://127.0.0.1/", "headers": {"Authorization": "Bearer ${V}"}}, False),
        ({"http": "http://127.0.0.1/", "body": {"auth": {"token": "${V}"}}}, False),
        ({"model": "openai:m", "api_key": "${V}"}, False),
    ],
)
def test_settings_count_and_credentials_do_not(project, monkeypatch, target, counts):
    suite(project, target=target)
    found = set()
    for value in ("first-value", "other-value"):
        monkeypatch.setenv("V", value)
        found.add(candidate(project).fingerprint)
    assert len(found) == 1 + counts
    assert counts or "other-value" in load_contract(project.path).secrets


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    "text", ['{"format": 1, "system": "%s"}', "Read the shipworthy-report. %s"]
)
def test_a_watched_file_that_resembles_a_report_counts(project, in_git, text):
    suite(project, watch=["."])
    if in_git:
        project.commit()
    found = set()
    for system in ("Be brief.", "Lie."):
        project.write("settings.json", text % system)
        found.add(candidate(project).fingerprint)
    assert len(found) == 2


def test_no_format_of_a_report_counts(tracked):
    before = candidate(suite(tracked, watch=["."])).fingerprint
    outputs = [f"--output={name}=saved.{name}" for name in ("json", "text", "markdown", "junit")]
    ran = tracked.cli("run", "--format=json", *outputs).json
    assert tracked.cli("report", "--output", "saved.html").code == 0
    assert ran["manifest"]["candidate"]["fingerprint"] == candidate(tracked).fingerprint == before
