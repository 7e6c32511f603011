"""Times the HTML report on 10,000 synthetic cases with a baseline: writing, loading, searching.

It needs the `dev` extra, and `chromium` on PATH.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.support.browser import chromium
from tests.support.project import Project

CASES = 10_000
WORDS = [f"word{n}" for n in range(5000)]
SEARCH = """words => {
  const box = document.getElementById("search"), start = performance.now();
  box.value = words;
  box.dispatchEvent(new Event("input"));
  document.body.offsetHeight;  // forces the layout
  return performance.now() - start;
}"""


def rows(characters):
    for n in range(CASES):
        text = " ".join(random.choices(WORDS, k=characters // 9))
        yield {
            "id": f"case-{n}",
            "input": f"Question {n}",
            "expected": "yes",
            "output": f"{'yes' if random.random() < 0.9 else 'no'} {text}",
            "tags": [f"topic-{n % 20}"],
            "latency_ms": random.lognormvariate(6, 0.5),
            "tool_calls": [{"name": "search", "arguments": {"query": n}, "result": f"found {n}"}],
        }


def measure(project, browser, characters):
    gates = {
        "success": {"check": "correct", "min": 0.95, "max_drop": 0.02},
        "latency": {"metric": "latency_ms", "stat": "p95", "max": 1000},
    }
    checks = {"correct": {"type": "contains"}}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks, gates=gates)
    for command, code in (("baseline update --by me --reason timing", 0), ("run", 1)):
        project.write("rows.jsonl", rows(characters))
        assert (done := project.cli(*command.split())).code == code, done
    path, page = project.root / "report.html", browser.new_page()
    write = median_seconds(lambda: project.cli("report", "--output", path))
    load = median_seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector("#list a")))
    search = max(page.evaluate(SEARCH, words) for words in ("word4321", "absent", "case-99 yes"))
    print(
        f"replies of {characters:,} characters: {path.stat().st_size / 1e6:.1f} MB, "
        f"written in {write:.1f} s, loaded in {load:.2f} s, slowest search {search:.0f} ms"
    )


def median_seconds(action):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    random.seed(1)
    with chromium() as browser:
        for characters in (500, 10_000):
            with tempfile.TemporaryDirectory() as folder:
                measure(Project(folder), browser, characters)
