"""The exceptions of real client libraries, raised by calls to a loopback server."""

import asyncio

import pytest

from shipworthy.targets.blame import blame
from tests.support.servers import Answer, refusing_url, serve
from tests.support.targets import failed, hurried, missing  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")
SAID = [{"role": "user", "content": "Hi"}]


def openai(url, stream=False):
    client = pytest.importorskip("openai").OpenAI(base_url=url, api_key="k", max_retries=0)
    list(client.chat.completions.create(model="m", messages=SAID, stream=stream))


def anthropic(url, stream=False):
    client = pytest.importorskip("anthropic").Anthropic(base_url=url, api_key="k", max_retries=0)
    list(client.messages.create(model="m", messages=SAID, max_tokens=1, stream=stream))


def google(url):
    options = {"base_url": url, "retry_options": {"attempts": 1}}
    with pytest.importorskip("google.genai").Client(api_key="k", http_options=options) as client:
        client.models.generate_content(model="m", contents="Hi")


def bedrock(url):
    config = pytest.importorskip("botocore.config").Config(retries={"total_max_attempts": 1})
    session = pytest.importorskip("boto3").Session("id", "secret", region_name="us-east-1")
    session.client("bedrock-runtime", endpoint_url=url, config=config).converse(modelId="m")


def pydantic_ai(url):
    agents = pytest.importorskip("pydantic_ai")
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="k"))
    asyncio.run(agents.Agent(model, model_settings={"max_retries": 0}).run("Hi"))


def langchain(url):
    chat = pytest.importorskip("langchain_openai").ChatOpenAI
    chat(model="m", base_url=url, api_key="k", max_retries=0).invoke("Hi")


def httpx(url, path="/v1/chat/completions"):
    pytest.importorskip("httpx").post(url + path).raise_for_status()


def requests(url):
    pytest.importorskip("requests").post(f"{url}/v1/messages").raise_for_status()


CLIENTS = [openai, anthropic, google, bedrock, pydantic_ai, langchain, httpx, requests]


def raised(client, answer, **options):
    with serve(answer) as server, pytest.raises(Exception) as caught:
        client(server.url, **options)
    assert server.count == 1
    return caught.value


def caused(error, cause):
    error.__cause__ = cause
    return error


class Throttled(Exception):
    status_code = 429


@pytest.mark.parametrize("client", CLIENTS)
def test_an_outage_is_missing_and_a_bad_request_fails(client):
    for status in (429, 500, 503, 529):
        result = blame(raised(client, Answer("private", status)))
        assert (missing(result), result.retry) == ("provider_error", False)
        assert "private" not in result.advice
    for status in (400, 404):
        assert failed(blame(raised(client, Answer(status=status)))) == "app_error"
    with refusing_url() as url, pytest.raises(Exception) as caught:
        client(url)
    assert missing(blame(caught.value)) == "provider_error"


@pytest.mark.parametrize("client", [openai, anthropic])
def test_an_error_within_a_stream(client):
    def within(kind):
        event = f'event: error\ndata: {{"type": "error", "error": {{"type": "{kind}"}}}}\n\n'
        return blame(raised(client, Answer(chunks=[event]), stream=True))

    assert missing(within("overloaded_error")) == "provider_error"
    assert failed(within("invalid_request_error")) == "app_error"


def test_a_wrapped_outage():
    wrapped = caused(RuntimeError("the agent stopped"), Throttled())
    for error in (wrapped, ExceptionGroup("", [wrapped, ExceptionGroup("", [Throttled()])])):
        assert missing(blame(error)) == "provider_error"


def test_the_applications_own_faults():
    class OwnError(Exception):
        status_code = 500

    class Odd(Exception):
        response = property(lambda self: 1 / 0)

    in_handler, looped = KeyError("fallback"), ValueError()
    in_handler.__context__ = Throttled()
    http_exception = pytest.importorskip("fastapi").HTTPException
    for error in (
        ConnectionError(),
        TimeoutError(),
        ValueError("429 rate limit"),
        OwnError(),
        Odd(),
        http_exception(500),
        http_exception(503),
        raised(httpx, Answer(status=500), path="/ask"),
        in_handler,
        caused(looped, looped),
        ExceptionGroup("", [Throttled(), KeyError()]),
    ):
        assert failed(blame(error)) == "app_error", repr(error)


def test_an_outage_does_not_stick_and_the_application_acts_once(project):
    project.write("cases.jsonl", [{"id": "a", "input": "Hi", "expected": "ok"}])
    project.write(
        "throttled_app.py",
        """
        from pathlib import Path

        class RateLimitError(Exception): ...

        def answer(question):
            if not (acted := Path(__file__).with_name("acted")).exists():
                acted.touch()
                raise RateLimitError
            return "ok"
        """,
    )
    target, checks = {"python": "throttled_app:answer"}, {"right": {"type": "contains"}}
    project.contract(target=target, cases=["cases.jsonl"], checks=checks)
    assert [project.cli("run", env={"CI": "1"}).code for _ in range(2)] == [4, 0]
