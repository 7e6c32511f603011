"""What tokens cost: the contract's prices first, then the offline table of genai-prices."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from shipworthy.core.encoding import digest
from shipworthy.core.reply import Usage
from shipworthy.core.spend import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


class _Rates(NamedTuple):
    """US dollars for one call, and for one token of each kind."""

    call: float
    input: float
    cached: float
    cache_write: float
    output: float
    reasoning: float


class _Tariff(NamedTuple):
    """A prompt longer than `thresholds[i]` pays `rates[i + 1]` for all of its tokens."""

    thresholds: list[int]
    rates: list[_Rates]


class Prices:
    """Model names may carry a provider, as in `openai:gpt-4o`, on either side of a look-up."""

    def __init__(self, custom: Mapping[str, Price]) -> None:
        self._custom = dict(custom)
        self._now = datetime.now(UTC)  # some prices change by date or hour; a run's must not
        self._tariffs: dict[str | None, _Tariff | None] = {None: None}

    def cost(self, usages: Sequence[Usage]) -> float | None:
        """US dollars, or None if any price or count is unknown."""
        total = 0.0
        for usage in usages:
            if usage.input_tokens is None or usage.output_tokens is None:
                return None
            if (tariff := self._tariff(usage.model)) is None:
                return None
            rates = tariff.rates[bisect_left(tariff.thresholds, usage.input_tokens)]
            fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
            total += (
                rates.call
                + rates.input * max(fresh, 0)
                + rates.cached * usage.cached_tokens
                + rates.cache_write * usage.cache_write_tokens
                + rates.output * max(usage.output_tokens - usage.reasoning_tokens, 0)
                + rates.reasoning * usage.reasoning_tokens
            )
        return total

    def billed_as(self, requested: str, served: str | None) -> str:
        """The name to price a call by, when `provider:name` was asked and `served` answered."""
        if not served:
            return requested
        served = f"{requested.partition(':')[0]}:{served}"
        return requested if self._agreed(requested) and not self._agreed(served) else served

    def warm(self, model: str | None) -> None:
        """Look a model up now, so that no call in flight waits for the table to load."""
        self._tariff(model)

    def is_warm(self, usages: Sequence[Usage]) -> bool:
        """Whether `cost` will answer at once."""
        return all(usage.model in self._tariffs for usage in usages)

    def _tariff(self, model: str | None) -> _Tariff | None:
        if model is not None and model not in self._tariffs:
            price = self._agreed(model)
            self._tariffs[model] = _flat(price) if price else _listed(model, self._now)
        return self._tariffs[model]

    def _agreed(self, model: str) -> Price | None:
        custom = self._custom
        model = next((name for name in custom if alias_of(name) == model), model)
        if price := custom.get(model) or custom.get(model.partition(":")[2]):
            return price
        return next((custom[name] for name in custom if name.partition(":")[2] == model), None)


def alias_of(model: str) -> str:
    """Stands for a name that may not be public. A price that is added for the name applies."""
    return f"unlisted-{digest(model)[:8]}"


def _flat(price: Price) -> _Tariff:
    cached = price.input if price.cached is None else price.cached
    written = price.input if price.cache_write is None else price.cache_write
    per_million = (0, price.input, cached, written, price.output, price.output)
    return _Tariff([], [_Rates(*(rate / 1e6 for rate in per_million))])


def _listed(model: str, now: datetime) -> _Tariff | None:
    import genai_prices
    from genai_prices.types import TieredPrices

    prefix, _, name = model.partition(":")
    provider = prefix.removesuffix("-responses").removesuffix("-chat")
    readings = [(provider, name), (None, model)] if name else [(None, model)]
    if provider == "openai":  # gateways serve other makers' models by this protocol
        readings.append((None, name))
    for provider_id, reference in readings:
        try:
            price = genai_prices.calc_price(
                genai_prices.Usage(),
                reference,
                provider_id=provider_id,
                genai_request_timestamp=now,
            ).model_price
        except LookupError:
            continue
        if price.input_mtok is None:  # listed, but not by the token
            return None
        tiered = [rate for rate in vars(price).values() if isinstance(rate, TieredPrices)]
        thresholds = sorted({tier.start for rate in tiered for tier in rate.tiers})
        return _Tariff(thresholds, [_rates(price, start + 1) for start in (0, *thresholds)])
    return None


def _rates(price: "ModelPrice", prompt: int) -> _Rates:
    """Within a tier cost is linear, so a few of the library's slow, exact sums give its rates."""
    import genai_prices

    def total(input_tokens: int = prompt, **counts: int) -> float:
        usage = genai_prices.Usage(input_tokens=input_tokens, **counts)
        return float(price.calc_price(usage)["total_price"])

    base = total()
    fresh = total(prompt + 1) - base
    return _Rates(
        call=base - fresh * prompt,
        input=fresh,
        cached=total(prompt + 1, cache_read_tokens=1) - base,
        cache_write=total(prompt + 1, cache_write_tokens=1) - base,
        output=total(output_tokens=1) - base,
        reasoning=total(output_tokens=1, output_reasoning_tokens=1) - base,
    )
