"""A judge that answers from a script and remembers what it was asked."""

import asyncio
from typing import Any

from shipworthy.checks.base import Judge
from shipworthy.checks.measure import measure
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.policy import TrustRule
from shipworthy.core.reply import Reply
from shipworthy.formats.replies import tidy
from shipworthy.targets.base import Target
from shipworthy.targets.session import Session

PASS = '{"explanation": "Good.", "verdict": "pass"}'
FAIL = '{"explanation": "Bad.", "verdict": "fail"}'


class Scripted(Target, kw_only=True):
    """`answer` is an output, a `Reply`, an exception, or a function from the request to one."""

    answer: Any
    requests: list[Any] = []

    def identity(self):
        return "scripted"

    async def call(self, request):
        self.requests.append(request)
        answer = self.answer(request) if callable(self.answer) else self.answer
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, Reply) else Reply(answer)


def panel(target, identity="scripted"):
    return {"default": Judge(target, TrustRule(), identity)}


def on_subject(action, reply, case=None, cache=None, repeat=0):
    """Await `action(subject)` in a session of its own."""

    async def go():
        async with Session(timeout=10, cache=cache) as session:
            whole = tidy(reply if isinstance(reply, Reply) else Reply(reply), None)
            return await action(Subject(case or Case("a", "question"), whole, session, repeat))

    return asyncio.run(go())


def explained(check, reply, **subject):
    """A prepared check's mark, and its explanation."""

    async def action(subject):
        return await measure(check, subject), "\n".join(subject.explanations)

    return on_subject(action, reply, **subject)
