import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from shipworthy.contract.load import load_contract
from shipworthy.workflows.ci_setup import remaining_steps, write_ci
from tests.support.ci import gated, on_pull_request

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
    assert workflow["on"]["pull_request"] == {
        "types": ["opened", "synchronize", "reopened", "edited"]
    }
    assert workflow["on"]["pull_request_review"] == {"types": ["dismissed"]}
    assert job["permissions"]["actions"] == "read"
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


def test_a_retargeted_request_is_tested_as_merged_into_its_new_base(repository, tmp_path):
    """The old base mended what the change breaks, and GitHub still offers the merge with it."""
    write_ci(repository.path, "github")
    steps = read(repository.root / WORKFLOW)["jobs"]["shipworthy"]["steps"]
    named = {step.get("name"): step for step in steps}
    merge, gate = named["Merge into the present base"], named["Run the gates"]
    assert "'pull_request_review') && 'pr'" in gate["env"]["SHIPWORTHY_STAGE"]
    repository.commit()
    repository.git("switch", "-c", "old")
    repository.write("mended", "yes")
    repository.commit()
    repository.git("switch", "-c", "change", "main")
    repository.write("app.py", "import os\nanswer = lambda _: 'yes' * os.path.exists('mended')")
    repository.commit()
    repository.git("switch", "--detach", "old")
    repository.git("merge", "--no-edit", "change")
    offered = repository.git("rev-parse", "HEAD")
    assert shell(merge["run"], repository, BASE="old", CHANGE="change").returncode == 0
    assert repository.git("rev-parse", "HEAD") == offered
    assert shell(merge["run"], repository, BASE="main", CHANGE="change").returncode == 0
    job = on_pull_request(tmp_path)
    assert shell(gate["run"], repository, SHIPWORTHY_STAGE="pr", **job).returncode == 1


def first_rule(rules, variables):
    """The rule that GitLab would follow."""
    for rule in rules:
        condition = re.sub(r"\$(\w+)", lambda v: repr(variables.get(v[1], "")), rule.get("if", "1"))
        if eval(condition.replace("&&", "and").replace("||", "or")):
            return rule
    return None


REQUEST = {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_OPEN_MERGE_REQUESTS": "a/b!1"}
PUSH = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"}
OPEN = {"CI_OPEN_MERGE_REQUESTS": "a/b!1"}


@pytest.mark.parametrize(
    ("event", "has_pipeline", "stage"),
    [
        (REQUEST | {"CI_MERGE_REQUEST_EVENT_TYPE": "detached"}, True, "pr"),
        (REQUEST | {"CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"}, True, "merge"),
        (PUSH, True, None),
        (PUSH | OPEN, False, None),
        (PUSH | OPEN | {"CI_COMMIT_REF_PROTECTED": "true"}, True, None),
        (PUSH | OPEN | {"CI_COMMIT_BRANCH": "main"}, True, "merge"),
        ({"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_TAG": "v1"}, True, "release"),
        ({"CI_PIPELINE_SOURCE": "schedule", "CI_COMMIT_BRANCH": "main"}, True, "nightly"),
    ],
)
def test_gitlab_runs_the_projects_own_jobs_beside_the_gate(project, event, has_pipeline, stage):
    """With `workflow` rules, a job without rules of its own is in every pipeline."""
    pipeline = read(write_ci(gated(project).path, "gitlab")[0])
    variables = {"CI_DEFAULT_BRANCH": "main", **event}
    assert (first_rule(pipeline["workflow"]["rules"], variables).get("when") != "never") == (
        has_pipeline
    )
    rule = first_rule(pipeline["shipworthy"]["rules"], variables)
    assert (rule and rule["variables"]["SHIPWORTHY_STAGE"]) == stage


def test_it_names_a_projects_own_rules_which_could_keep_tests_out(repository):
    for job, is_named in [
        ("{script: pytest}", False),
        ("{script: pytest, only: [branches]}", True),
    ]:
        repository.write(".gitlab-ci.yml", f"test: {job}\n")
        write_ci(repository.path, "gitlab")
        steps = " ".join(remaining_steps(repository.path, "gitlab"))
        assert ("`merge_request_event`" in steps) == is_named


def test_a_gitlab_forks_request_from_its_own_main_is_run(repository):
    job = read(write_ci(repository.path, "gitlab")[0])["shipworthy"]
    repository.commit()
    forked_at = repository.git("rev-parse", "HEAD").strip()
    repository.write("app.py", "answer = lambda input: 'no'")
    repository.commit()
    repository.git("update-ref", "refs/remotes/origin/main", "HEAD")
    done = shell(
        f"{job['before_script'][0]}\n{job['script'][0]}",
        repository,
        SHIPWORTHY_STAGE="pr",
        GITLAB_CI="true",
        CI_PROJECT_ID="2",
        CI_MERGE_REQUEST_PROJECT_ID="1",
        CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        CI_MERGE_REQUEST_DIFF_BASE_SHA=forked_at,
    )
    assert done.returncode == 1 and b"BLOCK" in done.stdout
