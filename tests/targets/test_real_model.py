import json

import pytest

from shipworthy.core.reply import Request
from shipworthy.core.spend import Price
from shipworthy.llm.prices import Prices
from shipworthy.targets.model import ModelTarget
from shipworthy.targets.session import Session
from tests.support.targets import ask, hurried, missing  # noqa: F401

pytestmark = pytest.mark.slow

QUESTION = "What is the capital of France?"


@pytest.fixture
def target(local_model):
    def make(provider="openai", **options):
        url = local_model if provider == "anthropic" else f"{local_model}/v1"
        params = {"temperature": 0, "max_tokens": 30}
        return ModelTarget(model=f"{provider}:asked", base_url=url, params=params, **options)

    return make


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("provider", ["openai", "anthropic", "openai-responses"])
def test_an_answer_with_its_tokens_and_price(target, provider, stream):
    session = Session(prices=Prices({"asked": Price(input=1, output=2)}))
    reply = ask(target(provider, stream=stream), QUESTION, session=session)
    assert "Paris" in reply.output
    assert reply.model == "smol"
    [usage] = reply.usage
    assert usage.input_tokens > 20  # with the cached ones, in every protocol
    assert reply.cost_usd == pytest.approx((usage.input_tokens + 2 * usage.output_tokens) / 1e6)
    assert (reply.ttft_ms is not None) == stream


def test_structured_output(target):
    schema = {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
        "additionalProperties": False,
    }
    assert json.loads(ask(target(), Request(QUESTION, schema=schema)).output) == {"city": "Paris"}


def test_earlier_turns(target):
    turns = [
        {"role": "user", "content": "My cat is called Biscuit."},
        {"role": "assistant", "content": "Noted."},
    ]
    reply = ask(target(), Request("What is my cat called?", {"prior_turns": turns}))
    assert "Biscuit" in reply.output


def test_a_prompt_past_the_context_is_missing_evidence(target):
    assert missing(ask(target(), "word " * 6000)) == "request_rejected"
