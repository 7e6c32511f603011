"""What every way of reaching an application has in common."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from msgspec.structs import asdict

from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import Options, doc
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.answers import AnswerReader
from shipworthy.formats.folder import Folder
from shipworthy.formats.templates import is_templated, template

if TYPE_CHECKING:
    from shipworthy.targets.session import Session


class Target(Options, kw_only=True):
    """A target's fields are its contract options; the one named by `key` selects the class."""

    key: ClassVar[str]
    provider: ClassVar[bool] = False
    """A provider's time-out is missing evidence. An application's is a failure."""
    code: ClassVar[tuple[str, ...]] = ()
    """On a judge, hashes of the files it names, so that editing one empties its cache."""

    version: Annotated[
        str | None,
        doc("Names what is behind it and not in its file, such as a Python judge's model."),
    ] = None
    fields: Annotated[
        dict[str, Any],
        doc(
            "Reply fields, each from a path or template over what it returns: `{output: "
            "data.answer, usage.input_tokens: meta.in}`. Without it, an object with `output` is a "
            "whole reply, and anything else is the output."
        ),
    ] = {}
    tool_error: Annotated[
        str | None,
        doc(
            "A regular expression that marks a tool result as failed, in place of the usual "
            'error texts. With `""`, no result is read for errors.'
        ),
    ] = None

    @cached_property
    def reader(self) -> AnswerReader:
        return AnswerReader(self.fields, self.tool_error)

    def prepare(self, folder: Folder) -> None:
        """Validate and compile the options, raising `FieldError`. Contact nothing."""

    def reads(self) -> set[str]:
        """The names of the case that its templates read."""
        return set()

    def identity(self) -> object:
        """The settings that shape replies, without secrets. It is hashed, never stored."""
        return self.settings()

    def settings(self) -> dict[str, Any]:
        # An empty `fields` is left out, as it is from the fingerprints of stored sign-offs.
        return {name: item for name, item in asdict(self).items() if item or name != "fields"}

    def secrets(self) -> list[str]:
        """Texts that must reach no stored file, even when a server echoes them."""
        return []

    @asynccontextmanager
    async def opened(self, session: "Session") -> AsyncIterator[None]:
        """Hold what calls need: imports, connections, a started server. Raises `Unavailable`."""
        yield

    async def call(self, request: Request) -> Reply:
        """Make one attempt, raising `ApplicationError` or `Unavailable`.

        The session adds the time-out, retries, latency and price.
        """
        raise NotImplementedError


def request_template(value: Any, option: str) -> Callable[[Request], Any]:
    """Compile an option's templates. A case that cannot fill them is missing evidence."""
    if not is_templated(value):
        return lambda _: value
    try:
        render = template(value)
    except FieldError as error:
        raise FieldError(option, error.message) from None

    def fill(request: Request) -> Any:
        try:
            return render(request.scope())
        except FieldError as error:
            # The error quotes the template, which may be a prompt or hold a key.
            advice = f"A case cannot fill the template in `{option}`. See `shipworthy show CASE`."
            raise Unavailable(str(error), reason="template_error", advice=advice) from None

    return fill
