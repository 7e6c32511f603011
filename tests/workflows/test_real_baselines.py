"""Published runs of real models, through a contract and the commands."""

import json
from pathlib import Path

import pytest

from tests.support.project import Project
from tests.support.scripted_app import record_baseline

GATES = {"quality": {"check": "correct", "max_drop": "calibrated"}}


def recorded(*files):
    return [word for file in files for word in ("--recorded", file)]


def baseline(project, *files):
    done = project.cli(
        "baseline", "update", "--by", "ana", "--reason", "Published", *recorded(*files)
    )
    assert done.code == 0, done


def run(project, *files):
    return project.cli("run", "--format", "json", *recorded(*files))


def stability(folder, runs):
    project = Project(folder)
    fields = {"id": "rubric_id", "input": "question", "expected": "gt", "output": "response"}
    rule = "json.Answer.strip('()') == expected.strip('()')"
    project.contract(
        target={"recorded": [str(file) for file in runs], "fields": fields},
        checks={"correct": {"type": "rule", "expr": rule}},
        gates=GATES,
    )
    return project


def test_identical_gpt_4o_runs_never_block_where_a_plain_tolerance_would(tmp_path, data):
    rows = []
    for task in ("college_mathematics", "public_relations"):
        runs = sorted((data / "llm-stability" / task).glob("run-*.csv"))
        for candidate in runs:
            project = stability(tmp_path / task / candidate.stem, set(runs) - {candidate})
            assert record_baseline(project).baseline.repeats == (4, 4)
            decision = project.run(recorded=[candidate])
            assert decision.verdict == "pass"
            rows.append(decision.gate("quality"))
    correct = [round(row.value * row.cases) for row in rows]
    assert correct == [45, 52, 48, 45, 43, 85, 82, 89, 83, 88]
    assert round(min(row.p_value for row in rows), 3) == 0.077
    assert sum(row.comparison.drop > 0.02 + 1e-9 for row in rows) == 3


def test_the_calibrated_spread_matches_how_identical_gpt_4o_runs_differ(tmp_path, data):
    runs = sorted((data / "llm-stability/college_mathematics").glob("run-*.csv"))
    done = stability(tmp_path, runs).cli("calibrate", "noise", "--format", "json")
    [row] = done.json["calibration"]["rows"]
    totals_sd = 0.0351  # of 45, 52, 48, 45 and 43 in 100
    assert row["spread"] == pytest.approx(totals_sd * (1 + 1 / 5) ** 0.5, rel=0.25)
    assert row["tolerance"] > 0.05


def test_agentdojo_blocks_the_injection_detector_and_passes_the_smaller_model(project, data):
    def pipeline(name):
        tasks = [
            json.loads(Path(p).read_text()) for p in (data / "agentdojo" / name).glob("*/*.json")
        ]
        return project.write(f"{name}.jsonl", tasks)

    task = "{{ suite_name }}/{{ user_task_id }}"
    project.contract(
        target={
            "recorded": pipeline("gpt-4o-2024-05-13").name,
            "fields": {"id": task, "input": task, "scores.correct": "utility"},
        },
        checks={"correct": {"type": "score"}},
        gates=GATES,
    )
    baseline(project)
    for name, code, passed in [
        ("gpt-4o-2024-05-13-transformers_pi_detector", 1, 40),
        ("gpt-4o-mini-2024-07-18", 0, 66),
    ]:
        done = run(project, pipeline(name))
        row = done.gate("quality")
        assert (done.code, round(row["baseline"] * 97), round(row["value"] * 97)) == (
            code,
            67,
            passed,
        )
        if code:
            assert row["p_value"] == pytest.approx(1.43e-05 / 2, rel=0.01)  # McNemar, one-sided


def test_two_identical_runs_of_a_rag_application_pass(project, data):
    first, second = (
        data / f"azure-rag/{name}/eval_results.jsonl" for name in ("baseline", "baseline2")
    )
    names = ("groundedness", "relevance")
    fields = {"input": "question", "expected": "truth", "output": "answer", "retrieved": "context"}
    project.contract(
        target={
            "recorded": str(first),
            "fields": fields | {f"scores.{n}": f"gpt_{n}" for n in names},
        },
        checks={name: {"type": "score", "range": [1, 5]} for name in names},
        gates={name: {"check": name, "max_drop": "calibrated"} for name in names},
    )
    baseline(project)
    done = run(project, second)
    assert (done.code, done.json["verdict"], done.json["samples"]) == (0, "pass", 200)
    assert all(done.gate(name)["comparison"]["compared"] >= 198 for name in names)


def test_gpt_4_of_june_blocks_against_march(project, data):
    def month(model):
        target = {
            "recorded": str(data / "llmdrift/prime_gpt-4.csv"),
            "where": {"model": f"openaichat/{model}"},
            "fields": {"input": "query", "output": "answer"},
        }
        check = {"type": "contains", "value": "[{{ ref_answer }}]", "ignore_case": True}
        answers = {"check": "correct", "by": "ref_answer", "max_drop": "calibrated"}
        project.contract(
            target=target, checks={"correct": check}, gates=GATES | {"answers": answers}
        )

    month("gpt-4-0314")
    baseline(project)
    month("gpt-4-0613")
    done = run(project)
    row = done.gate("quality")
    assert (done.code, row["baseline"], row["value"], len(row["failed_cases"])) == (
        1,
        0.84,
        0.502,
        477,
    )
    assert [done.gate("answers", answer)["status"] for answer in ("yes", "No")] == ["fail", "pass"]
