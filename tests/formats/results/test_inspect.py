import json
import struct
import zipfile
import zlib

import pytest

from shipworthy.formats.documents import Origin
from shipworthy.formats.replies import reply_from
from shipworthy.formats.results.inspect_archive import read_entry, zstd
from tests.support.records import RESULTS, refusal, refused_when_damaged, rows, saved, tokens

ARCHIVE = RESULTS / "inspect.eval"


@pytest.fixture
def log():
    """The archive as the one document that a `.json` log is."""
    with zipfile.ZipFile(ARCHIVE) as archive:
        names = ["header.json", *sorted(n for n in archive.namelist() if n.startswith("samples/"))]
        header, *samples = (read_entry(archive, name, Origin("", "")) for name in names)
    return header | {"samples": samples}


def test_samples_epochs_and_errors():
    found = rows(ARCHIVE)
    samples = {row["id"]: row for row in found}
    assert (len(found), len(samples)) == (10, 5)
    first = samples["1"]
    assert (first["input"], first["expected"]) == ("Where is order 7", "shipped")
    assert first["scores"] == {"includes": 1, "polite": 0.5, "fragile": 1}
    assert tokens(first) == (28, 10)  # two calls of 10 fresh and 4 cached tokens
    assert [(c.name, c.ok) for c in reply_from(samples["2"], None).tool_calls] == [
        ("lookup", False)
    ]
    assert samples["judge-down"]["scores"]["polite"] is None  # a bare NaN
    assert "fragile" not in samples["judge-crash"]["scores"]
    assert "error" not in samples["judge-crash"]
    assert samples["outage"].keys().isdisjoint({"output", "scores", "error", "messages"})


def test_json_gives_the_same_rows(tmp_path, log):
    assert rows(saved(tmp_path, log)) == rows(ARCHIVE)


def test_attachments_score_shapes_and_a_graders_tokens(tmp_path, log):
    sample = log["samples"][0]
    sample["attachments"]["abc"] = "The long answer"
    sample["output"]["completion"] = "attachment://abc"
    sample["events"].append(next(e for e in sample["events"] if e["event"] == "model"))
    sample["scores"] = {
        "parts": {"value": {"tone": "C", "facts": False}},
        "judge": {"value": "I", "reason": "grader_failed"},
    }
    row = rows(saved(tmp_path, log))[0]
    assert (row["output"], tokens(row)) == ("The long answer", (28, 10))
    assert row["scores"] == {"parts.tone": 1, "parts.facts": 0, "judge": None}


def test_tool_calls_that_the_messages_lack_come_from_the_events(tmp_path, log):
    del log["samples"][0]["messages"][1:3]
    assert [call["name"] for call in rows(saved(tmp_path, log))[0]["tool_calls"]] == ["lookup"]


def test_a_solver_that_raises_is_the_applications_failure(tmp_path, log):
    sample = log["samples"][-1]
    sample["events"] = [event for event in sample["events"] if event["event"] != "model"]
    assert rows(saved(tmp_path, log))[-1]["error"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"status": "cancelled"}, "cancelled"),
        ({"status": "started"}, "still running"),
        ({"status": "error"}, "ended in an error"),
        ({"invalidated": True}, "invalidated"),
        ({"samples": None}, "no samples"),
        ({"results": {"total_samples": 11}}, "10 of its run's 11"),
    ],
)
def test_part_of_a_run_is_refused(tmp_path, log, change, reason):
    assert reason in refusal(saved(tmp_path, log | change))


def test_an_entry_of_several_frames(tmp_path):
    text, path = b'{"a": "first frame", "b": "second frame"}', tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("x.json", zstd.compress(text[:20]) + zstd.compress(text[20:]))
    data = bytearray(path.read_bytes())
    listing = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, listing + 10, 93)
    struct.pack_into("<I", data, listing + 16, zlib.crc32(text))
    struct.pack_into("<I", data, listing + 24, len(text))
    path.write_bytes(data)
    with zipfile.ZipFile(path) as archive:
        assert read_entry(archive, "x.json", Origin("", "")) == json.loads(text)


def test_a_broken_or_unfinished_archive_is_refused(tmp_path):
    path, data = tmp_path / "log.eval", ARCHIVE.read_bytes()
    sample = data.index(b"samples/1_epoch_1.json") + 100
    for broken in (b"", data[:5000], data[:sample] + bytes(50) + data[sample + 50 :]):
        path.write_bytes(broken)
        assert "not a whole" in refusal(path)
    path.write_bytes(data.replace(b"header.json", b"header.part"))
    assert "unfinished" in refusal(path)


def test_damage(tmp_path, log):
    sample = log["samples"][0]
    keys = ("event", "type", "working_start", "model", "function", "arguments")
    events = [e for e in sample["events"] if e["event"] in ("model", "tool") or "type" in e]
    sample["events"] = [{key: event[key] for key in keys if key in event} for event in events]
    small = {"status": "success", "eval": {"task": "shop"}, "samples": [sample]}
    assert refused_when_damaged(tmp_path, small, "inspect")


def test_a_sample_that_was_scored_after_it_crashed_or_was_stopped(tmp_path, log):
    crashed, stopped = log["samples"][:2]
    crashed["error"] = {"message": "KeyError"}
    crashed["events"].insert(1, {"event": "error"})
    stopped["limit"] = {"type": "operator"}
    first, second = rows(saved(tmp_path, log))[:2]
    assert (first["error"], second["unavailable"]) == ("KeyError", True)
    assert "scores" not in first | second


@pytest.mark.parametrize(
    "choice",
    [
        {"message": {"content": "The prompt is too long."}, "stop_reason": "model_length"},
        {"message": {"content": "One moment.", "tool_calls": [{"function": "lookup"}]}},
    ],
)
def test_a_providers_error_or_work_cut_off_by_a_limit_is_no_answer(tmp_path, log, choice):
    log["samples"][0] |= {"output": {"choices": [choice]}, "limit": {"type": "message"}}
    reply = reply_from(rows(saved(tmp_path, log))[0], None)
    assert (reply.output, reply.scores["includes"]) == (None, 1)
    assert [call.name for call in reply.tool_calls] == ["lookup"]


def test_examples_in_the_input_are_not_the_applications_words(tmp_path, log):
    sample = log["samples"][0]
    examples = [{"role": role, "content": "x", "source": "input"} for role in ("user", "assistant")]
    own = list(sample["messages"])
    sample["input"] = [*examples, own[0]]
    sample["messages"] = [{"role": "system", "content": "Help."}, *examples, *own]
    assert len(rows(saved(tmp_path, log))[0]["messages"]) == len(own)
