"""A small project whose report has something in every section, and ways to read a report."""

import json
import re
from pathlib import Path

from shipworthy.workflows.report import write_report

MARKUP = '</script><!--<script><img src=x onerror="window.hacked=1"><b class=injected>&amp; %41+#'
CRITICAL = f"refund {MARKUP}"
APP = """
    import json, pathlib
    from shipworthy import Reply, Score

    def answer(input):
        replies = pathlib.Path(__file__).with_name("replies.json").read_text()
        return Reply(**json.loads(replies)[input])

    def judge(input):
        verdict = "fail" if "rudely" in str(input) else "pass"
        return json.dumps({"explanation": "It reads " + %r, "verdict": verdict})

    def correct(output, expected):
        return Score(float(expected in output), "" if expected in output else "wrong", %r)
"""
CONTRACT = {
    "name": f"shop {MARKUP}",
    "target": {"python": "app:answer"},
    "cases": "cases.jsonl",
    "checks": {
        "correct": {"type": "python", "function": "app:correct"},
        "polite": {"type": "rubric", "criterion": "Polite.", "labels": "labels.jsonl"},
    },
    "judges": {"default": {"python": "app:judge"}},
    "gates": {
        "success": {"check": "correct", "min": 0.99, "description": MARKUP},
        "regression": {"check": "correct", "max_drop": 0.2},
        "languages": {"check": "correct", "by": "language", "min": 0.5},
        "tone": {"check": "polite", "min": 0.5, "tier": "advisory"},
        "cost": {"metric": "cost_usd", "max_increase": "50%"},
    },
}


def shop(project):
    """Of 30 cases the candidate breaks `q01` and the critical one, and mends `q02`."""
    cases = [
        {"id": f"q{n:02}", "input": f"question {n}", "expected": "right", "language": "en"}
        for n in range(1, 30)
    ]
    odd = {"severity": "critical", "tags": [MARKUP], "language": "<img>"}
    cases.append({"id": CRITICAL, "input": MARKUP, "expected": "right", **odd})
    labels = [
        {
            "id": f"label-{n}",
            "input": f"{n} {MARKUP}",
            "output": "said rudely" if n % 2 else "said kindly",
            "label": "fail" if n % 2 or n == 0 else "pass",
        }
        for n in range(60)
    ]
    project.contract(**CONTRACT)
    project.write("app.py", APP % (MARKUP, MARKUP))
    project.write("cases.jsonl", cases)
    project.write("labels.jsonl", labels)
    replies = {case["input"]: {"output": "the right answer", "cost_usd": 0.01} for case in cases}
    project.write("replies.json", {**replies, "question 2": {"output": "no", "cost_usd": 0.01}})
    for command in ("calibrate judge polite", "baseline update --reason First"):
        done = project.cli(*command.split(), "--by", "ana")
        assert done.code == 0, done
    project.cli("run")

    calls = [
        {"name": "verify", "started": 0, "finished": 3, "result": MARKUP},
        {
            "name": "refund",
            "result": "sent",
            "started": 1,
            "finished": 2,
            "arguments": {"note": MARKUP},
        },
        {"name": MARKUP, "started": 3, "finished": 4, "ok": False},
    ]
    retrieved = [{"id": MARKUP, "text": f"Refunds take a fortnight. {MARKUP}"}]
    replies[MARKUP] |= {"output": MARKUP, "tool_calls": calls, "retrieved": retrieved}
    replies["question 1"]["output"] = "the mistaken answer"
    replies["question 3"]["output"] = "right " + "x" * 60_000
    project.write("replies.json", replies)
    done = project.cli("run")
    assert done.code == 1, done
    return project


def recording(project, rows, **keys):
    """A contract on recorded rows, which are also its cases."""
    project.write("rows.jsonl", [{"input": "q", "expected": "yes", **row} for row in rows])
    keys = {"checks": {"correct": {"type": "contains"}}, **keys}
    project.contract(target={"recorded": "rows.jsonl"}, **keys)
    return project


def recorded(project, rows, **keys):
    return recording(project, rows, **keys).run()


class Page:
    def __init__(self, path):
        self.path, self.html = Path(path), Path(path).read_text("utf-8")
        self.markup, data = re.match(r'(?s)(.*)<script [^>]*id="data">(.*?)</', self.html).groups()
        self.data = json.loads(data)
        self.cases = {case["id"]: case for case in self.data["cases"]}
        self.sections = re.findall(r'<section id="(\w+)"', self.markup)

    @classmethod
    def of(cls, project, *runs):
        return cls(write_report(project.path, runs).path)

    def words(self, section):
        """A section's visible text, still escaped."""
        markup = re.search(rf'(?s)<section id="{section}".*?</section>', self.markup)[0]
        return " ".join(re.sub(r"<[^>]*>|&nbsp;", " ", markup).split())

    def group(self, label):
        numbers = dict(self.data["groups"])[label]
        return {self.data["cases"][number]["id"] for number in numbers}

    def text(self, number):
        return self.data["texts"][number]
