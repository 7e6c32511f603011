"""`setup`, `observe` and `teardown`, around every sample."""

import asyncio
import copy
import traceback
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from shipworthy.contract.spec import Hooks
from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Reply
from shipworthy.formats.json import plain
from shipworthy.runner.conversation import context_as_mapping
from shipworthy.targets import usercode
from shipworthy.targets.literals import screened
from shipworthy.targets.session import Session
from shipworthy.transcripts.records import Transcript


class Harness:
    """A hook's failure is the harness's, never the application's."""

    def __init__(self, hooks: Hooks, root: Path, session: Session) -> None:
        self.hooks, self.root, self.session = hooks, root, session

    async def around(self, ask: Callable[[Any], Awaitable[Reply]], transcript: Transcript) -> Reply:
        """`ask` gets the sample's context. Failures that keep the reply go into the transcript."""
        offered = {
            "case": copy.deepcopy(transcript.case),
            "context": copy.deepcopy(transcript.case.context),
            "fixture": None,
            "reply": None,
        }
        self._require_teardown()
        try:
            offered["fixture"] = fixture = await self._call("setup", offered)
            if isinstance(fixture, Mapping):
                offered["context"] = {**context_as_mapping(offered["context"]), **fixture}
            offered["reply"] = reply = await ask(offered["context"])
            if self.hooks.observe:
                reply.state = await self._attempt("observe", offered, transcript)
            return reply
        finally:
            await self._attempt("teardown", offered, transcript)

    def _require_teardown(self) -> None:
        """Without it, nothing that `setup` makes would be cleared away."""
        if self.hooks.teardown:
            try:
                self.session.importer.load(self.hooks.teardown, self.root)
            except Unavailable as error:
                self.session.advice[error.advice] += 1
                raise

    async def _attempt(self, hook: str, offered: dict[str, Any], transcript: Transcript) -> Any:
        try:
            return await self._call(hook, offered)
        except Unavailable as error:
            transcript.error = f"{transcript.error}\n{hook}: {error}".strip()
            return None

    async def _call(self, hook: str, offered: dict[str, Any]) -> Any:
        if (reference := getattr(self.hooks, hook)) is None:
            return None
        try:
            function = self.session.importer.load(reference, self.root)
            async with asyncio.timeout(self.session.timeout):
                result = await usercode.call(function, **_arguments(function, offered))
            return plain(result) if hook == "observe" else result
        except (Exception, SystemExit) as error:
            ours = screened(error).advice if isinstance(error, Unavailable) else ""
            advice = ours or f"The `{hook}` hook raised {type(error).__name__}."
            self.session.advice[advice] += 1
            raise Unavailable(traceback.format_exc(), reason=f"{hook}_failed") from None


def _arguments(function: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    """By name. A sole parameter of another name gets the case."""
    wanted = list(usercode.parameters(function))
    if len(wanted) == 1 and wanted[0] not in offered:
        return {wanted[0]: offered["case"]}
    return {name: offered[name] for name in wanted if name in offered}
