import asyncio
from collections import Counter

import pytest

from shipworthy.core.errors import ApplicationError, Unavailable
from shipworthy.core.reply import Reply, Request, Usage
from shipworthy.core.spend import Limits, Price
from shipworthy.llm.prices import Prices
from shipworthy.targets.base import Target
from shipworthy.targets.model import ModelTarget
from shipworthy.targets.session import ATTEMPTS_WHEN_DOWN, FAILURES_BEFORE_GIVING_UP, Session
from tests.support.servers import NEVER, Answer, serve
from tests.support.targets import ask, ask_all, failed, hurried, missing, unpriced  # noqa: F401


def model(server):
    return ModelTarget(model="openai:acme", base_url=server.base_url)


class App(Target, kw_only=True):
    """Hangs on "hang", raises on "raise", and echoes the rest at a million tokens."""

    key = "app"

    async def call(self, request):
        if request.input == "hang":
            await asyncio.Event().wait()
        if request.input == "raise":
            raise ApplicationError("private")
        return Reply(request.input, usage=[Usage(10**6, 0, model="acme")])


def outcomes(results):
    return Counter(getattr(result, "reason", "answered") for result in results)


def test_waiting_is_counted_apart_from_latency():
    busy, session = Answer(status=429, headers={"Retry-After": "1"}), unpriced()
    with serve(lambda call: busy if call.number == 1 else Answer("ok", delay=0.02)) as server:
        reply = ask(model(server), session=session)
    assert 19 < reply.latency_ms < 1000
    assert (session.application.calls, session.application.retries) == (2, 1)
    assert session.application.waited_s > 0.5


def test_429_on_every_third_call():
    with serve(lambda call: "ok" if call.number % 3 else Answer(status=429)) as server:
        assert outcomes(ask_all(model(server), range(300), concurrency=16)) == {"answered": 300}


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0.001"}, {"Retry-After": "86400"}])
def test_429_for_ever_ends_after_a_bounded_number_of_calls(headers):
    session = unpriced()
    with serve(Answer(status=429, headers=headers)) as server:
        results = ask_all(model(server), range(5000), concurrency=16, session=session)
    assert outcomes(results) == {"rate_limited": 5000}
    assert server.count <= (16 + FAILURES_BEFORE_GIVING_UP) * ATTEMPTS_WHEN_DOWN
    assert list(session.advice.values()) == [5000]


def test_a_provider_that_never_answers():
    with serve(NEVER) as server:
        results = ask_all(model(server), range(5000), concurrency=16, session=unpriced(timeout=0.1))
    assert outcomes(results) == {"timeout": 5000}
    assert all(isinstance(result, Unavailable) for result in results)
    assert server.count <= 16 + FAILURES_BEFORE_GIVING_UP


def test_an_application_that_never_answers_fails_and_is_then_left_alone():
    results = ask_all(App(), ["hang"] * 5000, concurrency=16, session=unpriced(timeout=0.01))
    assert (failed(results[0]), missing(results[-1])) == ("timeout", "not_answering")
    assert outcomes(results)["timeout"] < 100


class Provider(App, kw_only=True):
    provider = True


def test_hanging_on_some_cases_is_no_outage():
    requests = (["hang"] + ["a"] * 5) * 60
    results = ask_all(Provider(), requests, concurrency=16, session=unpriced(timeout=0.05))
    assert outcomes(results) == {"timeout": 60, "answered": 300}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(status=401), "http_401"),
        (Answer(status=429, body={"error": {"code": "insufficient_quota"}}), "quota_exhausted"),
    ],
)
def test_a_permanent_error_stops_the_calls(answer, reason):
    with serve(answer) as server:
        assert outcomes(ask_all(model(server), range(1000), concurrency=4)) == {reason: 1000}
    assert server.count <= 4


@pytest.mark.parametrize(
    ("limits", "reason"), [(Limits(calls=3), "calls_cap"), (Limits(usd=2.5), "usd_cap")]
)
def test_caps(limits, reason):
    session = Session(limits=limits, prices=Prices({"acme": Price(input=1, output=1)}))
    assert outcomes(ask_all(App(), "abcde", session=session)) == {"answered": 3, reason: 2}


def test_the_time_cap_is_not_the_applications_fault():
    assert missing(ask(App(), "hang", session=unpriced(limits=Limits(time=0.05)))) == "time_cap"


def test_a_money_cap_cannot_be_kept_without_a_price():
    results = ask_all(App(), "ab", session=unpriced(limits=Limits(usd=1)))
    assert missing(results[1]) == "unknown_price"


def test_a_judges_calls_are_its_own():
    class Cache(dict):
        put = dict.__setitem__

    async def judge():
        async with unpriced(cache=Cache()) as session:
            target = App()
            for repeat in (0, 0, 1):
                assert await session.ask(target, Request("7"), int, repeat) == 7
            for _ in range(2):
                with pytest.raises(ValueError):
                    await session.ask(target, Request("unreadable"), int, 0)
            with pytest.raises(Unavailable) as caught:
                await session.consult(target, Request("raise"))
        assert caught.value.reason == "grader_app_error"
        return session

    session = asyncio.run(judge())
    assert (session.evaluation.calls, session.evaluation.cached) == (5, 1)
    assert session.application.calls == 0
