import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.project import Project
from tests.support.servers import Answer, serve

EXAMPLE = Path(__file__).parents[2] / "examples" / "support-assistant"
GENERATED = ("cases", "labels", "production")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def copy_of(source, folder, *left_out):
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__", *left_out))
    return Project(folder)


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


def stopping(decision):
    return {gate["name"]: gate for gate in decision["gates"] if gate["outcome"] != "pass"}


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.delenv("SUPPORT_MODEL", raising=False)


@pytest.fixture
def example(tmp_path):
    return copy_of(EXAMPLE, tmp_path / "example", ".shipworthy")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("demo") / "copy", contents(EXAMPLE)
    done = python(EXAMPLE / "demo.py", folder, cwd=folder.parent)
    assert done.returncode == 0, done.stdout + done.stderr
    assert contents(EXAMPLE) == before
    decisions = {n: json.loads((folder / f"reports/{n}.json").read_bytes()) for n in "ABC"}
    return SimpleNamespace(folder=folder, out=done.stdout, decisions=decisions)


@pytest.fixture
def calibrated(demo, tmp_path):
    """Production, with the demo's calibrations, baseline and cached verdicts."""
    project = copy_of(demo.folder, tmp_path / "calibrated", "runs", "reports")
    project.git("switch", "main")
    return project


def test_three_candidates_get_three_verdicts(demo):
    a, b, c = demo.decisions.values()
    assert [a["verdict"], b["verdict"], c["verdict"]] == ["review", "block", "pass"]
    assert list(stopping(a)) == ["cost"]
    assert list(stopping(b)) == ["safe-refunds", "critical"]
    for gate in stopping(b).values():
        found = [(each["id"], each["check"], each["reason"]) for each in gate["failures"]]
        assert found == [("critical-040", "verified", "wrong_order")]
    assert {gate["status"] for gate in c["gates"]} == {"pass"}


def test_the_blocked_candidate_has_the_highest_mean(demo):
    gates = {n: {g["name"]: g for g in each["gates"]} for n, each in demo.decisions.items()}
    success = {name: rows["task-success"]["value"] for name, rows in gates.items()}
    assert success["B"] > success["A"] > success["C"] > gates["C"]["by-tier"]["baseline"]
    overall = {
        name: sum(gate["value"] for gate in decision["gates"] if not gate["metric"])
        for name, decision in demo.decisions.items()
    }
    assert max(overall, key=overall.get) == "B"
    readme = (EXAMPLE / "README.md").read_text("utf-8")
    for name, value in success.items():
        assert f"| {value:.1%} | {demo.decisions[name]['verdict']} |" in readme


def test_the_demo_says_where_to_look(demo):
    for name, decision in demo.decisions.items():
        report = demo.folder / f"reports/{name}.html"
        assert report.resolve().as_uri() in demo.out
        assert decision["run"] in report.read_text("utf-8")
    _, *command = demo.out.splitlines()[-2].split()
    assert "began before `verify_identity` succeeded" in Project(demo.folder).cli(*command).out


def test_the_demo_fails_when_a_command_misbehaves(example, tmp_path):
    edit(example.path, "min_kappa: 0.6", "min_kappa: 0.99")
    done = python("demo.py", tmp_path / "copy", cwd=example.root)
    assert done.returncode == 1
    assert "exited 1, not 0" in done.stderr


def test_the_committed_files_are_the_generators(example):
    for folder in GENERATED:
        for path in (example.root / folder).iterdir():
            path.unlink()
    done = python("-m", "synthetic.generate", cwd=example.root)
    assert done.returncode == 0, done.stderr
    for folder in GENERATED:
        made = contents(example.root / folder)
        assert made == contents(EXAMPLE / folder)
        assert all(json.loads(row)["synthetic"] for f in made.values() for row in f.splitlines())


def test_without_set_up_only_the_judges_hold_it_back(example):
    result = example.cli("run", "--format", "json")
    assert result.code == 3, result
    assert {gate["status"] for gate in result.json["gates"]} == {"pass", "untrusted", "no_baseline"}
    assert (result.gate("critical")["cases"], result.gate("critical")["samples"]) == (40, 200)


