"""An embeddings endpoint. Checks call it; no contract can name it as the application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Reply, Request, Usage
from shipworthy.formats.paths import getter
from shipworthy.llm import credentials
from shipworthy.targets.model import ModelTarget
from shipworthy.targets.session import Session


class EmbeddingsEndpoint(ModelTarget, kw_only=True):
    """Takes a list of texts; its output is the endpoint's whole answer."""

    @asynccontextmanager
    async def opened(self, session: Session) -> AsyncIterator[None]:
        from shipworthy.llm import transport

        credentials.require_set(self.model, self.base_url, self.api_key)
        base_url, key = self.base_url_in_use(), self.api_key_in_use()
        if not (base_url or key):
            advice = "Set the environment variable OPENAI_API_KEY, or give `api_key` or `base_url`."
            raise Unavailable(reason="missing_key", advice=advice, permanent=True)
        base = urlsplit(base_url or "https://api.openai.com/v1")
        path = base.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._url = base._replace(path=path).geturl()
        self._login = {"Authorization": f"Bearer {key}"} if key and not base.username else {}
        self._prices = session.prices
        async with transport.connect(self._url) as self._http:
            yield

    async def call(self, request: Request) -> Reply:
        from shipworthy.llm.transport import post_json

        body = {"model": self.model.partition(":")[2], "input": request.input}
        try:
            answer = await post_json(self._http, self._url, self._login, body)
        except Unavailable as error:
            for secret in self.secrets():  # a server may echo the key that it refuses
                error.args = (str(error).replace(secret, "***"),)
            raise
        tokens = getter("usage.prompt_tokens")(answer)
        if type(tokens) is not int:
            return Reply(answer)
        billed = self._prices.billed_as(self.model, None)
        return Reply(answer, usage=[Usage(tokens, 0, model=billed)])
