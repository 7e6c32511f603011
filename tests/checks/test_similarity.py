import asyncio
import sys

import pytest

from shipworthy.checks.measure import measure
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, Mark
from shipworthy.core.spend import Price
from shipworthy.llm.prices import Prices
from shipworthy.targets.session import Session
from tests.support.checks import mark, prepared
from tests.support.embeddings import endpoint, vectors

CHECK = {"type": "similarity", "value": "refund"}


def scored(options, outputs):
    async def go():
        async with Session(prices=Prices({"tiny": Price(input=2, output=0)})) as session:
            subjects = [Subject(Case("a"), Reply(output), session) for output in outputs]
            marks = [await measure(prepared(CHECK | options), subject) for subject in subjects]
            return marks, session, subjects

    return asyncio.run(go())


def test_scores_the_cosine_and_counts_the_spend():
    with endpoint() as (options, requests):
        marks, session, _ = scored(options, ["money", "money parcel", "weather", " "])
        assert mark(CHECK | options | {"value": ["refund", "parcel"]}, "delivery") is PASSED
    assert [found.value for found in marks] == [1, 0.70711, 0, 0]
    body = {"model": "tiny", "input": ["money", "refund"]}
    assert requests[0] == ("/v1/embeddings", "Bearer key-123456", body)
    assert (session.evaluation.calls, session.evaluation.usd) == (3, pytest.approx(0.006))


def test_a_rate_limit_is_retried():
    limited = [(429, {})]
    with endpoint(lambda body: limited.pop() if limited else vectors(body)) as (options, requests):
        assert mark(CHECK | options, "money") is PASSED
    assert len(requests) == 2


def test_a_refused_key_is_tried_once_and_never_kept():
    with endpoint(lambda _: (401, {"error": {"message": "Bad key-123456"}})) as (options, requests):
        marks, _, subjects = scored(options, ["money", "money"])
    assert (marks, len(requests)) == ([Mark(None, "http_401")] * 2, 1)
    assert all("key-123456" not in str(subject.explanations) for subject in subjects)


@pytest.mark.parametrize(
    "answer",
    [
        "<html>",
        {"data": [{"embedding": [1]}]},
        {"data": [{"embedding": [1]}, {"embedding": [1, 2]}]},
        {"data": [{"embedding": [1]}, {"embedding": [0]}]},
        {"data": [{"embedding": [1]}, {"embedding": [None]}]},
    ],
)
def test_an_unusable_answer_is_unscored(answer):
    with endpoint(lambda _: (200, answer)) as (options, _):
        assert mark(CHECK | options, "money") == Mark(None, "bad_response")


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    marks, session, _ = scored({"model": "acme/tiny"}, ["a", "b"])
    assert marks == [Mark(None, "missing_extra")] * 2
    assert "pip install onnxruntime" in next(iter(session.advice))


@pytest.mark.parametrize("model", ["text-embedding-3-small", "cohere:embed", "./gone", "."])
def test_a_model_that_is_nowhere_is_refused(tmp_path, model):
    with pytest.raises(FieldError, match="model: "):
        prepared(CHECK | {"model": model}, tmp_path)


@pytest.mark.slow
def test_a_real_model_tells_a_paraphrase_from_another_subject(tmp_path):
    from huggingface_hub import snapshot_download

    name = "Xenova/all-MiniLM-L6-v2"
    options = {"model": name, "value": "You can get your money back within 30 days."}
    filler = "Thank you for writing to us. " * 60
    outputs = ["Refunds are possible for one month.", "The cat sleeps on the sofa."]
    marks, _, _ = scored(options, [*outputs, *(filler + output * 40 for output in outputs)])
    near, far, long_near, long_far = (found.value for found in marks)
    assert near > 0.5 and far < 0.2
    assert long_near > long_far + 0.1
    folder = snapshot_download(name, allow_patterns=["onnx/model.onnx", "tokenizer.json"])
    assert mark(CHECK | options | {"model": folder}, outputs[0], root=tmp_path).value == near
