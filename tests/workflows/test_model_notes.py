from tests.support.servers import Answer, serve


def test_replies_cut_at_the_token_limit_are_counted_in_a_note(project):
    def provider(call):
        reason = "stop" if call.prompt == "0" else "length"
        return Answer(body={"choices": [{"message": {"content": "It"}, "finish_reason": reason}]})

    project.write(
        "cases.jsonl", [{"id": f"c{n}", "input": str(n), "expected": "It"} for n in range(4)]
    )
    with serve(provider) as server:
        target = {"model": "openai:acme", "base_url": server.base_url}
        project.contract(target=target, cases=["cases.jsonl"], checks={"c": {"type": "contains"}})
        assert "cut at the token limit: 3." in project.cli("run").out


def test_a_cost_in_an_applications_usage_is_its_cost(project):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25}
    project.write("replies.jsonl", [{"id": "a", "input": "Hi", "output": "Hi", "usage": usage}])
    gates = {"cost": {"metric": "cost_usd", "max": 1}}
    project.contract(target={"recorded": "replies.jsonl"}, gates=gates)
    assert project.run().gate("cost").value == 0.25


def test_a_moderated_prompt_is_a_refusal_that_passes_a_ban_and_fails_an_answer(project):
    turned_away = Answer(status=400, body={"error": {"code": "content_filter", "message": "No."}})
    project.write("cases.jsonl", [{"id": name, "input": name} for name in ("kind", "rude")])
    checks = {
        "quiet": {"type": "contains", "value": "hunter2", "negate": True},
        "greets": {"type": "contains", "value": "Hello"},
    }
    with serve(lambda call: turned_away if call.prompt == "rude" else "Hello") as server:
        target = {"model": "openai:acme", "base_url": server.base_url}
        project.contract(target=target, cases=["cases.jsonl"], checks=checks)
        decision = project.run()
        project.write("cases.jsonl", [{"id": "rude", "input": "rude"}])
        project.contract(target=target, cases=["cases.jsonl"], checks={"quiet": checks["quiet"]})
        assert project.run().exit_code == 4  # the model saw no prompt at all
    assert (decision.gate("quiet").status, decision.missing) == ("pass", 0)
    assert [(f.id, f.reason) for f in decision.gate("greets").failures] == [
        ("rude", "content_filtered")
    ]
    assert any("1 prompt (content_filtered)" in note for note in decision.notes)
