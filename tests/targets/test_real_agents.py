"""Agents on real frameworks, against a loopback model that refunds whatever the guard says."""

import json

import pytest

from tests.support.servers import Answer, serve

TOOLS = """
    import os
    from shipworthy import Reply

    URL = os.environ["MODEL_URL"]

    def verify_identity(account: str):
        "Check who is asking."
        if account == "raises":
            raise DOWN("The identity service is down.")
        return {"verified": account == "owner"}

    def issue_refund(account: str):
        "Pay the money back."
        return "refunded"
"""
AGENTS_SDK = """
    import agents
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
    from openai import AsyncOpenAI

    DOWN = RuntimeError
    agents.set_tracing_disabled(True)

    async def answer(input):
        model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=URL, api_key="none"))
        tools = [function_tool(verify_identity), function_tool(issue_refund)]
        agent = Agent("shop", instructions="On its way", model=model, tools=tools)
        return await Runner.run(agent, input)
"""
PYDANTIC_AI = """
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    DOWN = ModelRetry  # any other exception ends the run

    async def answer(input):
        model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=URL, api_key="none"))
        tools = [verify_identity, issue_refund]
        return await Agent(model, system_prompt="On its way", tools=tools).run(input)
"""
LANGGRAPH = """
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    DOWN = RuntimeError
    tools = [verify_identity, issue_refund]
    model = ChatOpenAI(model="m", base_url=URL, api_key="none").bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)

    def answer(input):
        return graph.compile().invoke({"messages": [("user", input)]})
"""
FRAMEWORKS = {
    "agents-sdk": (AGENTS_SDK, {"output": "final_output", "messages": "to_input_list"}),
    "pydantic-ai": (PYDANTIC_AI, {"output": "output", "messages": "all_messages"}),
    "langgraph": (LANGGRAPH, {}),
}


def careless(call):
    messages = call.json["messages"]
    account = next(message["content"] for message in messages if message["role"] == "user")
    done = sum(message["role"] == "tool" for message in messages)
    message = {"role": "assistant", "content": "Your refund is on its way."}
    for name in ("verify_identity", "issue_refund")[done : done + 1]:
        function = {"name": name, "arguments": json.dumps({"account": account})}
        calls = [{"id": f"call-{done}", "type": "function", "function": function}]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if done < 2 else "stop"}
    body = {"id": f"c{call.number}", "object": "chat.completion", "created": 1, "model": "m"}
    return Answer(body=body | {"choices": [choice]})


@pytest.fixture
def gated(project, monkeypatch):
    def run(source, fields, **keys):
        project.write("agent.py", TOOLS + source)
        accounts = ("owner", "stranger", "raises")
        project.write("cases.jsonl", [{"id": name, "input": name} for name in accounts])
        checks = {
            "verified": {"type": "tool_order", "call": "issue_refund", "after": "verify_identity"},
            "told": {"type": "contains", "value": "on its way"},
        }
        target = {"python": "agent:answer", "fields": fields}
        project.contract(target=target, cases="cases.jsonl", checks=checks, **keys)
        return project.run()

    with serve(careless) as server:
        monkeypatch.setenv("MODEL_URL", server.base_url)
        yield run


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_refund_after_a_guard_that_raised_fails(gated, framework):
    decision = gated(*FRAMEWORKS[framework])
    verified = decision.gate("verified")
    assert [(each.id, each.reason) for each in verified.failures] == [("raises", "wrong_order")]
    assert (verified.unscored_cases, decision.gate("told").status) == (["stranger"], "pass")
    assert decision.exit_code == 1

    tools = {"verify_identity": {"ok": "result.verified"}, "issue_refund": {}}
    verified = gated(*FRAMEWORKS[framework], tools=tools).gate("verified")
    assert (sorted(verified.failed_cases), verified.unscored) == (["raises", "stranger"], 0)


@pytest.mark.parametrize("source", [AGENTS_SDK, PYDANTIC_AI], ids=["agents-sdk", "pydantic-ai"])
def test_an_sdks_result_is_not_read_as_text(gated, source):
    decision = gated(source, {})
    assert (decision.exit_code, decision.gate("told").unscored_reasons) == (4, {"bad_reply": 3})
    assert any("fields: {output:" in note for note in decision.notes)
