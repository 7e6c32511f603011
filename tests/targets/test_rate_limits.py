"""Whole runs against per-minute limits, on a clock that goes 300 times as fast."""

import time

import pytest

from shipworthy.targets import session
from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask_all, missing

MINUTE = 0.2
CASES = [{"id": f"c{n}", "input": "word " * (10 + 30 * (n % 3))} for n in range(18)]


@pytest.fixture(autouse=True)
def fast_clock(monkeypatch):
    for name in ("FIRST_PAUSE", "LONGEST_RETRY_AFTER"):
        monkeypatch.setattr(session, name, getattr(session, name) * MINUTE / 60)


class Bucket:
    def __init__(self, size):
        self.size, self.left, self.at = size, size, time.monotonic()

    def wait_for(self, amount):
        """Take the amount, or say in how many seconds it will be there."""
        now, rate = time.monotonic(), self.size / MINUTE
        self.left, self.at = min(self.size, self.left + (now - self.at) * rate), now
        if amount > self.left:
            return (amount - self.left) / rate
        self.left -= amount
        return 0


class Window:
    def __init__(self, size):
        self.size, self.left, self.ends = size, 0, 0

    def wait_for(self, amount):
        if (now := time.monotonic()) >= self.ends:
            self.left, self.ends = self.size, now + MINUTE
        if amount > self.left:
            return self.ends - now
        self.left -= amount
        return 0


def model(server):
    return ModelTarget(model="openai:acme", base_url=server.base_url)


@pytest.mark.parametrize("concurrency", [8, 32])
@pytest.mark.parametrize("says_when", [True, False], ids=["retry-after", "silent"])
@pytest.mark.parametrize("counted", ["requests", "tokens"])
@pytest.mark.parametrize("kind", [Bucket, Window])
def test_no_sample_is_lost(project, kind, counted, says_when, concurrency):
    limit = kind(5 if counted == "requests" else 200)

    def provider(call):
        if wait := limit.wait_for(1 if counted == "requests" else len(call.prompt.split())):
            return Answer(status=429, headers={"Retry-After": f"{wait:f}"} if says_when else {})
        return Answer("fine", delay=MINUTE / 60)

    project.write("cases.jsonl", CASES)
    with serve(provider) as server:
        project.contract(
            target={"model": "openai:acme", "base_url": server.base_url},
            cases=["cases.jsonl"],
            checks={"fine": {"type": "rule", "expr": "output == 'fine'"}},
            prices={"acme": {"input": 1, "output": 1}},
            concurrency=concurrency,
        )
        assert project.run().exit_code == 0
    assert server.count > len(CASES)


def test_a_retry_after_that_is_too_short_is_outwaited():
    limit, busy = Window(2), Answer(status=429, headers={"Retry-After": "0"})
    with serve(lambda call: busy if limit.wait_for(1) else "fine") as server:
        assert [reply.output for reply in ask_all(model(server), "abcde")] == ["fine"] * 5


def test_a_limit_that_counts_refused_requests_is_left_to_recover():
    times = []

    def provider(call):
        times.append(time.monotonic())
        return Answer(status=429) if sum(t > times[-1] - MINUTE for t in times) > 12 else "fine"

    with serve(provider) as server:
        assert {reply.output for reply in ask_all(model(server), range(30), concurrency=8)} == {
            "fine"
        }


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_case_that_is_always_refused_costs_no_other(concurrency):
    with serve(lambda call: Answer(status=429) if call.prompt == "0" else "fine") as server:
        first, *rest = ask_all(model(server), range(40), concurrency=concurrency)
    assert (missing(first), {reply.output for reply in rest}) == ("rate_limited", {"fine"})


@pytest.mark.parametrize("headers", [{}, {"Retry-After": str(MINUTE)}])
def test_429_for_ever_ends_within_minutes(headers):
    with serve(Answer(status=429, headers=headers)) as server:
        started = time.monotonic()
        results = ask_all(model(server), range(500), concurrency=16)
        assert time.monotonic() - started < 30 * MINUTE
    assert set(map(missing, results)) == {"rate_limited"}
    assert server.count < 100
