"""From an instrumented application's traces to a canary's exit code, and to a permanent case."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("opentelemetry.sdk")

APP = """
    import json
    import re

    from opentelemetry import trace

    tracer = trace.get_tracer("shop")


    def answer(input, feedback=None):
        kind = {"openinference.span.kind": "AGENT", "input.value": input}
        with tracer.start_as_current_span("support", attributes=kind) as span:
            if "refund" in input.split():
                customer = re.search(r"from (\\S+)", input)[1]
                tool = {
                    "gen_ai.operation.name": "execute_tool",
                    "gen_ai.tool.name": "refund",
                    "gen_ai.tool.call.arguments": json.dumps({"customer": customer}),
                }
                with tracer.start_as_current_span("refund", attributes=tool):
                    output = "Refunded."
            else:
                output = "Hello." if "hello" in input else "I cannot help."
            span.set_attribute("output.value", output)
            if feedback:
                span.set_attribute("user_feedback", feedback)
            return output
"""
SERVE = """
    import json
    import sys

    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    from app import answer

    with open("traces.json", "w") as file:
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
        trace.set_tracer_provider(provider)
        for request in json.loads(sys.argv[1]):
            answer(*request)
"""
CONTRACT = """
    target: {python: app:answer}
    cases: [cases/*.jsonl]
    checks:
      correct: {type: contains}
      helps: {type: contains, value: cannot help, negate: true}
      familiar: {type: familiar, known: cases/*.jsonl, threshold: 0.4}
    gates:
      correct: {check: correct}
      helps: {check: helps, stages: [live]}
      speed: {metric: latency_ms, stat: max, max: 60000, stages: [live]}
      unfamiliar: {check: familiar, tier: review, stages: [live]}
    stages:
      live: {traffic: {recorded: traces.json}}
"""


@pytest.fixture
def shop(project):
    project.write("app.py", APP)
    project.write("serve.py", SERVE)
    project.write("cases/golden.jsonl", [{"input": "hello there", "expected": "Hello"}])
    project.contract(CONTRACT)
    return project


def serve(shop, *requests):
    subprocess.run([sys.executable, "serve.py", json.dumps(requests)], cwd=shop.root, check=True)


def test_an_incident_becomes_a_case_that_fails_until_it_is_fixed(shop):
    pytest.importorskip("presidio_analyzer")
    serve(
        shop,
        ["hello there"],
        ["refund the order from bo@example.com"],
        ["Refund the order from ana@example.com", "thumbs_down"],
    )
    assert shop.cli("intake", "import", "traces.json", "--format", "json").json["added"] == 3
    items = [json.loads(p.read_text()) for p in (shop.root / ".shipworthy/inbox").iterdir()]
    assert "example.com" not in str(items)
    (served,) = (item["content"] for item in items if "tool_calls" in item["content"])
    assert served["input"].split()[-1] == served["tool_calls"][0]["arguments"]["customer"]

    top = shop.cli("intake", "list", "--format", "json").json["groups"][0]
    assert top["signals"] == ["thumbs_down"]
    review = "--by", "kim", "--privacy-checked", "--expected", "Refunded", "--severity", "high"
    assert shop.cli("intake", "promote", top["id"], *review).code == 0
    assert "from <EMAIL_ADDRESS_1>" in (shop.root / "cases/incidents.jsonl").read_text()

    bad = shop.cli("run", "--format", "json")
    assert (bad.code, bad.gate("correct")["failed_cases"]) == (1, [f"intake-{top['id']}"])
    shop.write("app.py", APP.replace("input.split()", "input.lower().split()"))
    assert shop.cli("run").code == 0


@pytest.mark.parametrize(
    ("requests", "code"),
    [
        (["hello there"], 0),
        (["hello there", "there there"], 1),
        ([], 2),
        (["hello there", "refund my tent from Monday"], 3),
    ],
)
def test_the_canary_gets_an_exit_code(shop, requests, code):
    serve(shop, *([request] for request in requests))
    result = shop.cli("run", "--stage", "live")
    assert result.code == code, result


def test_traffic_that_shows_no_answers_is_missing_evidence(shop):
    shop.write("app.py", APP.replace('"output.value", output', '"answered", True'))
    serve(shop, ["hello there"])
    assert shop.cli("run", "--stage", "live").code == 4
