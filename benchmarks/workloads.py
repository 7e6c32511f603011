"""Projects for `suite.py` to time. Each builder fills a folder and yields the steps to take."""

import csv
import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in ("n", "ll", "rt", "sk")]
SIGNED = ["--by", "ana", "--reason", "benchmark"]
APP = """
def answer(input): return input
async def answer_async(input): return input
def grade(output): return bool(output)
async def judge(input): return {"explanation": "", "verdict": "pass"}
async def picky(input, context):
    return {"explanation": "", "verdict": "pass" if len(context["output"]) % 2 else "fail"}
"""


class Step(NamedTuple):
    label: str
    arguments: list[str]
    """For `shipworthy`, or for Python if they start with `-c`."""


class Workload(NamedTuple):
    large: int
    build: Callable[[Path, int, str], Iterator[Step]]
    """Takes the folder, the size, and the URL of a server that answers at once."""


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words))


def rows(count: int, words: int = 40, repeats: int = 1, rich: bool = False) -> Iterator[dict]:
    chance = random.Random(count)
    for number in range(count):
        asked, fact = sentence(chance, 12), chance.choice(WORDS)
        for _ in range(repeats):
            text = f"{sentence(chance, words)} {fact if chance.random() < 0.95 else ''} {number}"
            row = {"id": f"c{number}", "input": asked, "expected": fact, "output": text}
            row |= {"shop": f"s{number // 10}", "latency_ms": chance.uniform(100, 900)}
            if rich:
                row["output"] = json.dumps({"answer": text, "total": number, "citations": ["d1"]})
                row["retrieved"] = [{"id": f"d{n}", "text": sentence(chance, 30)} for n in range(3)]
                row["tool_calls"] = [{"name": name, "arguments": {"id": number}} for name in "abc"]
                row["tool_calls"][0]["result"] = "verified"
                row |= {"expected_tools": ["a", "b"], "scores": {"own": chance.random()}}
            yield row


def save(path: Path, data: Iterator[dict]) -> None:
    if path.suffix == ".jsonl":
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in data)
        return
    table = list(data)
    if path.suffix == ".json":
        path.write_text(json.dumps(table, indent=1))
    elif path.suffix == ".yaml":
        items = (
            "\n  ".join(f"{key}: {json.dumps(value)}" for key, value in row.items())
            for row in table
        )
        path.write_text("".join(f"- {item}\n" for item in items))
    elif path.suffix == ".xlsx":
        from xlsxwriter import Workbook

        with Workbook(path) as book:
            sheet = book.add_worksheet()
            for index, cells in enumerate([list(table[0]), *(row.values() for row in table)]):
                sheet.write_row(index, 0, cells)
    else:
        with path.open("w", newline="") as file:
            writer = csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t")
            writer.writerows([list(table[0]), *(row.values() for row in table)])


def project(folder: Path, data: Iterator[dict], file: str = "rows.jsonl", **keys: object) -> None:
    save(folder / file, data)
    (folder / "app.py").write_text(APP)
    contract = {"target": {"recorded": file}, "checks": {"correct": {"type": "contains"}}} | keys
    contract.setdefault("gates", {name: {"check": name, "min": 0} for name in contract["checks"]})
    (folder / "shipworthy.yaml").write_text(json.dumps(contract, indent=1))


RUN = Step("run", ["run"])


def file_format(suffix: str, folder: Path, size: int, _: str) -> Iterator[Step]:
    project(folder, rows(size), f"rows.{suffix}")
    yield RUN


