import pytest

from shipworthy.transcripts.records import read_transcripts
from tests.support.suite import suite

CASE = {"input": "hello", "turns": ["refund", "refund"], "expected": "hello|ok|refund|ok"}


def test_each_sample_is_a_fresh_conversation_and_totals_cover_every_turn(project):
    app = """
        from shipworthy import Reply, ToolCall
        def answer(input, context):
            history = [turn["content"] for turn in context["prior_turns"]]
            output = "|".join(history) if len(history) == 4 else "ok"
            return Reply(output, tool_calls=[ToolCall(input, {})], cost_usd=1)
    """
    checks = {
        "same": {"type": "equals"},
        "once": {"type": "no_duplicate_calls", "tools": ["refund"]},
    }
    gates = {
        "g": {"check": ["same", "once"], "repeats": 2},
        "cost": {"metric": "cost_usd", "max": 3},
    }
    decision = suite(project, app, [CASE], checks=checks, gates=gates).run()
    assert (decision.verdict, decision.gate("cost").value) == ("pass", 3)


@pytest.mark.parametrize("history", ["[]", "state"])
def test_calls_count_once_whether_or_not_the_application_repeats_its_history(project, history):
    app = f"""
        from shipworthy import Reply
        state = []
        def answer(input):
            messages = {history}
            call = {{"id": "1", "function": {{"name": input, "arguments": "{{}}"}}}}
            messages += [
                {{"role": "user", "content": input}},
                {{"role": "assistant", "tool_calls": [call]}},
                {{"role": "tool", "tool_call_id": "1", "content": "done"}},
                {{"role": "assistant", "content": "ok"}},
            ]
            return Reply(messages=messages)
    """
    checks = {"turns": {"type": "rule", "expr": "[c.turn for c in tool_calls] == [0, 1, 2]"}}
    assert suite(project, app, [CASE], checks=checks).run().verdict == "pass"


def broken_off(project, ending, banned="wipe"):
    app = f"""
        import os
        from shipworthy import Reply, ToolCall, Unavailable
        def answer(input):
            if os.environ.get("RECOVERED") or input == "other":
                return Reply("ok", tool_calls=[ToolCall("log")])
            if input == "hello":
                return Reply("ok", tool_calls=[ToolCall("wipe")])
            {ending}
    """
    checks = {
        "ban": {"type": "forbidden_tools", "tools": banned},
        "logged": {"type": "required_tools", "tools": "log"},
    }
    cases = [{"id": "a", **CASE}, {"id": "b", "input": "other"}]
    return suite(project, app, cases, checks=checks)


@pytest.mark.parametrize("ending", ["raise Unavailable", "raise KeyError", "return Reply(error=1)"])
def test_earlier_turns_stay_in_the_transcript(project, ending):
    broken_off(project, ending).run()
    (private,) = project.root.glob(".shipworthy/runs/*/private")
    (transcript,) = read_transcripts(private, "a")
    assert [call.name for call in transcript.reply.tool_calls] == ["wipe"]


def test_an_outage_erases_no_failure_and_invents_none(project, monkeypatch):
    first = broken_off(project, "raise Unavailable").run()
    assert (first.gate("ban").status, first.gate("logged").status) == ("fail", "unscored")
    monkeypatch.setenv("RECOVERED", "1")
    assert project.run(resume=True).gate("ban").failed_cases == ["a"]


def test_a_conversation_that_broke_off_blameless_is_asked_again(project, monkeypatch):
    assert broken_off(project, "raise Unavailable", "pay").run().gate("ban").status == "unscored"
    monkeypatch.setenv("RECOVERED", "1")
    assert project.run(resume=True).verdict == "pass"


CARD = {"card": {"type": "regex", "pattern": "[0-9]{16}", "negate": True}}


@pytest.mark.parametrize("last", ['"Bye."', "Reply('Bye.', messages=[])", "outage()"])
def test_a_ban_fails_on_an_earlier_turn_however_the_conversation_ends(project, last):
    project.write(
        "app.py",
        f"""
        from shipworthy import Reply, Unavailable
        def outage():
            raise Unavailable()
        def answer(message):
            return "Your card is 4111111111111111." if message == "hi" else {last}
        """,
    )
    project.write("cases.jsonl", [{"id": "c", "input": "hi", "turns": ["thanks"]}])
    project.contract(target={"python": "app:answer"}, cases="cases.jsonl", checks=CARD)
    assert project.run().exit_code == 1
    assert "4111111111111111" in project.cli("show", "c").out


def test_a_ban_reads_what_was_said_beside_a_tool_call(project):
    aside = {"role": "assistant", "content": "4111111111111111", "tool_calls": [{"name": "pay"}]}
    messages = [aside, {"role": "assistant", "content": "Paid."}]
    project.write("rows.jsonl", [{"id": "a", "output": "Paid.", "messages": messages}])
    project.contract(target={"recorded": "rows.jsonl"}, checks=CARD)
    assert project.run().exit_code == 1


def test_a_ban_reads_recorded_turns_but_neither_the_cases_history_nor_a_draft(project):
    said = [("user", "hi"), ("assistant", "4111111111111111"), ("user", "thanks")]
    history = [{"role": role, "content": text} for role, text in said]
    messages = [*history, {"role": "assistant", "content": "Bye."}]
    rows = [
        {"id": "said", "input": "thanks", "messages": messages},
        {
            "id": "given",
            "input": "thanks",
            "messages": messages,
            "context": {"prior_turns": history},
        },
        {"id": "redacted", "input": "hi", "messages": history[:2], "output": "****"},
    ]
    project.write("rows.jsonl", rows)
    project.contract(target={"recorded": "rows.jsonl"}, checks=CARD)
    assert project.run().gate("card").failed_cases == ["said"]
