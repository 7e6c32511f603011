"""`setup`, `observe` and `teardown`, around every sample."""

import asyncio
import copy
import traceback
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from shipworthy.contract.spec import Hooks
from shipworthy.core.case import Case
from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Reply
from shipworthy.formats.json import plain
from shipworthy.runner.conversation import context_as_mapping
from shipworthy.targets import usercode
from shipworthy.targets.session import Session


class Harness:
    """A hook's failure is the harness's, never the application's."""

    def __init__(self, hooks: Hooks, root: Path, session: Session) -> None:
        self.hooks, self.root, self.session = hooks, root, session
        self._loaded: dict[str, Callable[..., Any] | Unavailable] = {}

    async def around(
        self, case: Case, ask: Callable[[Any], Awaitable[Reply]], mishaps: list[str]
    ) -> Reply:
        """`ask` gets the sample's context. Failures that keep the reply go into `mishaps`."""
        offered = {
            "case": copy.deepcopy(case),
            "context": copy.deepcopy(case.context),
            "fixture": None,
            "reply": None,
        }
        if self.hooks.teardown:  # without it, nothing that `setup` makes would be cleared away
            self._require(self.hooks.teardown)
        try:
            offered["fixture"] = fixture = await self._call("setup", offered)
            if isinstance(fixture, Mapping):
                offered["context"] = {**context_as_mapping(offered["context"]), **fixture}
            offered["reply"] = reply = await ask(offered["context"])
            if self.hooks.observe:
                state = await self._attempt("observe", offered, mishaps)
                reply.state = None if state is None else plain(state)
            return reply
        finally:
            await self._attempt("teardown", offered, mishaps)

    def _require(self, reference: str) -> None:
        try:
            self._function(reference)
        except Unavailable as error:
            self.session.advice[error.advice] += 1
            raise Unavailable(str(error), reason="import_failed") from None

    async def _attempt(self, hook: str, offered: dict[str, Any], mishaps: list[str]) -> Any:
        try:
            return await self._call(hook, offered)
        except Unavailable as error:
            mishaps.append(f"{hook}: {error}")
            return None

    async def _call(self, hook: str, offered: dict[str, Any]) -> Any:
        if (reference := getattr(self.hooks, hook)) is None:
            return None
        try:
            function = self._function(reference)
            wanted = list(usercode.parameters(function))
            if len(wanted) == 1 and wanted[0] not in offered:
                arguments = {wanted[0]: offered["case"]}
            else:
                arguments = {name: offered[name] for name in wanted if name in offered}
            async with asyncio.timeout(self.session.timeout):
                return await usercode.call(function, **arguments)
        except (Exception, SystemExit) as error:
            ours = error.advice if isinstance(error, Unavailable) else ""
            advice = ours or f"The `{hook}` hook raised {type(error).__name__}."
            self.session.advice[advice] += 1
            raise Unavailable(traceback.format_exc(), reason=f"{hook}_failed") from None

    def _function(self, reference: str) -> Callable[..., Any]:
        if reference not in self._loaded:
            try:
                self._loaded[reference] = usercode.load(reference, self.root)
            except Unavailable as error:
                self._loaded[reference] = error
        if isinstance(found := self._loaded[reference], Unavailable):
            raise Unavailable(str(found), advice=found.advice)
        return found
