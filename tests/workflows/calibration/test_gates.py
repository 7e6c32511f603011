"""Judged gates from the contract to the verdict."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.calibration import POLITE, calibrated, gate_of, honest, rows, set_up, verdict
from tests.support.servers import NEVER, refusing_url, serve

FREE = {"calibration": {"required": False}}
FILLED = {"type": "regex", "pattern": "."}


def model(url, **options):
    return {"model": "openai:one", "base_url": url, **options}


def standing(project):
    decision = project.run()
    return gate_of(decision).status, decision.verdict, decision.exit_code


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (rows(), {}, ("pass", "pass", 0)),
        (None, {}, ("untrusted", "review", 3)),
        (rows(wrong=20), {}, ("untrusted", "review", 3)),
        (rows(), {"labelled_by": "model"}, ("untrusted", "review", 3)),
        (rows(), {"labelled_at": datetime.now(UTC) - timedelta(31)}, ("untrusted", "review", 3)),
    ],
    ids=["calibrated", "never", "low kappa", "wrong labeller", "expired"],
)
def test_a_judge_earns_trust(project, labels, options, expected):
    set_up(project)
    if labels:
        calibrated(project, labels, **options)
    assert standing(project) == expected


def test_only_a_trusted_judge_blocks(project):
    judge = {"python": "judge:judge", "calibration": {"labelled_by": ["construction"]}}
    set_up(project, judge, replies=[{"id": "a", "output": "bad"}])
    assert standing(project) == ("untrusted", "review", 3)
    calibrated(project, rows(), labelled_by="construction")
    assert standing(project) == ("fail", "block", 1)


def test_another_model_prompt_rubric_or_parameter_is_another_judge(project):
    project.write("prompt.txt", "$criterion $output")
    check = POLITE | {"prompt": "prompt.txt"}
    with serve(honest) as server, serve(honest) as moved:
        judge = model(server.base_url)
        set_up(project, judge, check)
        calibrated(project, rows())
        for changed_judge, changed_check, status in [
            ({"model": "openai:two"}, {}, "untrusted"),
            ({"params": {"temperature": 1}}, {}, "untrusted"),
            ({}, {"criterion": "It is kind."}, "untrusted"),
            ({"base_url": moved.base_url}, {"labels": "new.csv"}, "pass"),
        ]:
            set_up(project, judge | changed_judge, check | changed_check)
            assert standing(project)[0] == status
        project.write("prompt.txt", "Be strict. $criterion $output")
        assert standing(project)[0] == "untrusted"


@pytest.fixture(params=["down", "garbage on half", "never answering"])
def broken_judge(request, monkeypatch):
    monkeypatch.setattr("shipworthy.targets.session.FIRST_PAUSE", 0.001)
    if request.param == "down":
        with refusing_url() as url:
            yield model(url, **FREE), 12
    elif request.param == "never answering":
        with serve(NEVER) as server:
            yield model(server.base_url, **FREE), 12
    else:
        with serve(lambda call: "Eh?" if call.number % 2 else honest(call)) as server:
            yield model(server.base_url, **FREE, params={"seed": 1}), 6


@pytest.mark.parametrize(("tier", "outcome"), [("hard", ("block", 4)), ("advisory", ("warn", 0))])
def test_a_broken_judge_is_never_the_applications_failure(project, broken_judge, tier, outcome):
    judge, unscored = broken_judge
    gates = {"tone": {"check": "polite", "tier": tier}, "filled": {"check": "filled"}}
    checks = {"polite": POLITE, "filled": FILLED}
    set_up(project, judge, checks=checks, gates=gates, timeout=0.3 if unscored == 12 else 60)
    decision = project.run()
    tone = gate_of(decision)
    assert (decision.verdict, decision.exit_code) == outcome
    assert (tone.status, tone.unscored, tone.failed_cases) == ("unscored", unscored, [])
    assert gate_of(decision, "filled").status == "pass"


def test_a_silent_judge_is_given_up_on(project):
    with serve(NEVER) as server:
        set_up(project, model(server.base_url), replies=rows(400), timeout="200ms")
        assert project.cli("run").code == 4
    assert server.count < 40


@pytest.mark.parametrize(("tier", "calls"), [("hard", 1), ("advisory", 2)])
def test_a_stopped_sample_costs_no_judge_call(project, tier, calls):
    replies = [{"id": "a", "output": '"good-"'}, {"id": "b", "output": "good- but not JSON"}]
    gates = {"tone": {"check": "polite"}, "valid": {"check": "valid", "tier": tier}}
    checks = {"polite": POLITE, "valid": {"type": "json"}}
    with serve(honest) as server:
        set_up(project, model(server.base_url, **FREE), replies=replies, checks=checks, gates=gates)
        failed = gate_of(project.run()).failed_cases
    assert (server.count, failed) == (calls, ["b"] if tier == "hard" else [])


def test_verdicts_are_reused_across_runs_until_the_question_changes(project):
    counts = []
    with serve(honest) as server:
        for keys in ({}, {}, {"cache": False}, {"check": POLITE | {"criterion": "It is kind."}}):
            set_up(project, model(server.base_url, **FREE), **keys)
            assert project.run().verdict == "pass"
            counts.append(server.count)
    assert counts == [12, 12, 24, 36]


PREFERS_GOOD = """
    def judge(input, context):
        a, b = ("good" in context[side] for side in "AB")
        return {"explanation": "", "verdict": "A" if a >= b else "B"}
