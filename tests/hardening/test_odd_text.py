"""Ids, tags and outputs stay text in every format that a run can be written in."""

import csv
import json
import re
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from tests.support.calibration import exported, set_up

PRINTABLE = ["::error::x", "##[group]x", "</script><i>", "=1+1", "a|b", "[bold]x", "größe"]
ODD = [*PRINTABLE, "a\n::error::x", "nul\0", "\ufffe", "lone\ud800"]
ASCII_ONLY = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_in_every_format(project):
    replies = [{"id": text, "input": text, "output": text, "tags": [text]} for text in ODD]
    judge = {"python": "judge:judge", "calibration": {"required": False}}
    set_up(project, judge, gate={"by": "tags"}, replies=replies)
    names = ("text", "json", "junit", "markdown")
    options = [f"--output={name}=../{name}" for name in names]
    run = project.cli("run", *options, env=ASCII_ONLY)
    report = project.cli("report", "--output=../html", env=ASCII_ONLY)
    assert (run.code, report.code) == (1, 0), (run, report)
    written = {name: (project.root.parent / name).read_text("utf-8") for name in (*names, "html")}

    for log in (run.out + run.err, *(written[name] for name in names)):
        assert "##[" not in log and "\0" not in log and not re.search(r"^\s*::", log, re.M)
    assert "[bold]x" in run.out and "größe" in run.out
    failed = {
        case for gate in json.loads(written["json"])["gates"] for case in gate["failed_cases"]
    }
    assert failed == {*ODD[:-1], "lone\ufffd"}
    tests = " ".join(
        case.get("name") for case in ElementTree.XML(written["junit"]).iter("testcase")
    )
    assert "</script><i>" in tests and "größe" in tests
    page = MarkdownIt().enable("table").render(written["markdown"])
    assert re.search(r"<td>[^\n]*a\|b", page) and "</script>" not in page
    assert "</script><i>" not in written["html"] and "&lt;/script&gt;" in written["html"]

    for format in ("csv", "xlsx"):
        exported(project, format=format, out=project.root.parent / format)
    with next(project.root.parent.glob("csv/*")).open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells and "=1+1" not in cells
    book = CalamineWorkbook.from_path(next(project.root.parent.glob("xlsx/*")))
    assert any(
        "=1+1" in row for row in book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
