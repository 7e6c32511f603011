"""Mistakes and broken graders, followed all the way to the exit code."""

import json

import pytest

from tests.support.servers import Answer, serve
from tests.support.suite import suite

TRUSTED = {"calibration": {"required": False}}
RUBRIC = {"type": "rubric", "criterion": "Kind."}
PASS = '{"explanation": "Fine.", "verdict": "pass"}'
CLAIMS = """
    from shipworthy import Reply

    def answer(input):
        return Reply("Tents cost 90 euros. They ship today. Returns are free.", retrieved=SOURCES)
"""


def judged(project, url, check=RUBRIC, *app):
    judge = {"model": "openai:judge", "base_url": url, **TRUSTED}
    return suite(project, *app, cases=1, judges={"default": judge}, checks={"only": check})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cases": []}, "has no rows"),
        ({"cases": [{"input": "a", "expected": "a", "severity": "critcal"}]}, "`critical`"),
        ({"stages": {"pr": {"where": {"id": "c9"}}}}, "no case"),
        ({"gates": {"g": {"check": "correct", "where": {"id": "c9"}}}}, "no case"),
    ],
)
def test_a_suite_that_would_test_nothing_is_exit_2(project, keys, cause):
    result = suite(project, **keys).cli("run", "--shadow")
    assert result.code == 2 and cause in result.err, result


def test_a_rejected_key_is_red_in_the_report_files(project):
    with serve(Answer(status=401)) as server:
        suite(project, cases=500, target={"http": server.url})
        result = project.cli("run", "--format=json", "--output=junit=x", "--output=markdown=m")
    assert (result.code, result.json["exit_code"]) == (4, 4) and server.count < 100
    assert "<error" in (project.root / "x").read_text()
    assert "401" in (project.root / "m").read_text()


def test_what_is_no_score_is_unscored_in_strict_json(project):
    app = """
        def answer(input):
            return input

        def check(output):
            return [float("nan"), float("inf"), None, "0.9", 7][int(output[1])]
    """
    check = {"type": "python", "function": "app:check"}
    suite(project, app, 5, checks={"own": check}, gates={"own": {"check": "own", "min": 0.5}})
    result = project.cli("run", "--format=json")
    assert (result.code, result.gate("own")["unscored"]) == (4, 5)
    json.loads(result.out, parse_constant=pytest.fail)


def test_a_judges_reply_is_read_or_unscored_and_the_run_goes_on(project):
    read = [f"<think>{{a}}</think>{PASS}", f"```json\n{PASS}\n```", PASS.replace("pass", "PASS")]
    unread = ["It passes.", '{"explanation": "x"}', PASS.replace("pass", "maybe"), PASS[:-5]]
    with serve(lambda call: (unread + read)[call.number - 1]) as server:
        judged(project, server.base_url)
        project.write("cases.jsonl", [{"input": f"q{n}"} for n in range(7)])
        decision = project.run()
    gate = decision.gate("only")
    assert (decision.exit_code, gate.unscored, gate.failed_cases, server.count) == (4, 4, [], 7)


@pytest.mark.parametrize("count", [0, 1, 3, 4])
def test_three_claims_need_three_verdicts(project, count):
    verdicts = {n + 1: "pass" for n in range(count)}
    with serve(json.dumps({"explanation": "", "verdicts": verdicts})) as server:
        app = CLAIMS.replace("SOURCES", "['Prices.']")
        judged(project, server.base_url, {"type": "groundedness", "threshold": 1}, app)
        assert project.run().exit_code == (0 if count == 3 else 4)


def test_a_negated_check_does_not_pass_while_its_judge_is_down(project):
    with serve(Answer(status=401)) as server:
        decision = judged(project, server.base_url, RUBRIC | {"negate": True}).run()
    assert (decision.exit_code, decision.gate("only").status) == (4, "unscored")


def test_a_verdict_is_reused_only_for_the_same_calls_and_rubric(project, monkeypatch):
    app = """
        import os
        from shipworthy import Reply

        def answer(input):
            return Reply("Done.", tool_calls=[os.environ["TOOL"]])
    """
    done, counts = {"type": "task_completion"}, []
    with serve(PASS) as server:
        steps = [("a", done), ("a", done), ("b", done), ("b", RUBRIC), ("b", RUBRIC)]
        for tool, check in [*steps, ("b", RUBRIC | {"criterion": "Brief."})]:
            monkeypatch.setenv("TOOL", tool)
            assert judged(project, server.base_url, check, app).run().ships
            counts.append(server.count)
    assert counts == [1, 1, 2, 3, 3, 4]


def test_an_edited_check_function_makes_the_baseline_incomparable(project):
    check, gate = {"type": "python", "function": "own:check"}, {"check": "own", "max_drop": 0.1}
    suite(project, checks={"own": check}, gates={"own": gate})
    project.write("own.py", "def check(output):\n    return len(output) > 1")
    assert project.cli("baseline", "update", "--by=ana", "--reason=First").code == 0
    project.write("own.py", "def check(output):\n    return True")
    assert project.run().gate("own").status == "incomparable"


def test_429_for_ever_is_exit_4(project, monkeypatch):
    monkeypatch.setattr("shipworthy.targets.session.FIRST_PAUSE", 1e-4)
    with serve(Answer(status=429, headers={"Retry-After": "0"})) as server:
        assert suite(project, target={"http": server.url}).run().exit_code == 4


def test_claims_without_sources_do_not_pass_whatever_the_judge_says(project):
    with serve(json.dumps({"explanation": "", "verdicts": ["pass"] * 3})) as server:
        for sources in ("[]", "None"):
            project.write(f"app_{len(sources)}.py", CLAIMS.replace("SOURCES", sources))
            judged(project, server.base_url, {"type": "groundedness", "threshold": 1})
            target = {"target": {"python": f"app_{len(sources)}:answer"}}
            project.contract(**json.loads(project.path.read_text()) | target)
            assert project.run().exit_code == (1 if sources == "[]" else 4)


def test_recorded_calls_keep_their_number_and_their_message(project):
    def turn(*names):
        calls = [{"id": "same", "function": {"name": name, "arguments": "{}"}} for name in names]
        results = [{"role": "tool", "tool_call_id": "same", "content": "ok"} for _ in names]
        return [{"role": "assistant", "tool_calls": calls}, *results]

    conversations = {
        "right": turn("verify") + turn("send") + turn("send"),
        "once": turn("verify") + turn("send"),
        "parallel": turn("verify", "send") + turn("send"),
    }
    rows = [{"id": name, "messages": messages} for name, messages in conversations.items()]
    project.write("replies.jsonl", rows)
    cases = "".join(f'{name},q,"send, send"\n' for name in conversations)
    project.write("cases.csv", f"id,input,expected_tools\n{cases}")
    checks = {
        "twice": {"type": "required_tools"},
        "order": {"type": "tool_order", "call": "send", "after": "verify"},
    }
    project.contract(target={"recorded": "replies.jsonl"}, cases="cases.csv", checks=checks)
    assert [gate.failed_cases for gate in project.run().gates] == [["once"], ["parallel"]]


def test_running_one_shard_again_cannot_erase_its_failure(project):
    app = "import os\ndef answer(input):\n    return os.environ.get('SAY', input)"
    suite(project, app, 8, attempts="sticky")

    def shard(part, **env):
        return project.cli("run", f"--shard={part}", "--format=json", env=env).json["run"]

    first = shard("1/2")
    assert project.cli("decide", first, shard("2/2", SAY="wrong")).code == 1
    assert project.cli("decide", first, shard("2/2")).code == 1
