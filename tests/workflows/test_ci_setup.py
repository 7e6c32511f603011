import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from shipworthy.contract.load import load_contract
from shipworthy.workflows.ci_setup import remaining_steps, write_ci
from tests.support.ci import gated

ACTION = Path(__file__).parents[2] / "action.yml"
WORKFLOW = ".github/workflows/shipworthy.yml"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
CONTRACT = """\
# Ours.
target: {python: "app:answer"}
cases: cases.jsonl
checks: {right: {type: equals}}
"""


@pytest.fixture
def repository(project):
    gated(project).commit()
    project.git("config", "user.email", "1+kim@users.noreply.github.com")
    project.git("config", "user.name", "Kim Ødegård")
    return project


def read(path):
    return YAML(typ="safe").load(path)


def shell(script, project, **variables):
    environment = {**os.environ, "PATH": PATH, **variables}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=project.root, env=environment, capture_output=True)


@pytest.mark.parametrize("tool", [["actionlint"], ["zizmor", "--offline", "--strict-collection"]])
def test_the_workflow_and_the_action_pass(repository, tool):
    if not (program := shutil.which(tool[0], path=PATH)):
        pytest.skip(f"{tool[0]} is not installed")
    judge = {"model": "anthropic:any", "base_url": "${JUDGE_URL}"}
    gated(repository, judges={"default": judge}, store="s3://bucket/runs")
    write_ci(repository.path, "github")
    shutil.copy(ACTION, repository.root)
    text = (repository.root / WORKFLOW).read_text()
    for name in ("ANTHROPIC_API_KEY", "JUDGE_URL", "AWS_SECRET_ACCESS_KEY"):
        assert f"{name}: ${{{{ secrets.{name}" in text
    files = [WORKFLOW, "action.yml"] if tool[0] == "zizmor" else [WORKFLOW]
    command = [program, *tool[1:], *files]
    done = subprocess.run(command, cwd=repository.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_required_job_cannot_be_skipped_and_uploads_nothing_private(repository):
    write_ci(repository.path, "github")
    workflow = read(repository.root / WORKFLOW)
    (job,) = workflow["jobs"].values()
    assert not job.keys() & {"if", "needs", "continue-on-error"}
    assert workflow["on"]["pull_request"] is None
    (gate,) = [step for step in job["steps"] if step.get("name") == "Run the gates"]
    assert shell(gate["run"], repository, SHIPWORTHY_STAGE="nightly").returncode == 0
    assert shell(gate["run"], repository, SHIPWORTHY_STAGE="pr", ANSWER="no").returncode == 1
    patterns = [p for step in job["steps"] for p in step.get("with", {}).get("path", "").split()]
    assert all(list(repository.root.glob(pattern)) for pattern in patterns)
    matched = [path for pattern in patterns for path in repository.root.glob(pattern)]
    kept = [inner for path in matched for inner in (path, *path.rglob("*"))]
    assert not [path for path in kept if "private" in path.relative_to(repository.root).parts]


def test_the_action_passes_the_exit_code_on(repository, tmp_path):
    (gate,) = [step for step in read(ACTION)["runs"]["steps"] if step.get("id") == "gate"]
    given = {"GITHUB_OUTPUT": str(tmp_path / "output"), "ANSWER": "no", "INPUT_CONTRACT": "."}
    assert shell(gate["run"], repository, **given).returncode == 1
    assert shell(gate["run"], repository, **given, INPUT_SHADOW="true").returncode == 0
    assert (tmp_path / "output").read_text() == "exit-code=1\nexit-code=0\n"


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "roles:  # people\n    # the first\n    legal: [sam]\nstages:\n  pr: {}",
        "roles: {legal: [sam]}\nstages: {}\n",
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_contract_gains_a_role_and_keeps_its_text(repository, rest, end):
    repository.path.write_bytes(f"\ufeff{CONTRACT}{rest}".replace("\n", end).encode())
    assert repository.path in write_ci(repository.path, "github")
    spec = load_contract(repository.path).spec
    assert spec.roles["maintainers"][0].github == "kim"
    assert ("legal" in spec.roles) == bool(rest)
    assert spec.stages["nightly"].attempts == "independent"
    assert CONTRACT in repository.path.read_text(encoding="utf-8")
    assert "/shipworthy.yaml @kim\n" in (repository.root / ".github/CODEOWNERS").read_text()
    assert write_ci(repository.path, "github") == []


@pytest.mark.parametrize("host", ["github", "gitlab"])
def test_its_stages_need_no_approval_and_the_pipeline_offers_shadow(repository, host):
    repository.contract(CONTRACT + "roles: {maintainers: [ana]}\n")
    repository.commit()
    pipeline, *_ = write_ci(repository.path, host)
    assert repository.run("pr", base="main").verdict == "pass"
    assert "# To try the gate out first, add --shadow" in pipeline.read_text()


def test_it_warns_of_a_sole_reviewer_and_of_no_watch(repository):
    repository.contract(CONTRACT)
    write_ci(repository.path, "github")
    steps = " ".join(remaining_steps(repository.path, "github"))
    assert "give kim an `ssh_key`" in steps and steps.count("Without `watch`") == 1
    two = [{"name": name, "github": name} for name in ("kim", "lee")]
    gated(repository, roles={"maintainers": two}, watch=["app.py"])
    steps = " ".join(remaining_steps(repository.path, "github"))
    assert "`ssh_key`" not in steps and "`watch`" not in steps


def test_users_files_are_left_alone_and_named(repository):
    gated(repository, "apps/chat", roles={"maintainers": ["ana"]}, stages={"nightly": {}})
    repository.write("apps/chat/requirements.txt", "")
    theirs = {".gitlab-ci.yml": "build: {}\n", "CODEOWNERS": "* @team\n"}
    for name, text in theirs.items():
        repository.write(name, text)
    contract = repository.root / "apps/chat/shipworthy.yaml"
    (pipeline,) = write_ci(contract, "gitlab")
    assert {name: (repository.root / name).read_text() for name in theirs} == theirs
    assert "-r ./apps/chat/requirements.txt" in read(pipeline)["shipworthy"]["before_script"][1]
    steps = " ".join(remaining_steps(contract, "gitlab"))
    assert "under `include`" in steps
    assert "/apps/chat/.shipworthy/" in steps
