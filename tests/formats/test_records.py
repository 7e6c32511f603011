import subprocess
import sys

import pytest

from shipworthy.formats.records import read_records
from shipworthy.formats.traces.reader import read_spans
from tests.support.records import RESULTS, TRACES, refusal, rows, saved, tokens

# Spans, then input and output tokens, model calls and tool calls. Tokens equal the plain sum over
# all spans except in two files, where Google ADK reports each call on nested spans.
TRACE_FILES = {
    "agent-prism/rag_earnings_agent.json": (18, (629, 19), 1, 0),
    "agent-prism/smol_deep_research_agent.json": (8, (17952, 7122), 6, 2),
    # In these two the inner spans repeat the counts under the older names, so they count once.
    "agentevals/helm.json": (96, (3776, 130), 2, 1),
    "agentevals/k8s.json": (73, (2203, 139), 1, 0),
    # Three times: on call_llm, generate_content and openai.chat.
    "agentevals/tempo_export_with_batches.json": (86, (13944 / 3, 387 / 3), 2, 1),
    "any-agent/GOOGLE_trace.json": (7, (2251, 86), 3, 3),
    "any-agent/LANGCHAIN_trace.json": (7, (1262, 125), 4, 2),
    "any-agent/OPENAI_trace.json": (6, (1020, 76), 3, 2),
    # Twice: on call_llm and generate_content.
    "strands/adk_live_spans.json": (7, (758 / 2, 168 / 2), 2, 1),
    # A second trace only creates the agent, and gives no row.
    "strands/autogen_live_spans.json": (3, None, None, 1),
    "strands/openai_agents_genai_live_spans.json": (17, (1870, 253), 8, 5),
    "strands/openai_agents_openinference_live_spans.json": (19, (1228, 194), 5, 4),
    "strands/pydantic_ai_live_spans.json": (4, (1251, 78), 2, 1),
}
# Rows, a column or score and its sum; or else the reason for the refusal.
RESULT_FILES = {
    "node-package.json": (16, "success", 8),
    "replicate-llama4-scout.json": (10, "success", 10),
    "simple-cli.json": (8, "success", 8),
    "simple-test.json": (4, "success", 4),
    "2025-02-11T15-17-00-05-00_popularity_dPiJifoWeEQBrfWsAopzWr.eval": (10, "epoch", 10),
    "2025-05-12T20-28-13-04-00_no-samples.json": "cancelled",
    "2025-05-12T20-28-13-04-00_popularity.json": "cancelled",
    "log_formats.eval": (1, "match", 0),
    "log_formats.json": (1, "match", 0),
    "log_message_deduplication.eval": (1, "closeness_log", 0),
    "log_streaming.eval": (4, "match", 3),
    "log_tool_call_error.json": "holds 1 of its run's 4 samples",
    "mmlu-summary-choices.eval": (1, "choice", 0),
    "inspect_data_arc_sonnet.json": (5, "choice", 5),
    "inspect_data_with_llm_scoring.json": "holds no samples",
    "lm_eval_results_2026-01-21T03-44-18.458309.json": "lm-eval summary",
    "lm_eval_samples_math_perturbed_full_2026-01-21T03-44-18.458309.jsonl": (10, "doc_id", 45),
    "latest_test_run.json": (1, "pass", 1),
    "test_run_sample.json": (1, "pass", 0),
}


def test_every_real_trace_file(data):
    found = {}
    for path in (data / "traces").rglob("*.json"):
        [row] = rows(path)
        found[path.relative_to(data / "traces").as_posix()] = (
            sum(map(len, read_spans(path, "").values())),
            tokens(row) if "usage" in row else None,
            row.get("model_calls"),
            len(row["tool_calls"]),
        )
    assert found == TRACE_FILES


def test_every_real_result_file(data):
    paths = [
        p for p in (data / "eval-tool-outputs").rglob("*") if p.suffix[:5] in (".json", ".eval")
    ]
    assert {path.name for path in paths} == set(RESULT_FILES)
    for path in paths:
        if isinstance(expected := RESULT_FILES[path.name], str):
            assert expected in refusal(path)
        else:
            count, name, total = expected
            values = [(r | r.get("scores", {}))[name] for _, r in read_records(path, path.name)]
            assert (len(values), sum(values)) == (count, total), path.name


def test_a_plain_table_is_the_table_readers_own_iterator_and_loads_no_other_reader(tmp_path):
    path = saved(tmp_path, {"id": 1, "trace_id": "a", "results": []}, name="cases.jsonl")
    code = (
        "import sys, pathlib; from shipworthy.formats.records import read_records;"
        "found = read_records(pathlib.Path(sys.argv[1]), '');"
        "print(found.gi_frame.f_globals['__name__'],"
        " [m for m in sys.modules if 'formats.traces' in m or 'formats.results' in m])"
    )
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert done.stdout.strip() == "shipworthy.formats.tables []"


@pytest.mark.parametrize("key", ["data", "results", "testCases", "spans", "batches"])
def test_a_table_under_a_key_that_a_tool_also_uses_stays_a_table(tmp_path, key):
    assert rows(saved(tmp_path, {key: [{"input": "hi"}]})) == [{"input": "hi"}]


@pytest.mark.parametrize(
    "path", [*sorted(RESULTS.glob("*.json*")), TRACES / "console.txt"], ids=lambda path: path.name
)
def test_a_file_saved_on_windows_reads_the_same_and_a_cut_one_is_refused(tmp_path, path):
    copy, content = tmp_path / path.name, path.read_bytes()
    copy.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert rows(copy) == rows(path)
    copy.write_bytes(content[:-20])
    assert "not valid JSON" in refusal(copy)


@pytest.mark.parametrize("format", ["traces", "promptfoo", "inspect", "deepeval", "csv"])
@pytest.mark.parametrize("text", ["", "7", "[]", '{"input": "secret"}', "[" * 100_000], ids=len)
def test_the_wrong_format_is_refused_without_quoting_the_file(tmp_path, format, text):
    (path := tmp_path / "file.json").write_text(text)
    assert "secret" not in refusal(path, format)


def test_zipkin_is_refused_by_name(tmp_path):
    assert "Zipkin" in refusal(saved(tmp_path, [{"traceId": "a", "localEndpoint": {}}]))
