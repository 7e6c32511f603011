"""Files as people and their programs save them give the same decision as clean ones."""

import csv
import io
import json

import pytest
import xlsxwriter

from shipworthy import InputError
from tests.support.calibration import POLITE, calibrated, rows, set_up
from tests.support.project import Project
from tests.support.suite import suite

BOM = b"\xef\xbb\xbf"
IDS = ["007", "12:30", "no", "1"]
TABLES = {
    "cases": [
        {"id": name, "input": f"Größe, {name};\nbitte", "expected": name, "language": language}
        for name, language in zip(IDS, ["no", "no", "de", "de"], strict=True)
    ],
    "replies": [
        {"id": name, "output": output, "latency_ms": 1200.5 + n, "cost_usd": 0.25}
        for n, (name, output) in enumerate(zip(IDS, ["good 007", "good", "no", "1"], strict=True))
    ],
    "labels": rows(wrong=2),
}


def delimited(grid, separator=",", decimal="."):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [str(cell).replace(".", decimal) if type(cell) is float else cell for cell in row]
        for row in grid
    )
    return text.getvalue().encode()


def workbook(grid):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(grid):
            sheet.write_row(number, 0, [1 if cell == "1" else cell for cell in row])
    return data.getvalue()


def on_windows(data):
    return BOM + data.replace(b"\n", b"\r\n")


def json_lines(grid):
    records = (dict(zip(grid[0], row, strict=True)) for row in grid[1:])
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def headed(grid):
    return [[f" {name.replace('_', ' ').title()} " for name in grid[0]], *grid[1:]]


def spaced(grid):
    return [grid[0], [], grid[1], [""] * len(grid[0]), *grid[2:], [], []]


def titled(grid):
    return [["Support suite, March"], [], *grid]


SAVED = {
    "plain.csv": delimited,
    "tabs.tsv": lambda grid: delimited(grid, "\t"),
    "decimal-commas.csv": lambda grid: delimited(grid, ";", ","),
    "headers.csv": lambda grid: delimited(headed(grid)),
    "empty-rows.csv": lambda grid: delimited(spaced(grid)),
    "title.csv": lambda grid: delimited(titled(grid)),
    "windows.csv": lambda grid: on_windows(delimited(grid)),
    "windows.jsonl": lambda grid: on_windows(json_lines(grid)),
    "all.csv": lambda grid: on_windows(delimited(titled(spaced(headed(grid))), ";", ",")),
    "plain.xlsx": workbook,
    "all.xlsx": lambda grid: workbook(titled(spaced(headed(grid)))),
}


def outcome(project, name, save, only=TABLES):
    """The case set, the labels' agreement, and every gate."""
    files = {}
    for kind, table in TABLES.items():
        files[kind] = f"{kind}-{name}" if kind in only else f"{kind}.jsonl"
        grid = [list(table[0]), *(list(row.values()) for row in table)]
        (project.root / files[kind]).write_bytes((save if kind in only else json_lines)(grid))
    language = "Language" if name.startswith(("headers", "all")) else "language"
    gates = {
        "right": {"check": "right", "by": language, "min": 0.6},
        "tone": {"check": "polite", "min": 0.5},
        "latency": {"metric": "latency_ms", "max": 1202},
        "cost": {"metric": "cost_usd", "max": 0.2},
    }
    checks = {"polite": POLITE, "right": {"type": "contains"}}
    target = {"recorded": files["replies"]}
    set_up(project, target=target, cases=files["cases"], checks=checks, gates=gates)
    calibrated(project, project.root / files["labels"])
    (record,) = project.root.glob(".shipworthy/ledger/*")
    decision = project.run()
    found = [(g.name, g.status, g.value, g.samples, g.failed_cases) for g in decision.gates]
    return json.loads(record.read_text())["confusion"], found


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return outcome(Project(tmp_path_factory.mktemp("clean")), "clean.jsonl", json_lines)


