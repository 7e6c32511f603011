import pytest

from shipworthy.core.errors import InputError
from shipworthy.workflows.intake.collect import collect, queue
from shipworthy.workflows.intake.folder import Inbox

pytest.importorskip("presidio_analyzer")

TENT = "how long do I have to send back a tent that I bought in your shop last winter"


def take(project, rows, name="rows.jsonl", **fields):
    project.contract(target={"python": "app:answer", "tool_error": "^Error"})
    return collect(project.path, [project.write(name, rows)], fields, {})


@pytest.mark.parametrize(
    ("columns", "signals"),
    [
        ({"Feedback": "Thumbs down"}, ["thumbs_down"]),
        ({"scores": {"user_feedback": 0}}, ["thumbs_down"]),
        ({"feedback": "0.00", "escalated": "0.00"}, ["thumbs_down"]),
        ({"feedback": -1}, ["thumbs_down"]),
        ({"attributes": {"app.escalated": True}}, ["escalation"]),
        ({"tool_calls": ["transfer_to_human_agents"]}, ["escalation"]),
        ({"Ticket ID": "T-1", "overridden": "yes"}, ["human_override", "ticket"]),
        ({"turns": ["No, that's wrong"]}, ["correction"]),
        ({"abandoned": 1, "metadata": {"fallback": "TRUE"}}, ["fallback", "abandonment"]),
        ({"tool_calls": [{"name": "find", "result": "Error: no"}]}, ["tool_error"]),
        ({"error": "boom"}, ["error"]),
        ({"feedback": 1, "escalated": "FALSE", "ticket": "-", "fallback": None}, []),
        ({"feedback": "", "input": "I asked for a refund"}, []),
    ],
)
def test_signals(project, columns, signals):
    take(project, [{"input": "hello", **columns}])
    assert [item.signals for item in Inbox(project.path)] == [signals]


def test_ranked_grouped_and_idempotent(project):
    rows = [
        {"id": 1, "input": "fine"},
        {"id": 2, "input": TENT, "fallback": True},
        {"id": 3, "input": TENT + " please", "escalated": True},
        {"id": 4, "input": "bad", "feedback": "down"},
        {"id": 5, "output": "no question"},
    ]
    first = take(project, rows)
    assert (first.added, first.without_input) == (4, 1)
    ranks = [(group.weight, len(group.similar)) for group in queue(project.path).groups]
    assert ranks == [(6, 1), (4, 0), (0, 0)]
    rows[0]["ticket"] = "T-9"
    again = take(project, rows, "renamed.jsonl")
    assert (again.added, again.updated, again.known) == (0, 1, 3)


def test_nothing_raw_is_stored_listed_or_tracked(project):
    table = "id,Question,output,note\nana@example.com,I am ana@example.com,Hi,bo@example.com\n"
    take(project, table, "rows.csv", input="Question")
    project.commit()
    assert "inbox" not in project.git("ls-files")
    (stored,) = (project.root / ".shipworthy/inbox").iterdir()
    assert "example.com" not in stored.read_text()
    listing = project.cli("intake", "list")
    assert stored.stem in listing.out and "I am" not in listing.out
    assert "I am <EMAIL_ADDRESS_1>" in project.cli("intake", "list", stored.stem).out


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"Question": "hi"}], "--field input=Question"),
        ([{"input": "hi"}, {"input": "hi", "latency_ms": "slow"}], "rows.jsonl:2: latency_ms"),
    ],
)
def test_a_bad_file_stores_nothing(project, rows, message):
    with pytest.raises(InputError, match=message):
        take(project, rows)
    assert not list(Inbox(project.path))


def test_real_traces(project, data):
    project.contract(name="traces")
    files = sorted((data / "traces/any-agent").glob("*.json"))
    assert collect(project.path, files, {}, {}).added == 3
    assert [len(group.similar) for group in queue(project.path).groups] == [2]
