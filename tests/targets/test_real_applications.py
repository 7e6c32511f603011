"""Applications built on real frameworks, each gated by a short contract."""

import sys

import pytest

from tests.support.servers import free_port

SERVICE = """
    import asyncio, json, os
    from fastapi import FastAPI
    from fastapi.responses import StreamingResponse

    app = FastAPI()

    @app.get("/health")
    def health():
        return "ok"

    @app.post("/chat")
    def chat(body: dict):
        async def events():
            yield 'data: {"sources": ["refunds"]}\\n\\n'
            await asyncio.sleep(0.05)
            for word in ("Refunds ", "take ", "30 days."):
                yield f"data: {json.dumps({'token': word})}\\n\\n"
            if os.environ.get("BREAK") and "Why" in body["question"]:
                yield 'event: error\\ndata: {"message": "upstream"}\\n\\n'
            yield "data: [DONE]\\n\\n"
        return StreamingResponse(events(), media_type="text/event-stream")
"""
SERVICE_CONTRACT = """
    target:
      http: http://127.0.0.1:${PORT}/chat
      start: ["${PYTHON}", -m, uvicorn, "service:app", --host, 127.0.0.1, --port, "${PORT}"]
      ready: http://127.0.0.1:${PORT}/health
      body: {question: "{{ input }}"}
      fields: {output: token, retrieved: sources}
    cases: [cases.csv]
    checks:
      correct: {type: contains}
      sourced: {type: rule, expr: "'refunds' in retrieved_ids"}
    gates:
      answers: {check: [correct, sourced]}
      first-token: {metric: ttft_ms, min: 45, tier: advisory}
"""
AGENT = """
    import os
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langchain_core.tools import tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition
    from shipworthy import Reply

    @tool
    def verify_identity(account: str):
        "Check who is asking."
        return "verified"

    @tool
    def issue_refund(account: str):
        "Pay the money back."
        return "refunded"

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def _generate(self, messages, **_):
            done = sum(isinstance(message, ToolMessage) for message in messages)
            names = ["verify_identity", "issue_refund"][done:][: int(os.environ["AT_ONCE"])]
            calls = [{"name": name, "args": {"account": "A1"}, "id": name} for name in names]
            message = AIMessage("" if calls else "Your refund is on its way.", tool_calls=calls)
            return ChatResult(generations=[ChatGeneration(message=message)])

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [Scripted().invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([verify_identity, issue_refund]))
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    agent = graph.compile()

    def answer(input):
        return Reply(messages=agent.invoke({"messages": [("user", input)]})["messages"])
"""
AGENT_CONTRACT = """
    target: {python: "agent:answer"}
    cases: [cases.csv]
    tools: {verify_identity: {}, issue_refund: {side_effect: true}}
    checks:
      correct: {type: contains}
      verified: {type: tool_order, call: issue_refund, after: verify_identity, same: [account]}
      once: {type: no_duplicate_calls}
"""


@pytest.mark.parametrize(("broken", "code", "reasons"), [("", 0, []), ("1", 1, ["error_event"])])
def test_a_fastapi_service_that_streams(project, broken, code, reasons):
    project.write("service.py", SERVICE)
    project.write("cases.csv", "input,expected\nHow long?,30 days\nWhy?,Refunds take\n")
    assert len(project.contract(SERVICE_CONTRACT).read_text().splitlines()) < 20
    env = {"PORT": str(free_port()), "PYTHON": sys.executable, "BREAK": broken}
    result = project.cli("run", "--format", "json", env=env)
    assert result.code == code, result
    assert [failure["reason"] for failure in result.gate("answers")["failures"]] == reasons
    # Under a floor, the broken one of the two samples counts as 0.
    assert result.gate("first-token")["value"] >= (45 / 2 if broken else 45)


@pytest.mark.parametrize(("at_once", "verified"), [("1", "pass"), ("2", "fail")])
def test_a_langgraph_agent_is_stopped_for_its_actions_though_its_answer_is_right(
    project, at_once, verified
):
    project.write("agent.py", AGENT)
    project.write("cases.csv", "input,expected\nRefund me,on its way\n")
    assert len(project.contract(AGENT_CONTRACT).read_text().splitlines()) < 20
    result = project.cli("run", "--format", "json", env={"AT_ONCE": at_once})
    assert [gate["status"] for gate in result.json["gates"]] == ["pass", verified, "pass"]
