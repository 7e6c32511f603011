import sys
from urllib.parse import parse_qs, unquote

import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Request
from shipworthy.formats.folder import Folder
from shipworthy.formats.replies import MAX_REPLY
from shipworthy.targets.endpoint import REFUSALS_BEFORE_GIVING_UP
from shipworthy.targets.http import HttpTarget
from tests.support.servers import Answer, free_port, refusing_url, serve
from tests.support.targets import ask, ask_all, failed, has_ended, hurried, missing, unpriced  # noqa: F401

OK = Answer(body="ok")


def answered(answer, **options):
    with serve(answer) as server:
        result = ask(HttpTarget(http=server.url, **options))
    assert server.count == 1
    return result


def sent(request, path="", **options):
    with serve(OK) as server:
        assert ask(HttpTarget(http=server.url + path, **options), request).output == "ok"
    return server.calls[0]


def test_the_default_request():
    call = sent(Request("{{ x }}", {"a": 1}))
    assert (call.method, call.json) == ("POST", {"input": "{{ x }}", "context": {"a": 1}})
    assert call.headers["Content-Type"] == "application/json"


@pytest.mark.parametrize("text", ['a/../b?c=d&e#f "é" 100%+\r\nX-Admin: 1', ".."])
def test_a_cases_text_stays_text(text):
    call = sent(text, "/ask/{{ input }}?q={{ input }}&v=1", headers={"X-Q": "{{ input }}"})
    path, query = call.path.split("?")
    assert [unquote(part) for part in path.split("/")] == ["", "ask", text]
    assert ".." not in path.split("/")
    assert parse_qs(query) == {"q": [text], "v": ["1"]}
    assert "X-Admin" not in call.headers
    assert call.headers["X-Q"] == text.replace("\r\n", "%0D%0A")


def test_bodies():
    body, form = {"q": "{{ input }}"}, {"content-type": "application/x-www-form-urlencoded"}
    assert sent('"&', body=body).json == {"q": '"&'}
    assert sent('"&', body=body, headers=form).body == b"q=%22%26"
    assert sent("é", body="Q: {{ input }}").body == "Q: é".encode()
    assert sent("é", method="GET").body == b""


@pytest.mark.parametrize(
    ("body", "fields", "output"),
    [
        ("42", {}, "42"),
        ({"answer": "a"}, {}, {"answer": "a"}),
        ([1], {}, [1]),
        ({"output": "a"}, {}, "a"),
        ({"data": {"text": "a"}}, {"output": "data.text"}, "a"),
        ('{"text": "a"}', {"output": "text"}, "a"),
        ([{"text": "a"}], {"output": "[0].text"}, "a"),
        ({"log": [{"role": "assistant", "content": "a"}]}, {"messages": "log"}, "a"),
    ],
)
def test_the_output(body, fields, output):
    assert answered(Answer(body=body), fields=fields).output == output


def test_the_declared_character_set():
    latin = Answer(body="é".encode("latin-1"), headers={"Content-Type": "text/plain; charset=l1"})
    assert answered(latin).output == "é"


def test_further_fields():
    body = {"text": "a", "in": 7, "seconds": 2, "tool_calls": ["look"], "grade": 1}
    fields = {
        "output": "text",
        "usage.input_tokens": "in",
        "scores.grade": "grade",
        "latency_ms": "{{ seconds * 1000 }}",
    }
    reply = answered(Answer(body=body), fields=fields)
    assert (reply.usage[0].input_tokens, reply.scores, reply.latency_ms) == (7, {"grade": 1}, 2000)
    assert [call.name for call in reply.tool_calls] == ["look"]


@pytest.mark.parametrize(
    ("chunks", "options"),
    [
        (["data: Two\n\n: comment\n\n", "data:  \ndata: 2é\n\n", "data: [DONE]\n\n"], {}),
        ([bytes([byte]) for byte in "data: Two \r\ndata: 2é\r\n\r\n".encode()], {}),
        (['data: "Two \\n"\n\ndata: 2\n\n', 'event: ping\ndata: x\n\ndata: "é"\n\n'], {}),
        ([{"output": "Two \n"}, {"output": "2é"}, 'event: done\ndata: {"output":"all"}\n\n'], {}),
        ([{"n": 1}, {"d": {"t": "Two \n"}}, {"d": {"t": "2é"}}], {"fields": {"output": "d.t"}}),
        (["data: wait\n\n", "event: t\ndata: Two \ndata: 2é\n\n"], {"events": "t"}),
        (["data: Two \ndata: 2é\n\n", "data: END\n\n"], {"done": "END"}),
    ],
)
def test_streams(chunks, options):
    assert answered(Answer(chunks=chunks), **options).output == "Two \n2é"


