"""Calls a target through a session, as a run does."""

import asyncio
import os
import subprocess
import time
from pathlib import Path

import pytest

from shipworthy.core.errors import ApplicationError, Unavailable
from shipworthy.core.reply import Request
from shipworthy.formats.folder import Folder
from shipworthy.llm.prices import Prices
from shipworthy.targets.session import Session


def ask_all(target, requests, *, session=None, concurrency=1, root=Path()):
    """Each request's reply or error. Anything but a `Request` is an input."""
    target.prepare(Folder(root))
    waiting = enumerate(r if isinstance(r, Request) else Request(r) for r in requests)
    results = {}

    async def work(opened):
        for number, request in waiting:
            try:
                results[number] = await opened.serve(target, request)
            except (ApplicationError, Unavailable) as error:
                results[number] = error

    async def run():
        async with session or unpriced() as opened:
            await asyncio.gather(*(work(opened) for _ in range(concurrency)))

    asyncio.run(run())
    return [results[number] for number in sorted(results)]


def ask(target, request="Hi", **options):
    return ask_all(target, [request], **options)[0]


def unpriced(**options):
    return Session(prices=Prices({}), **options)


def missing(result):
    """The reason why evidence is missing."""
    assert isinstance(result, Unavailable), result
    return result.reason


def failed(result):
    """The reason why the application failed."""
    assert isinstance(result, ApplicationError), result
    return result.reason


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    """Import this into a test module: no back-off, and no provider or proxy from outside."""
    monkeypatch.setattr("shipworthy.targets.session.FIRST_PAUSE", 1e-5)
    for name in list(os.environ):
        makers = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AWS_")
        if name.startswith(makers) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def has_ended(pid):
    """Whether a process is gone, or will be in a moment. A zombie counts as gone."""
    for _ in range(100):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
        if not state.strip() or state.strip().startswith(b"Z"):
            return True
        time.sleep(0.05)
    return False
