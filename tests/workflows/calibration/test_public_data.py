"""Recorded verdicts of real judges, replayed through the command against published labels."""

import csv
import json

import pytest

from tests.support.calibration import gate_of, set_up

REPLAY = """
    import json, pathlib

    WINNERS = json.loads(pathlib.Path(__file__).with_name("winners.json").read_text("utf-8"))

    def judge(input, context):
        first, original, swapped = WINNERS[context["context"]["row"]]
        sides = {"1": "A", "2": "B"} if context["A"] == first else {"1": "B", "2": "A"}
        winner = original if context["A"] == first else swapped
        return {"explanation": "", "verdict": sides.get(winner, winner)}
"""


def command(project):
    return project.cli("calibrate", "judge", "polite", "--labels=labels.jsonl", "--format=json")


def replay(project, labels, winners):
    check = {"type": "pairwise", "against": {"recorded": "replies.jsonl"}}
    replies = [{"id": "a", "output": "x", "context": {"row": 0}}]
    set_up(project, check=check, gate={"max_losses": 0}, replies=replies)
    project.write("judge.py", REPLAY)
    firsts = [row["output"] for row in labels]
    project.write("winners.json", [[a, *w] for a, w in zip(firsts, winners, strict=True)])
    project.write(
        "labels.jsonl", [row | {"id": n, "context": {"row": n}} for n, row in enumerate(labels)]
    )
    return command(project)


def llmbar(project, folder):
    items = json.loads((folder / "Vanilla/result.json").read_bytes())
    labels = [
        {
            "input": item["input"],
            "output": item["output_1"],
            "other": item["output_2"],
            "label": "AB"[item["label"] - 1],
        }
        for item in items
    ]
    orders = ("swap = False", "swap = True")
    return replay(project, labels, [[i["results"][-1][o]["winner"] for o in orders] for i in items])


def test_gpt_4_earns_trust_on_llmbar_natural(project, data):
    done = llmbar(project, data / "llmbar/Natural/GPT-4")
    orders = done.json["orders"]
    assert orders["kappa_original"] == pytest.approx(0.898, abs=5e-4)
    assert done.json["kappa"] == pytest.approx(0.864, abs=5e-4)
    assert orders["kappa_pooled"] == pytest.approx(0.908, abs=5e-4)
    assert (orders["consistent"], done.json["labels"]) == (95, 100)
    assert (done.json["trusted"], done.code) == (True, 0)
    assert gate_of(project.run()).status == "pass"


def test_chatgpt_does_not_on_llmbar_gptinst(project, data):
    done = llmbar(project, data / "llmbar/GPTInst/ChatGPT")
    assert done.json["orders"]["kappa_original"] == pytest.approx(-0.447, abs=5e-4)
    assert (done.json["trusted"], done.code) == (False, 1)
    assert gate_of(project.run()).status == "untrusted"


def test_pandalm(project, data):
    items = json.loads((data / "pandalm/testset-v1.json").read_bytes())
    recorded = json.loads((data / "pandalm/gpt-3.5-turbo-testset-v1.json").read_bytes())
    results = {each["idx"]: each["gpt_result"] for each in recorded}
    labels = [
        {"input": item["instruction"], "output": item["response1"], "other": item["response2"]}
        | {f"label_{n}": ("tie", "A", "B")[item[f"annotator{n}"]] for n in (1, 2, 3)}
        for item in items
    ]
    # Only one order was recorded, so it stands for both.
    found = replay(project, labels, [[results[item["idx"]]] * 2 for item in items]).json
    assert found["rater_alpha"] == pytest.approx(0.864, abs=5e-4)
    assert found["kappa"] == pytest.approx(0.493, abs=5e-4)
    assert (found["labels"], found["unscored"], found["trusted"]) == (999, 25, False)


def test_llm_rubric(project, data):
    def table(name):
        lines = (data / "llm-rubric" / name).read_text("utf-8").splitlines()
        return csv.DictReader(lines, delimiter="\t")

    judged = table("gpt-3.5-turbo-16k_synth_evaluations_FIXED.tsv")
    labels = [
        {"id": r["text_id"], "score": r["sample_llm"]} for r in judged if r["criterion"] == "Q0"
    ]
    # Some people rated one text twice, and each rating counts. 0 is no rating.
    labels += [
        {"id": row["text_id"], "rater": f"{row['annotator_id']}-{number}", "label": row["Q0"]}
        for number, row in enumerate(table("human_judges_synth_all_FIXED_ANON.tsv"))
        if float(row["Q0"] or 0)
    ]
    project.write("labels.jsonl", labels)
    set_up(project, check={"type": "score", "judged": True, "range": [1, 4], "threshold": 3})
    found = command(project).json
    assert found["rater_alpha"] == found["alphas"]["ordinal"] == pytest.approx(0.038, abs=5e-4)
    assert not found["trusted"]
