"""Which key goes to which host."""

import pytest

from shipworthy.targets.embeddings import EmbeddingsEndpoint
from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, refusing_url, serve
from tests.support.targets import ask, hurried  # noqa: F401

VARIABLES = (
    *("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"),
    *("GEMINI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY", "OLLAMA_API_KEY"),
    "AZURE_OPENAI_AD_TOKEN",
)
OTHER_KEYS = {
    "empty": {"api_key": ""},
    "blank": {"api_key": " \n"},
    "given": {"api_key": "own-key"},
    "header": {"headers": {"Ocp-Apim-Subscription-Key": "own-key"}},
    "empty header": {"headers": {"api-key": ""}},
    "bearer": {"headers": {"authorization": "Bearer own-key"}},
    "query": {"base_url": "http://HOST/v1?code=own-key"},
    "login": {"base_url": "http://me:own-key@HOST/v1"},
}


@pytest.fixture(autouse=True)
def usual_keys(hurried, monkeypatch):  # noqa: F811
    for name in VARIABLES:
        monkeypatch.setenv(name, "usual-key")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")


def seen(model, kind=ModelTarget, base_url="http://HOST/v1", **options):
    """The address and the headers of the requests that reach the host."""
    with serve(Answer(status=400)) as server:
        url = base_url.replace("http://HOST", server.url).replace("HOST", server.url[7:])
        ask(kind(model=model, base_url=url, **options))
    return str([(call.path, list(call.headers.values())) for call in server.calls])


@pytest.mark.parametrize(
    "provider",
    [
        "openai",
        "openai-chat",
        "openai-responses",
        "azure",
        "anthropic",
        "google",
        "ollama",
    ],
)
def test_the_usual_key_never_goes_where_another_was_written(provider):
    if provider != "openai":
        pytest.importorskip("pydantic_ai")
    for place, options in OTHER_KEYS.items():
        sent = seen(f"{provider}:acme", **options)
        assert "usual-key" not in sent, place
        assert sent != "[]" or place in ("query", "login"), place
        assert "own-key" in sent or place not in ("given", "header", "bearer"), place


def test_nor_does_bedrocks(monkeypatch):
    """botocore sends a key only over TLS, so this looks at the request that it would send."""
    sessions, sent = pytest.importorskip("botocore.httpsession"), []

    def send(_, request):
        sent.append(request.headers["Authorization"])
        raise InterruptedError

    monkeypatch.setattr(sessions.URLLib3Session, "send", send)
    with refusing_url() as url:
        for headers in ({}, {"X-Api-Key": "own-key"}):
            secure = url.replace("http:", "https:")
            ask(ModelTarget(model="bedrock:acme", base_url=secure, headers=headers))
    assert [b"usual-key" in header for header in sent] == [True, False]


@pytest.mark.parametrize("place", ["empty", "given", "query", "login"])
def test_nor_for_embeddings(place):
    sent = seen("openai:acme", EmbeddingsEndpoint, **OTHER_KEYS[place])
    assert "embeddings" in sent
    assert "usual-key" not in sent


def test_nor_when_the_host_comes_from_the_environment(monkeypatch):
    with serve("ok") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.base_url)
        ask(ModelTarget(model="openai:acme", headers={"api-key": "own-key"}))
    assert "Authorization" not in server.calls[0].headers


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_host_without_a_key_of_its_own_gets_the_usual_one(provider):
    assert "usual-key" in seen(f"{provider}:acme", headers={"X-Title": "Shop"})