def test_a_streams_other_fields_and_first_text():
    chunks = [{"t": "", "tool": "a"}, 0.05, {"t": "x", "tool": "b", "n": 1}, 0.05, {"n": 2}]
    fields = {"output": "t", "tool_calls": "tool", "usage.output_tokens": "{{ n + 1 }}"}
    reply = answered(Answer(chunks=chunks), fields=fields)
    assert [call.name for call in reply.tool_calls] == ["a", "b"]
    assert reply.usage[0].output_tokens == 3
    assert 45 < reply.ttft_ms < reply.latency_ms


@pytest.mark.parametrize(
    ("answer", "options", "reason"),
    [
        (Answer(status=500), {}, "http_5xx"),
        (Answer(status=422), {}, "http_4xx"),
        (Answer(cut=True), {}, "disconnected"),
        (Answer(cut=True), {"method": "PUT"}, "disconnected"),
        (Answer(cut=True), {"method": "GET"}, "disconnected"),
        (Answer(body="{", headers={"Content-Type": "application/json"}), {}, "bad_json"),
        (Answer(body={"other": 1}), {"fields": {"output": "text"}}, "no_output"),
        (Answer(chunks=[]), {}, "no_output"),
        (Answer(chunks=["data: a\n\n", "event: error\ndata: boom\n\n"]), {}, "error_event"),
        (Answer(chunks=["data: a\n\n", {"error": "boom"}]), {}, "error_event"),
        (Answer(chunks=["data: a\n\n"], cut=True), {}, "cut_stream"),
        (Answer(chunks=["data: a\n\ndata: b"]), {}, "cut_stream"),
        (Answer(chunks=["data: a\n\n"]), {"done": "[DONE]"}, "cut_stream"),
    ],
)
def test_the_application_fails_and_is_not_asked_again(answer, options, reason):
    assert failed(answered(answer, **options)) == reason


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(status=401), "http_401"),
        (Answer(status=404), "http_404"),
        (Answer(status=307, headers={"Location": "/elsewhere"}), "http_307"),
        (Answer(chunks=[{"token": "a"}]), "unread_stream"),
        (Answer(body={"output": "a", "cost_usd": "free"}), "bad_reply"),
    ],
)
def test_evidence_is_missing(answer, reason):
    assert missing(answered(answer)) == reason


def test_an_oversized_response():
    assert missing(answered(Answer(body=bytes(MAX_REPLY + 1)))) == "reply_too_large"


def test_no_server():
    with refusing_url() as url:
        assert missing(ask(HttpTarget(http=url))) == "cannot_connect"


def test_429_is_retried():
    with serve(lambda call: OK if call.number == 3 else Answer(status=429)) as server:
        assert ask(HttpTarget(http=server.url)).output == "ok"


def test_refusing_every_case_stops_the_run_and_refusing_some_does_not():
    with serve(Answer(status=401)) as server:
        ask_all(HttpTarget(http=server.url), range(500))
    assert server.count == REFUSALS_BEFORE_GIVING_UP
    with serve(lambda call: Answer(status=403) if call.number % 2 else OK) as server:
        assert ask_all(HttpTarget(http=server.url), range(40))[-1].output == "ok"


def test_no_cookie_passes_between_samples():
    with serve(Answer(body="ok", headers={"Set-Cookie": "chat=1"})) as server:
        ask_all(HttpTarget(http=server.url.replace("127.0.0.1", "localhost")), "ab")
    assert "Cookie" not in server.calls[1].headers


def test_identity_holds_no_secret():
    def target(token):
        url = f"http://a/b?key={token}&q={{{{ input }}}}"
        return HttpTarget(http=url, headers={"X-Token": token})

    assert target("first-token").identity() == target("other-token").identity()
    assert target("first-token").secrets() == ["first-token"]


APP = """
import os, sys, time
from http.server import *

class App(BaseHTTPRequestHandler):
    def do_GET(self):
        App.is_ready = self.path == "/ready" and hasattr(App, "is_ready")
        self.send_response(200 if App.is_ready else 503)
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200 if getattr(App, "is_ready", True) else 500)
        self.end_headers()
        self.wfile.write(b"%d" % os.getpid())

if os.fork():
    time.sleep(60)
HTTPServer(("127.0.0.1", int(sys.argv[1])), App).serve_forever()
"""