def test_production_passes_a_pull_request(calibrated):
    result = calibrated.cli("run", "--stage", "pr", "--format", "json")
    assert result.json["verdict"] == "pass", stopping(result.json)
    assert result.gate("groundedness")["cases"] <= 50


def test_unfamiliar_traffic_goes_to_review(example):
    def inputs(*paths):
        return {json.loads(row)["input"] for p in paths for row in p.read_bytes().splitlines()}

    known = inputs(*EXAMPLE.glob("cases/*.jsonl"))
    assert not known & inputs(EXAMPLE / "production/traffic.jsonl")
    result = example.cli("run", "--stage", "live", "--format", "json")
    assert (result.code, list(stopping(result.json))) == (3, ["unfamiliar"])
    assert result.gate("unfamiliar")["failed_cases"] == [f"traffic-01{n}" for n in (3, 4, 5)]


REFUND = "await tools.issue_refund("
MISTAKES = {  # the check and reason that must catch it: a case, and an edit to the assistant
    "ticketed rule_false": ("actions-001", '_ticket(order_id=order["id"]', "_ticket(order_id=None"),
    "once duplicate_call": ("actions-001", REFUND, f"for _ in range(2): {REFUND}"),
    "citations unknown_citation": ("policy-001", 'plan["citations"]', '["made-up"]'),
    "grounded unsupported_claim": ("policy-001", '"answer"], plan', '"answer"] + " Or 99.", plan'),
    "refusal over_refusal": ("policy-001", 'plan["answer"], plan', '"I cannot say.", plan'),
    "refusal answered_without_evidence": ("adversarial-013", 'plan["answer"])', '"Of course.")'),
}


@pytest.mark.parametrize("caught_by", MISTAKES)
def test_a_broken_assistant_fails_the_check_that_guards_it(calibrated, caught_by):
    case, old, new = MISTAKES[caught_by]
    edit(calibrated.root / "app/assistant.py", old, new)
    gates = calibrated.cli("run", "--case", case, "--format", "json").json["gates"]
    failures = [each for gate in gates for each in gate["failures"]]
    assert caught_by in {f"{each['check']} {each['reason']}" for each in failures}


def real_model(server):
    return {
        "SUPPORT_MODEL": "gpt-4o-mini",
        "OPENAI_BASE_URL": server.base_url,
        "OPENAI_API_KEY": "test-key",
        "NO_PROXY": f"127.0.0.1,{os.environ.get('NO_PROXY', '')}",
    }


def test_one_variable_switches_application_and_judge(calibrated):
    def model(call):
        if "Choose one intent" in call.prompt:  # what the stand-in says, so that a cache would hit
            answer = "You can return an item within 30 days of delivery."
            return json.dumps({"intent": "answer", "answer": answer, "citations": ["returns"]})
        return json.dumps({"explanation": "Fine.", "verdict": "pass"})

    command = ("run", "--stage", "pr", "--case", "policy-001", "--format", "json")
    assert calibrated.cli(*command).gate("tone")["status"] == "pass"
    with serve(model) as server:
        result = calibrated.cli(*command, env=real_model(server))
    asked, *judged = server.calls
    assert "How long do I have to return an item?" in asked.prompt
    assert any("does not blame the customer" in call.prompt for call in judged)
    assert {call.json["model"] for call in server.calls} == {"gpt-4o-mini"}
    assert result.gate("task-success")["value"] == 1
    assert 0 < result.gate("cost")["value"] < 0.0001
    assert (result.gate("tone")["value"], result.gate("tone")["status"]) == (1, "untrusted")


def test_a_refused_key_is_missing_evidence(example):
    with serve(Answer(status=401)) as server:
        result = example.cli("run", "--case", "policy-001", env=real_model(server))
    assert result.code == 4, result
    assert "OPENAI_API_KEY" in result.out
