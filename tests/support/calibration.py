"""A project whose judge passes any output that holds `good`, and labels to measure it with."""

import json

from shipworthy.workflows.calibration.export import export
from shipworthy.workflows.calibration.judge import calibrate
from shipworthy.workflows.loop import run_to_end

POLITE = {"type": "rubric", "criterion": "The reply is courteous."}
JUDGE = """
    def judge(input, context):
        verdict = "pass" if "good" in str(context["output"]) else "fail"
        return {"explanation": "SECRET-WHY", "verdict": verdict}
"""


def verdict(word):
    return json.dumps({"explanation": "SECRET-WHY", "verdict": word})


def honest(call):
    """The same judge as a model server's script."""
    return verdict("pass" if "good-" in call.prompt else "fail")


def rows(count=60, wrong=0, start=0):
    """Two in three are good. The first `wrong` carry the other label."""
    return [
        {
            "id": f"r{n:03}",
            "input": f"SECRET-ASKED {n}",
            "output": f"{'good' if n % 3 else 'bad'}-SECRET-SAID {n}",
            "label": "pass" if bool(n % 3) != (n - start < wrong) else "fail",
        }
        for n in range(start, start + count)
    ]


def set_up(project, judge=None, check=POLITE, gate=None, replies=None, **keys):
    project.write("judge.py", JUDGE)
    good = [{"id": f"c{n}", "input": f"q{n}", "output": f"good-{n}"} for n in range(12)]
    project.write("replies.jsonl", replies or good)
    contract = {
        "target": {"recorded": "replies.jsonl"},
        "judges": {"default": judge or {"python": "judge:judge"}},
        "checks": {"polite": check},
        "gates": {"tone": {"check": "polite", **(gate or {})}},
    }
    project.contract(**contract | keys)


def calibrated(project, *labels, check="polite", **options):
    """Each of `labels` is a file, or rows to write to one."""
    files = [
        project.write(f"labels{n}.jsonl", each) if isinstance(each, list) else each
        for n, each in enumerate(labels)
    ]
    return run_to_end(calibrate(project.path, check, labels=[*map(str, files)], **options))


def exported(project, check="polite", raters=("ana",), size=150, format="csv", out=None):
    options = {"raters": raters, "size": size, "format": format, "out": out}
    return run_to_end(export(project.path, check, None, **options))


def gate_of(decision, name="tone"):
    return next(gate for gate in decision.gates if gate.name == name)