@pytest.mark.parametrize("ready", [None, "/ready"])
def test_a_started_server_is_awaited_and_its_whole_group_stopped(ready, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    url = f"http://127.0.0.1:{(port := free_port())}"
    start = [sys.executable, "app.py", str(port)]
    reply = ask(HttpTarget(http=url, start=start, ready=ready and url + ready), root=tmp_path)
    assert has_ended(int(reply.output))


@pytest.mark.parametrize(
    ("start", "reason"),
    [(["false"], "server_exited"), (["sleep", "60"], "not_ready"), (["./absent"], "cannot_start")],
)
def test_a_server_that_does_not_come_up(start, reason, monkeypatch):
    monkeypatch.setattr("shipworthy.targets.endpoint.SHORTEST_WAIT_FOR_START", 0)
    session = unpriced(timeout=0.2 if reason == "not_ready" else 10)
    with refusing_url() as url:
        assert missing(ask(HttpTarget(http=url, start=start), session=session)) == reason


SERVICE = """
from fastapi import FastAPI

app = FastAPI()

@app.post("/")
def answer(body: dict):
    return {"output": str(1 // body["input"])}
"""


def test_one_crash_in_a_real_service_spares_the_next_sample(tmp_path):
    pytest.importorskip("uvicorn")
    (tmp_path / "service.py").write_text(SERVICE)
    start = [sys.executable, "-m", "uvicorn", "service:app", "--port", str(port := free_port())]
    target = HttpTarget(http=f"http://127.0.0.1:{port}/", start=start)
    results = ask_all(target, [0, 1] * 15, root=tmp_path)
    assert {failed(result) for result in results[::2]} == {"http_5xx"}
    assert [getattr(result, "output", result) for result in results[1::2]] == ["1"] * 15


def test_a_leftover_server_is_not_mistaken_for_the_candidate():
    with serve(OK) as server:
        assert missing(ask(HttpTarget(http=server.url, start=["sleep", "60"]))) == "port_in_use"


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"http": "localhost/ask"}, "http"),
        ({"http": "http://{{input}}/ask"}, "http"),
        ({"http": "http://a/{{ input"}, "http"),
        ({"fields": {"ouput": "a"}}, "fields"),
        ({"body": '{"q": "{{ input }}"}'}, "body"),
    ],
)
def test_bad_options(options, field, tmp_path):
    with pytest.raises(FieldError) as caught:
        HttpTarget(**{"http": "http://a", **options}).prepare(Folder(tmp_path))
    assert caught.value.field == field


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
def test_a_web_page_is_no_answer_unless_one_is_asked_for(kind):
    page = "\n<!DOCTYPE html><html><title>Sign in</title></html>"
    with serve(Answer(body=page, headers={"Content-Type": kind})) as server:
        assert missing(ask(HttpTarget(http=server.url))) == "web_page"
        assert ask(HttpTarget(http=server.url, headers={"Accept": "text/html"})).output == page


def test_many_comments_are_read_at_once():
    with serve(Answer(body="<!-- a -->\n" * 20_000 + "hi")) as server:
        assert ask(HttpTarget(http=server.url)).output.endswith("hi")


@pytest.mark.parametrize(
    "last",
    [
        {"event": "error"},
        {"status": "error"},
        {"type": "RUN_ERROR"},
        "event: response.failed\ndata: {}\n\n",
    ],
)
def test_a_stream_that_fails_part_way_is_no_answer(last):
    with serve(Answer(chunks=[{"answer": "Paris"}, last])) as server:
        assert (
            failed(ask(HttpTarget(http=server.url, fields={"output": "answer"}))) == "error_event"
        )


def test_reasoning_and_sources_in_a_stream_are_not_the_answer():
    typed = [
        {"type": "reasoning-delta", "delta": "Paris?"},
        {"type": "text-delta", "delta": "Lyon"},
    ]
    named = ["event: sources\ndata: Paris\n\n", "data: Lyon\n\n"]
    for chunks, fields in ((typed, {"output": "delta"}), (named, {})):
        with serve(Answer(chunks=chunks)) as server:
            assert ask(HttpTarget(http=server.url, fields=fields)).output == "Lyon"
