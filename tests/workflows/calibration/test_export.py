import csv
import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from shipworthy.core.errors import InputError
from shipworthy.formats.tables import read_table
from tests.support.calibration import calibrated, exported, gate_of, honest, rows, set_up
from tests.support.servers import serve


def read(sheet):
    return [row for _, row in read_table(Path(sheet), "sheet")]


def fill(sheet, label, name=None):
    """As Excel in Germany saves it: sorted, with semicolons, a further column and a blank row."""
    with open(sheet, encoding="utf-8-sig", newline="") as file:
        table = sorted(csv.DictReader(file), key=lambda row: row["id"], reverse=True)
    path = name or Path(sheet)
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, [*table[0], "Label notes"], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"label": label(row), "Label notes": "hm"} for row in table)
        writer.writerow({})
    return path


def replies(count):
    return [{key: row[key] for key in ("id", "input", "output")} for row in rows(count)]


def test_sheets_are_blind_private_and_come_back(project):
    set_up(project, replies=replies(90))
    project.commit()
    project.run()
    done = project.cli(
        "labels", "export", "polite", "--raters=ana,kim", "--size=62", "--format=csv"
    )
    assert (done.code, "SECRET" in done.out) == (0, False)
    assert "labels" not in project.git("status", "--porcelain", "-uall")
    ana, kim = sorted(project.root.glob(".shipworthy/labels/*/*.csv"))
    assert ana.stat().st_mode & 0o777 == 0o600
    assert list(read(ana)[0]) == ["id", "input", "output", "label", "how_to_label"]
    assert "The reply is courteous." in read(ana)[0]["how_to_label"]
    ids = [[row["id"] for row in read(sheet)] for sheet in (ana, kim)]
    assert sorted(ids[0]) == sorted(ids[1]) not in ids
    assert ids[0] != ids[1]

    def speller(*pairs):
        return lambda row: pairs[int(row["id"][1:]) % len(pairs)]["good" in row["output"]]

    fill(ana, speller(("no", "yes"), ("N", "Y"), ("FALSE", "TRUE"), ("0", "1")))
    fill(kim, speller(("fail", "pass"), ("", "")))
    back = project.cli(*done.out.splitlines()[-1].split()[1:], "--format", "json")
    assert [back.json[key] for key in ("labels", "raters", "kappa", "rater_alpha")] == [62, 2, 1, 1]
    with pytest.raises(InputError, match="may hold labels"):
        exported(project)


def test_rare_failures_and_hard_outputs_are_drawn_first(project):
    many = [{"id": f"p{n}", "output": "good"} for n in range(200)]
    rare = [{"id": f"f{n}", "output": "bad"} for n in range(5)]
    mixed = [{"id": f"h{n}", "output": output} for n in range(5) for output in ("good", "bad")]
    set_up(project, replies=many + rare + mixed)
    project.run()
    kinds = sorted(row["id"][0] for row in read(exported(project, size=20).sheets[0]))
    assert "".join(kinds) == "f" * 5 + "h" * 5 + "p" * 10


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_judge_sees_the_same_prompt_after_the_round_trip(project, format):
    outputs = ["=1+1", "'=1", "@x", "-5", "007", "1/2", "TRUE", 'a,"b"\nc é', "<r>x</r>", {"a": 1}]
    shown = {
        "input": "+q",
        "context": {"tier": "gold", "prior_turns": [{"role": "user", "content": "Hi"}]},
        "retrieved": [{"id": "d", "text": "A fact."}],
        "tool_calls": [{"name": "look", "arguments": {"n": 1}, "result": "ok"}],
        "topic": "boats",
        "unused": "PRIVATE",
    }
    given = [shown | {"id": f"0{n}", "output": output} for n, output in enumerate(outputs)]
    with serve(honest) as server:
        judge = {"model": "openai:one", "base_url": server.base_url}
        set_up(project, judge, {"type": "rubric", "criterion": "On {{ topic }}."}, replies=given)
        project.run()
        [sheet] = map(Path, exported(project, format=format).sheets)
        if format == "csv":
            table = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(keepends=True)))
            assert {"'=1+1", "'@x", "'007", "'1/2", "'TRUE"} < {row["output"] for row in table}
        else:
            assert b"<f>" not in ZipFile(sheet).read("xl/worksheets/sheet1.xml")
        assert "unused" not in read(sheet)[0]
        record = calibrated(project, sheet, [{"id": r["id"], "label": "n"} for r in given]).record
    prompts = [call.prompt for call in server.calls]
    assert (record.labels, sorted(prompts[:10])) == (10, sorted(prompts[10:]))


def test_an_output_too_long_for_a_cell_is_left_out_not_cut(project):
    set_up(project, replies=[{"id": "a", "output": "good"}, {"id": "b", "output": "x" * 40_000}])
    project.run()
    done = exported(project, format="xlsx")
    assert (done.left_out, [row["id"] for row in read(done.sheets[0])]) == (1, ["a"])


def test_pairs_hide_which_side_is_the_candidate(project):
    project.write("old.jsonl", [{"id": f"c{n}", "output": "old"} for n in range(40)])
    check = {"type": "pairwise", "against": {"recorded": "old.jsonl"}}
    new = [{"id": f"c{n}", "output": "new"} for n in range(41)]
    set_up(project, check=check, gate={"max_losses": 0}, replies=new)
    project.write("judge.py", "def judge(input): return {'verdict': 'tie'}")
    project.run()
    done = exported(project)
    sides = {row["id"]: row["candidate"] for row in read(done.sides)}
    assert (set(sides.values()), done.left_out) == ({"A", "B"}, 1)
    assert all(row[sides[row["id"]]] == "new" for row in read(done.sheets[0]))
    assert calibrated(project, fill(done.sheets[0], lambda row: "Tie")).record.agreement == 1


def test_recorded_scores_stay_in_the_key(project):
    scored = [r | {"scores": {"polite": 4.75 if "good" in r["output"] else 2}} for r in replies(60)]
    check = {"type": "score", "judged": True, "range": [1, 5], "threshold": 4}
    set_up(project, check=check, replies=scored)
    project.run()
    done = exported(project)
    assert "4.75" not in json.dumps(read(done.sheets[0]))
    sheet = fill(done.sheets[0], lambda row: 5 if "good" in row["output"] else 1)
    assert calibrated(project, sheet, done.scores).shortfall is None


def test_a_filled_sheet_is_evidence(project):
    given = [{"id": f"00{n}", "input": "q", "output": "x"} for n in range(6)]
    project.write("cases.jsonl", given)
    keys = {"check": {"type": "score"}, "cases": "cases.jsonl"}
    set_up(project, replies=given, **keys)
    assert gate_of(project.run()).status == "unscored"
    answers = {"000": "N", "001": ""}
    sheet = exported(project).sheets[0]
    fill(sheet, lambda row: answers.get(row["id"][1:], "Yes"), project.root / "ana.csv")
    set_up(project, target={"recorded": "ana.csv", "fields": {"scores.polite": "label"}}, **keys)
    tone = gate_of(project.run())
    assert (tone.status, tone.failed_cases, tone.unscored) == ("fail", ["000"], 1)


@pytest.mark.parametrize("raters", [["../up"], ["ana", "Ana"], [""]])
def test_a_raters_name_is_a_file_name(project, raters):
    with pytest.raises(InputError, match="--raters"):
        exported(project, raters=raters)
