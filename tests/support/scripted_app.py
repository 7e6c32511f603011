"""An application and a judge whose answers follow a script that is no part of the candidate."""

from collections import Counter

from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.workflows.baseline import update
from shipworthy.workflows.loop import run_to_end

APP = """
import json
from pathlib import Path

import shipworthy

HERE = Path(__file__).parent


def step(who, key, default):
    script = json.loads((HERE / "script.json").read_text())[who]
    with open(HERE / f"{who}.log", "a+") as log:
        log.seek(0)
        done = log.read().split().count(key)
        log.write(key + "\\n")
    steps = script.get(key) or script.get("*") or [default]
    return steps[done % len(steps)]


async def answer(input):
    now = step("app", input, "yes")
    if now == "crash":
        raise RuntimeError("PRIVATE exception")
    if now == "down":
        raise shipworthy.Unavailable("PRIVATE outage")
    return shipworthy.Reply(**now) if isinstance(now, dict) else f"{now} PRIVATE {input}"


async def judge(input, context):
    verdict = step("judge", context["output"].split()[-1], "pass")
    return json.dumps({"explanation": "PRIVATE explanation", "verdict": verdict})
"""

CORRECT = {"correct": {"type": "contains"}}
POLITE = {"polite": {"type": "rubric", "criterion": "The reply is courteous."}}
CALIBRATED = {"quality": {"check": "correct", "max_drop": "calibrated"}}


def ids(count):
    return [f"c{number:03}" for number in range(count)]


class ScriptedApp:
    """Each case's input is its id, and the right answer is `yes`."""

    def __init__(self, project, cases=20, fields=None, **contract):
        self.project, self.path = project, project.path
        project.write("app.py", APP)
        self.cases(ids(cases), fields)
        self.keys = {
            "target": {"python": "app:answer"},
            "cases": "cases.jsonl",
            "judges": {"default": {"python": "app:judge", "calibration": {"required": False}}},
            "checks": CORRECT,
            "gates": CALIBRATED,
        }
        self.edit(**contract)
        self.script()

    def cases(self, names, fields=None):
        rows = [
            {"id": n, "input": n, "expected": "yes", **(fields or {}).get(n, {})} for n in names
        ]
        self.project.write("cases.jsonl", rows)

    def edit(self, **keys):
        self.keys |= keys
        self.project.contract(**self.keys)

    def script(self, app=None, judge=None):
        """For a case id or `*`, the answers that it cycles through. It clears the call counts."""
        self.project.write("script.json", {"app": app or {}, "judge": judge or {}})
        for who in ("app", "judge"):
            self.project.write(f"{who}.log", "")

    def calls(self, who="app"):
        return Counter((self.project.root / f"{who}.log").read_text().split())

    def baseline(self, **options):
        return record_baseline(self.project, **options)

    def ledger(self):
        return read_ledger(Home(self.project.root))


def record_baseline(project, **options):
    return run_to_end(update(project.path, by="ana", reason="Trusted build", **options))