def test_the_clean_files_show_something(clean):
    assert [gate[:3] for gate in clean[1] if gate[1] != "pass"] == [
        ("right", "fail", 0.5),
        ("cost", "fail", 0.25),
    ]
    assert ("latency", "pass", 1202) in [gate[:3] for gate in clean[1]]


@pytest.mark.parametrize("name", SAVED)
def test_the_same_decision(project, clean, name):
    assert outcome(project, name, SAVED[name]) == clean


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda grid: delimited(grid).decode().encode("utf-16"), "not UTF-8"),
        (lambda grid: delimited([*grid, ["é"] * 4]).decode().encode("cp1252"), "not UTF-8"),
        (lambda grid: delimited([[*row, row[0]] for row in grid]), "twice|two|same"),
        (lambda grid: delimited(grid) + b'x,"cut', "unclosed quote"),
    ],
)
def test_what_cannot_be_read_for_sure_names_its_cause(project, kind, save, cause):
    with pytest.raises(InputError, match=f"{kind}-odd.csv.*({cause})"):
        outcome(project, "odd.csv", save, only=[kind])


@pytest.mark.parametrize(
    ("more", "gate"),
    [
        ("Language\nq,wrong,de", {"where": {"language": "de"}}),
        ("Language\nq,wrong,de", {"by": "language"}),
        ("language\nq,wrong,DE", {"where": {"language": "de"}}),
    ],
)
def test_a_case_does_not_drop_out_of_a_gate_for_another_spelling(project, more, gate):
    project.write("one.csv", "input,expected,language\nq,q,de")
    project.write("two.csv", f"input,expected,{more}")
    checks, gates = {"right": {"type": "contains"}}, {"german": {"check": "right", **gate}}
    suite(project).contract(
        target={"python": "app:answer"}, cases="*.csv", checks=checks, gates=gates
    )
    with pytest.raises(InputError, match="another spelling"):
        project.run()


def test_a_number_that_has_two_readings_is_refused(project):
    project.write("replies.csv", "id;output;latency_ms\nc0;q0;1,234\n")
    with pytest.raises(InputError, match=r"replies\.csv:2.*latency_ms"):
        suite(project, cases=1, target={"recorded": "replies.csv"}).run()


def test_a_checkout_with_marks_and_crlf_keeps_its_baseline_and_calibration(project):
    checks = {
        "polite": POLITE | {"prompt": "prompt.txt"},
        "shape": {"type": "json_schema", "schema": "schema.json"},
        "own": {"type": "python", "function": "own:check"},
    }
    gates = {name: {"check": name, "max_drop": 0.1} for name in checks}
    gates["cost"] = {"metric": "cost_usd", "max": 1, "owner": "team"}
    replies = [{"id": n, "input": n, "output": '"good"', "cost_usd": 2} for n in range(40)]
    set_up(project, replies=replies, checks=checks, gates=gates, roles={"team": ["kim"]})
    project.write("prompt.txt", "Is this\n$criterion\n$output\n")
    project.write("own.py", "def check(output):\n    return True\n")
    project.write("schema.json", {"$ref": "text.yaml"})
    project.write("text.yaml", "type: string\n")
    calibrated(project, rows())
    assert project.cli("baseline", "update", "--by=kim", "--reason=First").code == 0
    before = project.run()

    for path in [*project.root.glob("*.*"), *project.root.glob(".shipworthy/ledger/*")]:
        if path.is_file():
            path.write_bytes(on_windows(path.read_bytes()))
    result = project.cli("run", "--format=json")
    assert [gate["status"] for gate in result.json["gates"]] == ["pass"] * 3 + ["fail"], result
    assert result.json["manifest"]["checks"] == before.manifest.checks

    decision = project.root.parent / "decision.json"
    decision.write_bytes(on_windows(result.out.encode()))
    signed = ["--by=kim", "--reason=Known", "--expires=1d", f"--decision={decision}"]
    assert project.cli("override", "cost", *signed).code == 0
    assert project.run().ships
