"""deepeval's test runs: `test_run_*.json` and `.deepeval/.latest_*.json`."""

from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct

from shipworthy.formats.documents import Origin, lowest, observed
from shipworthy.formats.mapping import Rows
from shipworthy.formats.results.rows import Scores, case_id, columns, told_apart
from shipworthy.formats.text import read_text


class _Metric(Struct):
    name: str
    score: float | None = None
    success: bool | None = None
    error: Any = None
    flaky: bool | None = None


class _Tool(Struct, rename="camel"):
    name: str
    input_parameters: dict[str, Any] | None = None
    output: Any = None


class _Graded(Struct, rename="camel"):
    metrics_data: list[_Metric] | None = None


class _Trace(_Graded):
    status: Any = None
    base_spans: list[_Graded] | None = None
    agent_spans: list[_Graded] | None = None
    llm_spans: list[_Graded] | None = None
    retriever_spans: list[_Graded] | None = None
    tool_spans: list[_Graded] | None = None


class _Turn(Struct, rename="camel"):
    role: str
    content: Any = None
    tools_called: list[_Tool] | None = None
    retrieval_context: list[Any] | None = None


class _Test(_Graded):
    name: str | None = None
    success: bool | None = None
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    context: Any = None
    retrieval_context: list[Any] | None = None
    tools_called: list[_Tool] | None = None
    expected_tools: list[_Tool] | None = None
    token_cost: float | None = None
    input_token_count: int | None = None
    output_token_count: int | None = None
    completion_time: float | None = None
    tags: list[str] | None = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None
    trace: _Trace | None = None
    turns: list[_Turn] | None = None
    scenario: str | None = None
    expected_outcome: str | None = None


class _Run(Struct, rename="camel"):
    test_cases: list[_Test]
    conversational_test_cases: list[_Test] = []
    test_passed: int | None = None
    test_failed: int | None = None


def read(path: Path, label: str) -> Rows:
    origin = Origin(label, "a deepeval test run")
    body = origin.document(read_text(path, label))
    run = origin.shaped(body.get("testRunData", body) if isinstance(body, dict) else body, _Run)
    tests = run.test_cases + run.conversational_test_cases
    if not tests:
        raise origin.refusal("holds no test cases. Check what the run selected")
    if run.test_passed is None or run.test_failed is None:
        raise origin.refusal("is an unfinished run: it has no totals. Run it again")
    if len(tests) < (total := run.test_passed + run.test_failed):
        held = f"holds {len(tests)} of its run's {total} test cases"
        raise origin.refusal(f"{held}. Export the whole run")
    rows, identities = [], []
    for test in tests:
        metadata = test.metadata or test.additional_metadata
        case, reply = _conversation(test, test.turns) if test.turns else _exchange(test)
        case |= observed(context={"ground_truth": test.context} if test.context else None)
        if test.trace and test.trace.status == "ERRORED":
            reply["error"] = "The application raised an exception."
        scores = _scores(test)
        about = observed(name=test.name, tags=test.tags, success=test.success, graders=[*scores])
        rows.append(columns(metadata) | about | case | reply | {"scores": scores})
        # A test's name is its position or its pytest function, so it cannot be the id.
        identities.append((case_id(metadata, case), [case, sorted(scores)]))
    for number, (name, row) in enumerate(zip(told_apart(identities), rows, strict=True), 1):
        yield f"test case {number}", {"id": name} | row


def _exchange(test: _Test) -> tuple[dict[str, Any], dict[str, Any]]:
    case = observed(input=test.input, expected=test.expected_output)
    if test.expected_tools is not None:
        case["expected_tools"] = [
            observed(name=tool.name, arguments=tool.input_parameters)
            for tool in test.expected_tools
        ]
    usage = observed(input_tokens=test.input_token_count, output_tokens=test.output_token_count)
    return case, observed(
        output=test.actual_output,
        retrieved=test.retrieval_context,
        tool_calls=test.tools_called and [_call(tool, 0) for tool in test.tools_called],
        usage=[usage] if usage else None,
        cost_usd=test.token_cost,
        latency_ms=test.completion_time and test.completion_time * 1000,
    )


def _conversation(test: _Test, turns: list[_Turn]) -> tuple[dict[str, Any], dict[str, Any]]:
    retrieved: list[Any] = []
    asked, calls, output = [], [], None
    for turn in turns:
        if turn.role == "user":
            asked.append(turn.content)
        else:
            output = turn.content
        calls += [_call(tool, max(len(asked) - 1, 0)) for tool in turn.tools_called or ()]
        retrieved += turn.retrieval_context or ()
    # A simulated user words its turns anew in every run; the scenario stays.
    first, *rest = [test.scenario] if test.scenario or not asked else asked
    case = observed(input=first, turns=rest or None, expected=test.expected_outcome)
    reply = observed(output=output, retrieved=retrieved or None)
    reply["messages"] = [{"role": turn.role, "content": turn.content} for turn in turns]
    # deepeval's turns are only text, so they do not show that no tool was called.
    reply["tool_calls"] = calls if any(turn.tools_called is not None for turn in turns) else UNSET
    return case, reply


def _call(tool: _Tool, turn: int) -> dict[str, Any]:
    return observed(name=tool.name, arguments=tool.input_parameters, result=tool.output, turn=turn)


def _scores(test: _Test) -> Scores:
    """`NAME` is a metric's own verdict, as raw scores have changed direction between versions."""
    trace = test.trace or _Trace()
    spans = (
        trace.base_spans,
        trace.agent_spans,
        trace.llm_spans,
        trace.retriever_spans,
        trace.tool_spans,
    )
    graded = [test, trace, *(span for group in spans for span in group or ())]
    metrics = [metric for part in graded for metric in part.metrics_data or ()]
    scores = lowest((metric.name, _verdict(metric)) for metric in metrics)
    scores |= lowest((f"{m.name}.score", None if m.error else m.score) for m in metrics)
    deciding = [m for m in metrics if not m.flaky and (m.error or m.success is not None)]
    scores |= lowest(("pass", _verdict(metric)) for metric in deciding)
    if test.success is False and scores.get("pass", 1) == 1:
        scores["pass"] = 0.0  # it failed on something other than a metric
    return scores


def _verdict(metric: _Metric) -> float | None:
    if metric.error:
        return None
    return metric.score if metric.success is None else float(metric.success)
