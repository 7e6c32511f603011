"""What evidence calls a model. An application may report any text as its `model`."""

import asyncio
import re

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.core.encoding import to_text
from shipworthy.core.evidence import Sample
from shipworthy.core.reply import Reply, Usage
from shipworthy.llm.prices import Prices, alias_of

_is_id = re.compile(r"@?[\w.:/+-]{1,100}(@\d+)?", re.ASCII).fullmatch


class ModelNames:
    """A name is public if the contract, the price table or a provider gave it. Any other becomes
    an alias, which still shows when the model changes."""

    def __init__(self, contract: Contract, prices: Prices) -> None:
        self._contract, self._prices = contract, prices
        self._public: dict[str | None, str | None] = {None: None}

    async def copy(self, reply: Reply, sample: Sample) -> None:
        public, usages = self._public, reply.usage or ()
        for name in {reply.model, *(usage.model for usage in usages)}:
            if name not in public and name is not None:
                # In a thread, as loading the table would stall the calls that are being timed.
                is_known = await asyncio.to_thread(self._is_known, name)
                public[name] = name if is_known else alias_of(name)
        sample.model = public[reply.model]
        sample.usage = reply.usage and [replace(u, model=public[u.model]) for u in usages]

    def _is_known(self, name: str) -> bool:
        if name in to_text(self._contract.spec):
            return True
        return bool(_is_id(name)) and (
            self._contract.target.provider
            or self._prices.cost([Usage(0, 0, model=name)]) is not None
        )
