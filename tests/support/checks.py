"""Runs one check on one reply, without a contract."""

import asyncio
from pathlib import Path

import msgspec

from shipworthy.checks.base import Setting
from shipworthy.checks.measure import measure
from shipworthy.checks.registry import check_class
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.reply import Reply
from shipworthy.formats.folder import Folder
from shipworthy.formats.replies import tidy
from shipworthy.targets.session import Session


def prepared(options, root=".", tools=None, judges=None, cases=(), target=None):
    options = dict(options)
    kind = check_class(options.pop("type"))
    check = msgspec.convert(options, kind, dec_hook=lambda cls, value: cls.parse(value))
    folder = Folder(Path(root).resolve())
    check.prepare(Setting("subject", folder, tools or {}, judges or {}, cases, target))
    return check


def mark(options, reply, case=None, **setting):
    """The mark that a check gives a `Reply`, or a bare output."""
    check = prepared(options, **setting)
    case = case or Case("a", "question")
    check.require(case)

    async def go():
        async with Session(timeout=10) as session:
            whole = tidy(reply if isinstance(reply, Reply) else Reply(reply), None)
            return await measure(check, Subject(case, whole, session))

    return asyncio.run(go())
