import pytest

from shipworthy.core.errors import InputError
from shipworthy.workflows.contracts import list_contracts
from tests.support.ci import gated, on_github, on_pull_request


@pytest.fixture
def monorepo(project, monkeypatch):
    gated(project, "chat", watch=["prompts/", "../shared"], cases=["cases*.jsonl"])
    gated(project, "search", watch=["app.py"], stages={"pr": {}})
    project.write("chat/cases2.jsonl", [{"id": "c", "input": "c", "expected": "yes"}])
    for name in ("chat/prompts/a.txt", "shared/a.py", "README", ".github/workflows/shipworthy.yml"):
        project.write(name, "text")
    project.commit()
    project.git("switch", "-c", "change")
    monkeypatch.chdir(project.root)
    return project


def affected(base="main"):
    listing = list_contracts((), base, None)
    return [each.contract.partition("/")[0] for each in listing if each.status == "affected"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("README", []),
        ("chat/prompts/new.txt", ["chat"]),
        ("shared/a.py", ["chat"]),
        ("chat/app.py", ["chat"]),
        ("search/cases.jsonl", ["search"]),
        ("search/shipworthy.yaml", ["search"]),
        ("search/.shipworthy/ledger/event.json", ["search"]),
    ],
)
def test_a_change_affects_the_contracts_that_depend_on_it(monorepo, name, expected):
    path = monorepo.root / name
    monorepo.write(name, (path.read_text() if path.exists() else "new") + "\n")
    assert affected() == expected
    monorepo.commit()
    assert affected() == expected


def test_deleting_a_case_file_or_a_contract_shows(monorepo):
    monorepo.git("rm", "chat/cases2.jsonl", "search/shipworthy.yaml")
    assert [each.status for each in list_contracts((), "main", None)] == ["affected", "removed"]


def graded(project):
    """A contract that watches one file, and depends on several others."""
    checks = {
        "right": {"type": "python", "function": "grade:ok"},
        "built": {"type": "command", "run": ["true"], "file": "a.py", "workspace": "work"},
    }
    gates = {
        "all": {"check": ["right", "built"]},
        "legal": {"approval": "law", "when_changed": ["terms/"]},
    }
    gated(project, watch=["app.py"], checks=checks, gates=gates, roles={"law": ["sam"]})
    project.write("app.py", "import wording\ndef answer(input): return 'yes'")
    project.write("grade.py", "import rules\ndef ok(output): return True")
    for name in ("rules.py", "wording.py", "terms/a", "terms/b", "work/a", "work/b", "README"):
        project.write(name, "# text")
    project.commit()
    project.git("switch", "-c", "change")


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("name", ["terms/a", "rules.py", "wording.py", "work/a", "README"])
def test_what_a_run_would_hold_up_is_never_unaffected(project, monkeypatch, name, deleted):
    graded(project)
    monkeypatch.chdir(project.root)
    project.git("rm", name) if deleted else project.write(name, "# edited")
    project.commit()
    assert affected() == ["shipworthy.yaml"] * (name != "README")


def test_committed_runs_affect_a_contract_and_anothers_ledger_does_not(monorepo):
    gated(monorepo, "unwatched")
    monorepo.commit()
    monorepo.git("branch", "start")
    monorepo.write("search/.shipworthy/ledger/event.json", "{}")
    monorepo.write("chat/.shipworthy/cache/verdicts", "planted")
    monorepo.git("add", "-f", "search")
    assert affected("start") == ["search"]
    monorepo.git("add", "-f", "chat")
    assert "chat" in affected("start")


def test_in_doubt_a_contract_is_affected(monorepo, monkeypatch):
    gated(monorepo, "unwatched")
    monorepo.write("broken/shipworthy.yaml", "target: [")
    monorepo.commit()
    assert affected("HEAD") == ["broken"]
    monorepo.write("README", "edited")
    assert affected("HEAD") == ["broken", "unwatched"]
    assert len(affected(None)) == 4
    for name, value in on_github(event="schedule").items():
        monkeypatch.setenv(name, value)
    assert len(affected("HEAD")) == 4


def test_an_unreadable_base_or_no_contract_is_an_error(monorepo):
    with pytest.raises(InputError, match="fetch-depth"):
        affected("origin/main")
    monorepo.git("rm", "*/shipworthy.yaml")
    with pytest.raises(InputError, match="There is no shipworthy"):
        affected()


def test_running_them_gives_the_worst_exit_code(monorepo, tmp_path):
    variables = on_pull_request(tmp_path) | {"ANSWER": "no"}
    idle = monorepo.cli("contracts", "--run", env=variables)
    assert (idle.code, idle.out.count("unaffected")) == (0, 2)
    assert "`chat/shipworthy.yaml` is unaffected" in (tmp_path / "summary.md").read_text()
    monorepo.write("chat/app.py", "raise ImportError")
    monorepo.write("search/app.py", "def answer(input): return 'no'")
    both = monorepo.cli("contracts", "--run", "--stage=pr", env=variables)
    assert both.code == 1
    assert "chat/shipworthy.yaml has no stage `pr`" in both.out
    assert "Exit 4" in (monorepo.root / "chat/.shipworthy/reports/shipworthy.md").read_text()
    listing = monorepo.cli("contracts", "--stage=pr", "--format=json").json["contracts"]
    assert [each["stage"] for each in listing] == [None, "pr"]


def test_a_linked_contract_keeps_its_name_and_follows_its_target(monorepo):
    link, target = monorepo.root / "search/shipworthy.yaml", monorepo.write("common/gate.yaml", "")
    link.replace(target)
    link.symlink_to("../common/gate.yaml")
    monorepo.commit()
    (listed,) = list_contracts([link], "HEAD", None)
    assert (listed.contract, listed.status) == ("search/shipworthy.yaml", "unaffected")
    target.write_text(f"{target.read_text()}\n")
    assert affected("HEAD") == ["search"]
