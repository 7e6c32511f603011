import pytest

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
