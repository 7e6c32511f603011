"""An application that is a program, run once for each call."""

from typing import Annotated, Literal

from shipworthy.core.encoding import to_json
from shipworthy.core.errors import ApplicationError, FieldError
from shipworthy.core.options import doc
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.folder import Folder
from shipworthy.formats.json import JsonError, parse_json
from shipworthy.formats.replies import MAX_REPLY, too_large
from shipworthy.llm.credentials import require_set
from shipworthy.targets.base import Target
from shipworthy.targets.processes import cannot_start, name_files, run_process


class CommandTarget(Target, kw_only=True):
    """A program that reads `input` and `context` as JSON on stdin, run in the contract's folder.
    The sample fails with `nonzero_exit`, `bad_json` or `timeout`; `cannot_start` is missing
    evidence."""

    key = "command"

    command: Annotated[list[str], doc("The program and its arguments. No shell.", min_length=1)]
    reply: Annotated[
        Literal["text", "json"],
        doc("What stdout holds: the output's text, or JSON, which may be a whole reply."),
    ] = "text"

    def prepare(self, folder: Folder) -> None:
        if any("\0" in argument for argument in self.command):
            raise FieldError("command", "an argument cannot hold a NUL character")
        name_files(self.command, folder)
        self._root = folder.root

    async def call(self, request: Request) -> Reply:
        require_set(self.command[0])
        stdin = to_json({"input": request.input, "context": request.context}) + b"\n"
        try:
            finished = await run_process(
                self.command, cwd=self._root, stdin=stdin, max_output=MAX_REPLY
            )
        except OSError as error:
            raise cannot_start(self.command, error) from None
        if finished.overflowed:
            raise too_large()
        if finished.returncode:
            stderr = finished.stderr[-4000:].decode(errors="replace")
            message = f"Exit code {finished.returncode}.\n{stderr}"
            raise ApplicationError(message, reason="nonzero_exit")
        text = finished.stdout.decode("utf-8-sig", errors="replace")
        if self.reply == "text":
            return self.reader.reply(text.removesuffix("\n").removesuffix("\r"))
        try:
            return self.reader.reply(parse_json(text))
        except JsonError as error:
            raise ApplicationError(f"stdout {error}\n{text[:2000]}", reason="bad_json") from None
