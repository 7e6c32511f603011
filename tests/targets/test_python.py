import pytest

from shipworthy.targets.python import PythonTarget
from tests.support.targets import ask, failed


def reply_of(project, code):
    project.write("app.py", f"import asyncio, sys\nfrom shipworthy import Reply\n{code}\n")
    return ask(PythonTarget(python="app:f"), "ab", root=project.root)


@pytest.mark.parametrize(
    ("code", "output", "streams"),
    [
        ("def f(q): pass", "", False),
        ("async def f(q): return {'q': q}", {"q": "ab"}, False),
        ("def f(q): return asyncio.sleep(0, q)", "ab", False),
        ("def f(q): yield from q", "ab", True),
        ("async def f(q): yield 'a'; yield None; yield 'b'", "ab", True),
        ("async def f(q): return iter(q)", "ab", True),
    ],
)
def test_each_way_of_answering(project, code, output, streams):
    reply = reply_of(project, code)
    assert (reply.output, reply.ttft_ms is not None) == (output, streams)


def test_a_stream_may_close_with_what_else_it_observed(project):
    reply = reply_of(project, "def f(q): yield q; yield Reply(tool_calls=[], latency_ms=7)")
    assert (reply.output, reply.tool_calls, reply.latency_ms) == ("ab", [], 7)


@pytest.mark.parametrize(
    "code",
    [
        "def f(q): sys.exit(0)",
        "def f(q): yield q; raise KeyError",
        "async def f(q): raise asyncio.CancelledError",
    ],
)
def test_any_way_of_not_returning_is_the_applications_failure(project, code):
    assert failed(reply_of(project, code)) == "app_error"


def test_a_stream_of_objects_needs_fields(project):
    project.write(
        "app.py", "def answer(q):\n    yield from ({'delta': w, 'seen': q} for w in 'no')"
    )
    project.write("cases.jsonl", [{"id": "a", "input": "yes", "expected": "no"}])
    for fields, code in (({}, 4), ({"output": "delta"}, 0)):
        target = {"python": "app:answer", "fields": fields}
        project.contract(target=target, cases="cases.jsonl", checks={"c": {"type": "equals"}})
        assert project.run().exit_code == code
