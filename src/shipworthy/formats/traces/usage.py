"""A trace's tokens and cost, with each model call counted once."""

from collections import defaultdict
from typing import Any, NamedTuple

from shipworthy.core.reply import Usage
from shipworthy.formats.documents import observed
from shipworthy.formats.numbers import number_or_none
from shipworthy.formats.paths import pick
from shipworthy.formats.traces.steps import Step
from shipworthy.formats.usage import reconciled

_COUNTS = {
    "input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
    ),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
    "cached_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.cache_read_tokens",
        "gen_ai.usage.cached_tokens",
        "gen_ai.usage.cached_input_tokens",
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.prompt_tokens_details.cached_tokens",
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.details.cache_read_input_tokens",
        "ai.usage.cachedInputTokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.cache_write_tokens",
        "gen_ai.usage.input_tokens.cache_write",
        "gen_ai.usage.details.cache_write_tokens",
        "gen_ai.usage.details.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
    "reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.output_tokens.reasoning",
        "gen_ai.usage.details.reasoning_tokens",
        "gen_ai.usage.details.thoughts_tokens",
        "ai.usage.reasoningTokens",
        "llm.usage.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
    ),
}
_TOTAL = (
    "gen_ai.usage.total_tokens",
    "ai.usage.totalTokens",
    "llm.usage.total_tokens",
    "llm.token_count.total",
)


class _Charge(NamedTuple):
    usage: dict[str, Any]
    cost: float | None
    embedding: bool

    @property
    def counted(self) -> bool:
        return self.usage["input_tokens"] is not None


def model_of(step: Step) -> str | None:
    names = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    return str(step.get(*names, "embedding.model_name") or "") or None


def spending(steps: list[Step]) -> dict[str, Any]:
    """`usage` and `cost_usd`. An agent's own total counts only where the calls below it do not."""
    below: dict[Step | None, list[_Charge]] = defaultdict(list)
    for step in reversed(steps):
        charges = below.pop(step, [])
        own = None if step.absorbed else _charge(step)
        if own and step.kind in ("model", "embedding"):
            charges += [own] if own.counted or not step.span.error else []
        elif own and own.counted:
            counted = [charge.counted for charge in charges if not charge.embedding]
            if not (counted and all(counted)):
                charges = [*(charge for charge in charges if charge.embedding), own]
        below[step.parent] += charges
    charges = below[None][::-1]
    costs = [charge.cost for charge in charges if charge.cost is not None]
    counted = [charge.counted for charge in charges]
    return observed(
        usage=[charge.usage for charge in charges] if any(counted) else None,
        cost_usd=sum(costs) if costs and len(costs) == len(charges) else None,
    )


def _charge(step: Step) -> _Charge:
    counts = {name: _amount(step, *keys) for name, keys in _COUNTS.items()}
    known: dict[str, Any] = {
        name: int(count) for name, count in counts.items() if count is not None
    }
    cache = known.get("cached_tokens", 0) + known.get("cache_write_tokens", 0)
    if cache > known.get("input_tokens", cache):  # copied from Anthropic, which counts them apart
        known["input_tokens"] += cache
    usage = reconciled(Usage(**known), int(_amount(step, *_TOTAL) or 0))
    known |= {name: count for name in _COUNTS if (count := getattr(usage, name))}
    embedding = step.kind == "embedding"
    unknown = {"input_tokens": None, "output_tokens": 0 if embedding else None}
    cost = _amount(step, "llm.cost.total", "gen_ai.usage.cost", "operation.cost")
    asked = _amount(step, "gen_ai.usage.input_cost")
    answered = _amount(step, "gen_ai.usage.output_cost")
    if cost is None and asked is not None and answered is not None:
        cost = asked + answered
    return _Charge(unknown | known | observed(model=model_of(step)), cost, embedding)


def _amount(step: Step, *names: str) -> float | None:
    number = number_or_none(pick(step.span.attributes, *names))
    return None if number is None or number < 0 else number
