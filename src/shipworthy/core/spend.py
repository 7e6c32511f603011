"""What a run may spend, and what it did spend."""

from typing import Annotated

from msgspec import Struct

from shipworthy.core.options import Count, Duration, Options, doc
from shipworthy.core.reply import Reply


class Limits(Options, kw_only=True):
    """Caps on one run. Reaching one leaves evidence missing; critical cases go first."""

    usd: Annotated[float | None, doc("Application and judges together, in US dollars.")] = None
    calls: Annotated[Count | None, doc("Calls to targets and judges, retries included.")] = None
    time: Annotated[Duration | None, doc("Wall-clock time.")] = None


class Price(Options, kw_only=True):
    """US dollars per million tokens."""

    input: Annotated[float, doc("Input tokens.", ge=0)]
    output: Annotated[float, doc("Output tokens, reasoning included.", ge=0)]
    cached: Annotated[float | None, doc("Input read from a cache. Default: `input`.")] = None
    cache_write: Annotated[float | None, doc("Input written to a cache. Default: `input`.")] = None


class Spend(Struct, omit_defaults=True):
    calls: int = 0
    cached: int = 0
    """Judge verdicts that came from the cache instead of a call."""
    retries: int = 0
    waited_s: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0
    """Calls that used tokens at an unknown price. They are not in `usd`."""
    cut: int = 0
    """Replies of a model that stopped at the token limit."""

    def add(self, reply: Reply) -> None:
        for usage in reply.usage or ():
            self.input_tokens += usage.input_tokens or 0
            self.output_tokens += usage.output_tokens or 0
        if reply.cost_usd is not None:
            self.usd += reply.cost_usd
        elif reply.usage:
            self.unpriced += 1

    def __add__(self, other: "Spend") -> "Spend":
        names = self.__struct_fields__
        return Spend(**{name: getattr(self, name) + getattr(other, name) for name in names})