"""


@pytest.mark.parametrize("live", [False, True], ids=["recorded", "live"])
def test_pairwise_gates(project, live):
    ours = ["good"] * 10 + ["bad", "bad"]  # then a flip, and a loss on the critical case
    theirs = ["bad"] * 11 + ["good"]
    replies = [{"id": f"c{n}", "input": str(n), "output": o} for n, o in enumerate(ours)]
    replies[-1]["severity"] = "critical"
    project.write("old.jsonl", [{"id": f"c{n}", "output": o} for n, o in enumerate(theirs)])
    gates = {
        "tone": {"check": "polite", "min_win_rate": 0.55},
        "guard": {"check": "polite", "where": {"severity": "critical"}, "max_losses": 0},
    }
    with serve(lambda call: theirs[int(call.prompt)]) as production:
        against = model(production.base_url) if live else {"recorded": "old.jsonl"}
        check = {"type": "pairwise", "against": against}
        set_up(project, check=check, replies=replies, gates=gates)
        project.write("judge.py", PREFERS_GOOD)
        assert standing(project) == ("untrusted", "review", 3)
        pairs = [("good", "bad", "A"), ("bad", "good", "B"), ("bad", "worse", "tie")] * 20
        labels = [{"id": n, "A": a, "B": b, "label": won} for n, (a, b, won) in enumerate(pairs)]
        record = calibrated(project, labels).record
        decision = project.run()
    assert (record.kappa, record.orders.flips, record.orders.favours_first) == (1, 20, 20)
    assert (gate_of(decision).status, gate_of(decision).value) == ("pass", 10.5 / 12)
    assert (gate_of(decision, "guard").failed_cases, decision.exit_code) == (["c11"], 1)
    assert production.count == (24 if live else 0)


def test_a_rival_that_is_down_is_missing_evidence(project, monkeypatch):
    monkeypatch.setattr("shipworthy.targets.session.FIRST_PAUSE", 0.001)
    with refusing_url() as url, serve(verdict("A")) as server:
        check = {"type": "pairwise", "against": model(url)}
        set_up(project, model(server.base_url, **FREE), check, {"max_losses": 0})
        assert standing(project) == ("unscored", "block", 4)
    assert server.count == 0


@pytest.mark.parametrize(
    ("scores", "status"),
    [
        ({"Answer Relevancy": 1}, "pass"),
        ({"Answer Relevancy": 1, "answer_relevancy": 0}, "fail"),
        ({"Answer Relevancy": 1, "answer-relevancy": 0}, "unscored"),
    ],
)
def test_a_recorded_score_is_found_under_a_looser_spelling(project, scores, status):
    check = {"type": "score", "name": "answer_relevancy"}
    set_up(project, check=check, replies=[{"id": "a", "scores": scores}])
    assert standing(project)[0] == status
