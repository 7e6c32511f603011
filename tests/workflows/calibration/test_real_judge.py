"""A real small model as groundedness judge, on labels from the BEGIN benchmark (Dziri et al.)."""

import random

import pytest

from tests.support.local_model import local_model  # noqa: F401


@pytest.mark.slow
def test_a_small_model_gets_the_trust_that_it_earns(project, data, local_model):  # noqa: F811
    header, *lines = (data / "begin/begin_dev_wow.tsv").read_text("utf-8").splitlines()
    rows = [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]
    labels = [
        {
            "id": f"wow-{number}",
            "input": row["message"],
            "output": row["response"],
            "retrieved": [row["knowledge"]],
            "label": row["begin_label"] == "Fully attributable",
        }
        for number, row in random.Random(0).sample(list(enumerate(rows)), 60)
    ]
    project.write("labels.jsonl", labels)
    project.write("replies.jsonl", labels[:3])
    judge = {
        "model": "openai:smol",
        "base_url": f"{local_model}/v1",
        "params": {"temperature": 0, "max_tokens": 200},
    }
    project.contract(
        target={"recorded": "replies.jsonl"},
        judges={"default": judge},
        checks={"grounded": {"type": "groundedness", "threshold": 1, "labels": "labels.jsonl"}},
        gates={"grounded": {"check": "grounded", "min": 0.3}},
        concurrency=1,
        timeout="10m",
    )

    done = project.cli("calibrate", "judge", "grounded", "--format", "json", timeout=3600)
    print(done.out)
    found = done.json
    earned = not found["insufficient"] and (found["kappa"] or 0) >= 0.6
    assert (found["labels"], found["trusted"], done.code) == (60, earned, 0 if earned else 1)

    run = project.cli("run", "--format", "json", timeout=1800)
    gate = run.gate("grounded")
    print(gate["status"], run.json["verdict"], run.code)
    if earned:
        assert gate["status"] != "untrusted"
    else:
        assert (gate["status"], run.code) in (("untrusted", 3), ("unscored", 4))
