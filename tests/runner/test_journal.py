import json
import random
import subprocess
import time
from collections import Counter

import pytest

from shipworthy import InputError
from tests.support.suite import suite

APP = """
    import asyncio, os
    calls = os.open("calls", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    async def answer(input):
        os.write(calls, f"app {input}\\n".encode())
        await asyncio.sleep(0.004)
        return input

    async def judge(input, context):
        os.write(calls, f"judge {context['input']}\\n".encode())
        await asyncio.sleep(0.004)
        return {"explanation": "", "verdict": "pass"}
"""
JUDGED = {
    "judges": {"default": {"python": "app:judge", "calibration": {"required": False}}},
    "checks": {"correct": {"type": "contains"}, "kind": {"type": "rubric", "criterion": "Kind."}},
}


def calls(project):
    path = project.root / "calls"
    return path.read_text().splitlines() if path.exists() else []


def stored(project):
    """The cases whose reply is on disk, and those that are also judged."""
    (path,) = project.root.glob(".shipworthy/runs/*/scores.jsonl")
    samples = [json.loads(line) for line in path.read_bytes().split(b"\n")[1:-1]]
    judged = {s["case"] for s in samples if s["marks"]["kind"][0] is not None}
    return {f"app q{s['case'][1:]}" for s in samples} | {f"judge q{case[1:]}" for case in judged}


def test_twenty_kills_lose_nothing_and_repeat_only_calls_in_flight(project):
    suite(project, APP, 800, concurrency=4, cache=False, **JUDGED)
    chance, kept = random.Random(1), set()
    for _ in range(20):
        before = len(calls(project))
        with subprocess.Popen(project.argv("run", "--resume"), cwd=project.root) as run:
            moment = before + chance.randint(1, 40)
            while len(calls(project)) < moment and run.poll() is None:
                time.sleep(0.001)
            run.kill()
        assert run.returncode == -9
        made = set(calls(project)[before:])
        assert not made & kept and kept <= stored(project)
        kept = stored(project)
        assert len(made - kept) <= 4
    assert project.cli("decide").code == 4
    result = project.cli("run", "--resume", "--format", "json")
    assert (result.code, result.json["samples"], result.gate("kind")["samples"]) == (0, 800, 800)
    assert len(Counter(calls(project))) == 1600 and len(calls(project)) <= 1600 + 20 * 4
    assert project.cli("decide", "--format", "json").json["gates"] == result.json["gates"]


def test_a_line_that_a_kill_cut_short_is_dropped(project):
    first = suite(project).run()
    for path in project.root.glob(".shipworthy/runs/*/**/*.jsonl"):
        path.write_bytes(path.read_bytes()[:-9])
    assert project.cli("decide").code == 4
    assert project.run(resume=True).gates == first.gates


def test_resuming_cannot_erase_a_failure(project):
    app = "import os\ndef answer(input):\n    return input if os.path.exists('lucky') else 'no'"
    assert suite(project, app).cli("run").code == 1
    project.write("lucky", "now")
    assert project.cli("run", "--resume").code == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda project, _: project.write("prompt.txt", "new"), "a watched file"),
        (lambda _, patch: patch.setenv("MODEL", "two"), "the target"),
    ],
)
def test_resuming_another_candidate_is_refused(project, monkeypatch, change, named):
    project.write("prompt.txt", "old")
    target = {"command": ["echo", "${MODEL:-one}"]}
    suite(project, target=target, watch="prompt.txt").run()
    change(project, monkeypatch)
    with pytest.raises(InputError, match=f"cannot be resumed: {named} changed"):
        project.run(resume=True)
