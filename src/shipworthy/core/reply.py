"""What goes to a target, and what comes back. In a reply, None means "not observed"."""

from typing import Any

from msgspec import Struct

from shipworthy.core.case import Case


class Request(Struct):
    input: Any
    context: Any = None
    case: Case | None = None
    """For the contract's templates only: it is never sent."""
    schema: dict[str, Any] | None = None
    """The JSON Schema of the wanted answer, for targets that can enforce one."""

    def scope(self) -> dict[str, Any]:
        known = self.case.scope() if self.case else {}
        return {**known, "input": self.input, "context": self.context}


class ToolCall(Struct, omit_defaults=True):
    name: str
    arguments: Any = None
    result: Any = None
    ok: bool | None = None
    """Whether it succeeded. Left out, the result decides; it stays None if that cannot tell."""
    turn: int = 0
    """The user turn that led to the call, counted from 0."""
    started: float | None = None
    finished: float | None = None
    """On any one clock for the turn. Without them, calls ran one after another in list order."""


class Usage(Struct, omit_defaults=True, gc=False):
    """Tokens of one model. `input_tokens` includes both cache counts, `output_tokens` reasoning."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    model: str | None = None


class Reply(Struct, omit_defaults=True, gc=False):
    """One answer of the application.

    Applications may fill fields loosely, with dicts or provider objects. After
    `formats.replies.tidy`, which every reply passes, they have exactly the types given here.
    """

    output: Any = None
    messages: list[Any] | None = None
    tool_calls: list[ToolCall] | None = None
    retrieved: list[Any] | None = None
    """Documents in rank order: texts, or mappings with `id` and `text`."""
    usage: list[Usage] | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None
    ttft_ms: float | None = None
    state: Any = None
    scores: dict[str, Any] | None = None
    model_calls: int | None = None
    retrievals: int | None = None
    external_calls: int | None = None
    retries: int | None = None
    model: str | None = None
    """The model id that served the request."""
    error: str | None = None
    """Set when the application itself failed, which fails every check."""
    earlier_outputs: list[Any] | None = None
    """What the application said before `output`, for bans. Default: as `messages` has it."""