def traces(folder: Path, size: int, _: str) -> Iterator[Step]:
    def export(row: dict, number: int) -> dict:
        said = [
            [{"role": role, "parts": [{"type": "text", "content": row[key]}]}]
            for role, key in (("user", "input"), ("assistant", "output"))
        ]
        facts = {
            "operation.name": "chat",
            "input.messages": json.dumps(said[0]),
            "output.messages": json.dumps(said[1]),
        }
        span = {"traceId": f"{number + 1:032x}", "spanId": f"{number + 1:016x}", "name": "chat"}
        span |= {"startTimeUnixNano": "1000000000", "endTimeUnixNano": "1500000000"}
        span["attributes"] = [
            {"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in facts.items()
        ]
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    checks = {"words": {"type": "regex", "pattern": r"\w"}}
    project(folder, (export(row, n) for n, row in enumerate(rows(size))), checks=checks)
    yield RUN
    yield Step("intake import", ["intake", "import", "rows.jsonl"])
    yield Step("intake list", ["intake", "list"])


FAMILIES = {
    "structure": [
        {"type": "json"},
        {"type": "json_schema", "schema": {"required": ["answer"]}},
        {"type": "fields", "value": {"total": 1, "citations": ["d1"]}},
    ],
    "text": [
        {"type": "equals"},
        {"type": "regex", "pattern": r"\d+"},
        {"type": "numeric", "field": "total", "value": 1},
        {"type": "overlap"},
        {"type": "urls"},
    ],
    "templated": [{"type": "contains", "value": "{{ expected }} {{ shop }}"}],
    "rules": [{"type": "rule", "expr": "all(c in retrieved_ids for c in json.citations)"}],
    "retrieval": [
        {"type": "retrieval", "measure": "ndcg"},
        {"type": "citations", "field": "citations"},
    ],
    "trajectory": [
        {"type": "tool_order", "call": "b", "after": "a"},
        {"type": "no_duplicate_calls", "tools": ["b"]},
        {"type": "tool_selection"},
        {"type": "forbidden_tools", "tools": ["z"]},
    ],
    "external": [{"type": "score", "name": "own"}],
    "custom": [{"type": "python", "function": "app:grade"}],
    "familiar": [{"type": "familiar", "known": "rows.jsonl"}],
    "judged": [{"type": "rubric", "criterion": "It is kind."}],
    "execution": [{"type": "command", "file": "out.txt", "run": ["true"]}],
}
JUDGES = {"default": {"python": "app:judge", "calibration": {"required": False}}}


def family(name: str, folder: Path, size: int, _: str) -> Iterator[Step]:
    checks = {check["type"]: check for check in FAMILIES[name]}
    project(folder, rows(size, rich=True), checks=checks, judges=JUDGES)
    yield RUN


def target(kind: str, folder: Path, size: int, url: str) -> Iterator[Step]:
    options = {
        "python": {"python": "app:answer"},
        "async python": {"python": "app:answer_async"},
        "command": {"command": ["cat"]},
        "http": {"http": url},
        "model": {"model": "openai:any", "base_url": url},
    }
    project(folder, rows(size), target=options[kind], cases="rows.jsonl")
    yield RUN


def long_replies(folder: Path, size: int, _: str) -> Iterator[Step]:
    project(folder, rows(size, words=20_000))
    yield RUN
    yield Step("report", ["report"])


def many_repeats(folder: Path, size: int, _: str) -> Iterator[Step]:
    gate = {"check": "correct", "min_pass_all": {"k": 1, "rate": 0}, "max_drop": "calibrated"}
    project(folder, rows(20, repeats=size), gates={"all": gate})
    yield from _against_itself()


def many_segments(folder: Path, size: int, _: str) -> Iterator[Step]:
    gates = {"shops": {"check": "correct", "by": "shop", "max_drop": "calibrated"}}
    project(folder, rows(size * 10), gates=gates)
    yield from _against_itself()


def many_gates(folder: Path, size: int, _: str) -> Iterator[Step]:
    checks = {f"c{n}": {"type": "contains", "value": WORDS[n]} for n in range(size)}
    gates = {name: {"check": name, "max_drop": 0.02} for name in checks}
    project(folder, rows(2000), checks=checks, gates=gates)
    yield from _against_itself()


def _against_itself() -> Iterator[Step]:
    yield Step("baseline update", ["baseline", "update", *SIGNED])
    yield RUN


def long_history(folder: Path, size: int, _: str) -> Iterator[Step]:
    """As many runs as the size, and a tenth as many baselines of 2,000 samples each."""
    from msgspec.structs import replace

    import shipworthy
    from shipworthy.store.home import Home
    from shipworthy.store.ledger import read_ledger, record

    gates = {"kept": {"check": "correct", "max_drop": 0.02}}
    project(folder, rows(5), gates=gates, stages={"release": {}})
    for _run in range(size):
        shipworthy.run(folder)
    project(folder, rows(400, repeats=5), gates=gates, stages={"release": {}})
    yield Step("", ["baseline", "update", *SIGNED])
    (baseline,) = read_ledger(Home(folder)).baselines
    for number in range(size // 10):
        at = datetime.now(UTC) + timedelta(microseconds=number)
        baseline = record(Home(folder), replace(baseline, at=at, parents=[baseline.id]))
    yield Step("run", ["run", "--stage", "release"])
    for command in ("verify --stage release", "history", "status", "baseline show"):
        yield Step(command.split(" -")[0], command.split())


def work_tree(folder: Path, size: int, _: str) -> Iterator[Step]:
    project(folder, rows(10))
    for number in range(size):
        path = folder / f"src/{number // 100}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n" * 50)
    git = ["git", "-c", "user.name=Ana", "-c", "user.email=ana@example.com", "-c", "gc.auto=0"]
    for command in ("init", "add -A", "commit -m start"):
        subprocess.run([*git, *command.split()], cwd=folder, check=True, capture_output=True)
    yield RUN
    yield Step("run --base", ["run", "--base", "HEAD"])
    yield Step("lint", ["lint"])
    yield Step("contracts", ["contracts", "--base", "HEAD"])


def commands(folder: Path, size: int, _: str) -> Iterator[Step]:
    gates = {"kept": {"check": "correct", "max_drop": 0.02}, "none": {"check": "correct"}}
    gates["liked"] = {"check": "correct", "max": 0, "tier": "review"}
    project(folder, rows(size, repeats=2), gates=gates, stages={"release": {}})
    yield from (Step(name, [name]) for name in ("lint", "plan", "schema"))
    yield from _against_itself()
    first = sorted((folder / ".shipworthy/runs").iterdir())[-1].name
    yield Step("Python API", ["-c", "import shipworthy; shipworthy.run()"])
    yield Step("run --shard 1/4", ["run", "--shard", "1/4"])
    yield Step("", ["run", "--stage", "release"])
    for name in ("json", "markdown", "junit"):
        yield Step(f"decide, {name}", ["decide", "--format", name])
    yield Step("show", ["show", "c1"])
    yield Step("report", ["report"])
    yield Step("diff", ["diff", first])
    yield Step("override", ["override", "none", *SIGNED, "--expires", "1d", "--follow-up", "ana"])
    yield Step("approve", ["approve", *SIGNED])
    yield Step("verify", ["verify", "--stage", "release"])
    yield Step("calibrate noise", ["calibrate", "noise"])
    yield Step("diagnose", ["diagnose", "c1"])
    yield Step(
        "quarantine add", ["quarantine", "add", "c1", "--owner", *SIGNED[1:], "--expires", "1d"]
    )


def calibration(folder: Path, size: int, _: str) -> Iterator[Step]:
    judges = {"default": {"python": "app:picky"}}
    project(folder, rows(size), checks={"kind": FAMILIES["judged"][0]}, judges=judges)
    save(folder / "labels.csv", (row | {"label": len(row["output"]) % 2} for row in rows(size)))
    yield Step("calibrate judge", ["calibrate", "judge", "kind", "--labels", "labels.csv"])
    yield Step("", ["run"])
    yield Step("labels export", ["labels", "export", "kind"])


def start(folder: Path, size: int, _: str) -> Iterator[Step]:
    yield Step("--help", ["--help"])
    yield Step("init", ["init"])
    yield RUN
    tests = [
        {"vars": {"q": row["input"]}, "assert": [{"type": "contains", "value": "a"}]}
        for row in rows(size)
    ]
    suite = {"prompts": ["{{q}}"], "providers": ["openai:gpt-4o"], "tests": tests}
    (folder / "promptfoo.json").write_text(json.dumps(suite))
    yield Step("import promptfoo", ["import", "promptfoo", "promptfoo.json", "--out", "converted"])


_SLOW = {"execution": 1_000, "familiar": 10_000, "command": 1_000, "yaml": 10_000}
WORKLOADS = {
    "starting": Workload(5_000, start),
    "commands": Workload(50_000, commands),
    "calibration": Workload(5_000, calibration),
    **{
        f"{suffix} file": Workload(_SLOW.get(suffix, 50_000), partial(file_format, suffix))
        for suffix in ("jsonl", "json", "csv", "tsv", "xlsx", "yaml")
    },
    "traces": Workload(10_000, traces),
    **{
        f"{name} checks": Workload(_SLOW.get(name, 20_000), partial(family, name))
        for name in FAMILIES
    },
    **{
        f"{kind} target": Workload(_SLOW.get(kind, 10_000), partial(target, kind))
        for kind in ("python", "async python", "command", "http", "model")
    },
    "100 kB replies": Workload(5_000, long_replies),
    "repeats of 20 cases": Workload(2_500, many_repeats),
    "segments": Workload(5_000, many_segments),
    "gates on 2,000 cases": Workload(200, many_gates),
    "runs in history": Workload(2_000, long_history),
    "files in git": Workload(50_000, work_tree),
}


def argv(step: Step) -> list[str]:
    start = [] if step.arguments[0] == "-c" else ["-m", "shipworthy"]
    return [sys.executable, *start, *step.arguments]
