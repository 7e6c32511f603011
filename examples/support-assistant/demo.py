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
    leftovers = shutil.ignore_patterns(".shipworthy", "__pycache__", "reports")
    shutil.copytree(EXAMPLE, folder, ignore=leftovers, copy_function=shutil.copy)
    os.chdir(folder)
    Path("reports").mkdir()
    git("init", "--initial-branch=main")
    commit("The assistant in production")
    print("The model and the judge are rule-based stand-ins, and the cases are synthetic.")
    print("The verdicts are real: each is computed from what the application does.")

    heading("1. Calibrate the judges", "A judge counts only once it agrees with labelled replies.")
    calibrate = "calibrate judge {} --labelled-by construction --by demo".format
    shipworthy(calibrate("grounded"))
    print("\nThe same for the other judged checks:")
    for check in ("refusal", "courteous", "more-accurate", "more-complete"):
        found = json.loads(shipworthy(f"{calibrate(check)} --format json", quiet=True))
        print(f"  {check:13}  kappa {found['kappa']:.3f} on {found['labels']} labels")

    heading("2. Record the baseline", "Candidates are compared with the build in production.")
    shipworthy("baseline update --by demo --reason 'In production'")
    commit("Calibrate the judges and record the baseline")

    decisions = {}
    for step, (name, exit_code) in enumerate(CANDIDATES.items(), 3):
        patch = Path(f"candidates/{name}.patch")
        change = patch.read_text("utf-8").splitlines()[0]
        heading(f"{step}. Candidate {name}", change)
        git("switch", "--create", f"candidate-{name}", "main")
        git("apply", patch)
        commit(change)
        shipworthy(f"run --stage merge --output json=reports/{name}.json", expect=exit_code)
        shipworthy(f"report --output reports/{name}.html")
        decisions[name] = json.loads(Path(f"reports/{name}.json").read_bytes())
    summarise(decisions)


def summarise(decisions):
    heading("Side by side", "The best average is not the one that ships.")
    print("\n   TASK SUCCESS  COST  VERDICT  BECAUSE OF")
    for name, decision in decisions.items():
        gates = {gate["name"]: gate for gate in decision["gates"]}
        success = gates["task-success"]["value"]
        cost = gates["cost"]["value"] / gates["cost"]["baseline"] - 1
        causes = ", ".join(key for key, gate in gates.items() if gate["outcome"] != "pass")
        print(f"{name}  {success:12.1%}  {cost:+4.0%}  {decision['verdict']:7}  {causes}".rstrip())
    print("\nOpen the reports:")
    for name in decisions:
        print(f"  {Path(f'reports/{name}.html').resolve().as_uri()}")
    print("\nOr see what blocked B:")
    print(f"  cd {shlex.quote(os.getcwd())}")
    print(f"  shipworthy show {blocking_case(decisions['B'])} {decisions['B']['run']}")
    print("  git diff main candidate-B")


def blocking_case(decision):
    return next(gate["failed_cases"][0] for gate in decision["gates"] if gate["outcome"] == "block")


def shipworthy(command, expect=PASS, quiet=False):
    """Run a command and show it, or with `quiet` return what it prints."""
    if not quiet:
        print(f"\n$ shipworthy {command}", flush=True)
    argv = [sys.executable, "-m", "shipworthy", *shlex.split(command)]
    done = subprocess.run(argv, env=ENVIRONMENT, stdout=subprocess.PIPE if quiet else None)
    if done.returncode != expect:
        sys.exit(f"\nThe demo failed: `{command}` exited {done.returncode}, not {expect}.")
    return done.stdout


def git(*arguments):
    settings = ["user.name=demo", "user.email=demo@example.com", "commit.gpgsign=false"]
    argv = ["git", *(part for setting in settings for part in ("-c", setting)), *arguments]
    done = subprocess.run(argv, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"\nThe demo failed at `git {arguments[0]}`: {done.stderr}")


def commit(message):
    git("add", "--all")
    git("commit", "--message", message)


def heading(title, text):
    print(f"\n\n{f'━━ {title} ':━<80}\n{text}")


if __name__ == "__main__":
    given = sys.argv[1:] or [Path(tempfile.mkdtemp(prefix="shipworthy-demo-"), EXAMPLE.name)]
    if Path(given[0]).exists():
        sys.exit(f"{given[0]} exists. Name a new folder.")
    main(given[0])
