"""Three changes to the support assistant meet the same contract, and get three verdicts.

    python demo.py [FOLDER]

It works in a copy, in FOLDER or a temporary folder, and runs the commands that you would.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent
PASS, BLOCK, REVIEW = 0, 1, 3  # exit codes
CANDIDATES = {"A": REVIEW, "B": BLOCK, "C": PASS}

# The story is the stand-in's, and the copy is no part of any CI job that happens to run this.
HIDDEN = ("SUPPORT_MODEL", "CI", "GITHUB", "GITLAB", "GIT_")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(HIDDEN)}


def main(folder):
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns(".shipworthy", "__pycache__"))
    os.chdir(folder)
    Path("reports").mkdir()
    git("init", "--initial-branch=main")
    commit("The assistant in production")
    print("The model and the judge are rule-based stand-ins, and the cases are synthetic.")
    print("Everything else is real: each verdict below is computed from what the application does.")

    heading("1. Calibrate the judges: none may block a release until it agrees with labels")
    for labels in sorted(Path("labels").iterdir()):
        shipworthy(f"calibrate judge {labels.stem} --labelled-by construction --by demo")

    heading("2. Record production as the baseline")
    shipworthy("baseline update --by demo --reason 'In production'")
    commit("Calibrate the judges and record the baseline")

    decisions = {}
    for step, (name, exit_code) in enumerate(CANDIDATES.items(), 3):
        patch = Path(f"candidates/{name}.patch")
        change = patch.read_text("utf-8").splitlines()[0]
        heading(f"{step}. Candidate {name}. {change}")
        git("switch", "--create", f"candidate-{name}", "main")
        git("apply", patch)
        commit(change)
        shipworthy(f"run --stage merge --output json=reports/{name}.json", expect=exit_code)
        shipworthy(f"report --output reports/{name}.html")
        decisions[name] = json.loads(Path(f"reports/{name}.json").read_bytes())
    summarise(decisions)


def summarise(decisions):
    heading("The best average did not ship")
    print("   TASK SUCCESS  COST  VERDICT  BECAUSE OF")
    for name, decision in decisions.items():
        gates = {gate["name"]: gate for gate in decision["gates"]}
        success = gates["task-success"]["value"]
        cost = gates["cost"]["value"] / gates["cost"]["baseline"] - 1
        causes = ", ".join(key for key, gate in gates.items() if gate["outcome"] != "pass")
        print(f"{name}  {success:12.1%}  {cost:+4.0%}  {decision['verdict']:7}  {causes}".rstrip())
    print("\nOpen the reports:")
    for name in decisions:
        print(f"  {Path(f'reports/{name}.html').resolve().as_uri()}")
    print(f"\nEach candidate is a git branch in {Path.cwd()}")


def shipworthy(command, expect=PASS):
    print(f"\n$ shipworthy {command}", flush=True)
    argv = [sys.executable, "-m", "shipworthy", *shlex.split(command)]
    code = subprocess.run(argv, env=ENVIRONMENT).returncode
    if code != expect:
        sys.exit(f"\nThe demo failed: that command should exit {expect}, and it exited {code}.")


def git(*arguments):
    settings = ["user.name=demo", "user.email=demo@example.com", "commit.gpgsign=false"]
    argv = ["git", *(part for setting in settings for part in ("-c", setting)), *arguments]
    done = subprocess.run(argv, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"\nThe demo failed at `git {arguments[0]}`: {done.stderr}")


def commit(message):
    git("add", "--all")
    git("commit", "--message", message)


def heading(text):
    print(f"\n\n{text}\n{'━' * min(len(text), shutil.get_terminal_size().columns)}")


if __name__ == "__main__":
    given = sys.argv[1:] or [Path(tempfile.mkdtemp(prefix="shipworthy-demo-"), EXAMPLE.name)]
    if Path(given[0]).exists():
        sys.exit(f"{given[0]} exists. Name a new folder.")
    main(given[0])
