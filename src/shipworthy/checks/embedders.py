"""The embedding model that a check names, shared by all of a run's checks that name it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.reply import Reply, Request, Usage
from shipworthy.formats.folder import Folder
from shipworthy.formats.paths import getter
from shipworthy.targets.base import Target
from shipworthy.targets.model import ModelTarget
from shipworthy.targets.session import Session

if TYPE_CHECKING:
    from shipworthy.llm.embeddings import LocalModel, Vectors

MODEL = (
    "`openai:NAME` for an embeddings endpoint, or a local ONNX model by Hugging Face name or "
    "folder, such as `Xenova/all-MiniLM-L6-v2`, which needs the `embeddings` extra."
)
BaseUrl = Annotated[str | None, doc("With `openai:`, where the API is. Default: OpenAI's.")]
ApiKey = Annotated[str | None, doc("Default: `OPENAI_API_KEY`. Optional with `base_url`.")]
BATCH = 32
"""Texts in one request: the most that common self-hosted servers accept."""


class Embedder:
    def __init__(self, model: str, url: str | None, key: str | None, folder: Folder) -> None:
        self.calls: tuple[Target, ...] = ()
        self._local: Path | str = model
        self._settings = (model, url, key)
        if model.startswith("openai:"):
            endpoint = _Endpoint(model=model, base_url=url, api_key=key)
            endpoint.prepare(folder)
            self.calls = (endpoint,)
        elif url or key:
            raise FieldError("model", f"with `base_url` or `api_key`, write `openai:{model}`")
        elif (folder.root / model).is_dir():
            from shipworthy.llm.embeddings import model_files

            self._local = folder.root / model
            if not (files := model_files(self._local)):
                raise FieldError("model", f"`{model}` needs a model.onnx and a tokenizer.json")
            for file in files:
                folder.file(str(file))
        elif ":" in model or model.count("/") != 1 or model.startswith((".", "/")):
            raise FieldError("model", f"`{model}` is not a folder. Write {MODEL.rstrip('.')}")

    async def embed(self, texts: Sequence[str], session: Session) -> "Vectors":
        import numpy as np

        shared = _shared.setdefault(session, {}).setdefault(self._settings, _Shared(self))
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return np.concatenate([await shared.embed(batch, session) for batch in batches])


def closest(vectors: "Vectors", vector: "Vectors") -> tuple[int, float]:
    """The row that is most like the vector, and its cosine from 0 to 1."""
    cosines = vectors @ vector
    place = int(cosines.argmax())
    return place, min(1.0, max(0.0, round(float(cosines[place]), 5)))  # float32 is no finer


class _Shared:
    """A templated check has an instance for each case, and they need one model and one pool."""

    def __init__(self, first: Embedder) -> None:
        self._calls, self._source = first.calls, first._local
        self._model: LocalModel | Unavailable | None = None
        self._turn = asyncio.Lock()  # the model already uses every core

    async def embed(self, texts: Sequence[str], session: Session) -> "Vectors":
        from shipworthy.llm.embeddings import LocalModel, read_vectors

        if self._calls:
            answer = (await session.consult(self._calls[0], Request(list(texts)))).output
            try:
                return read_vectors(answer, len(texts))
            except ValueError as error:
                advice = "The embeddings endpoint gave no vectors. Check `base_url` (often .../v1)."
                session.advice[advice] += 1
                raise Unavailable(str(error), reason="bad_response") from None
        async with self._turn:
            if self._model is None:
                try:
                    self._model = await asyncio.to_thread(LocalModel, self._source)
                except Unavailable as error:
                    self._model = error
                    session.advice[error.advice] += 1
            if isinstance(self._model, Unavailable):
                raise Unavailable(str(self._model), reason=self._model.reason)
            return await asyncio.to_thread(self._model.embed, texts)


_shared: WeakKeyDictionary[Session, dict[object, _Shared]] = WeakKeyDictionary()


class _Endpoint(ModelTarget, kw_only=True):
    """Takes a list of texts; its output is the endpoint's whole answer."""

    @asynccontextmanager
    async def opened(self, session: Session) -> AsyncIterator[None]:
        from shipworthy.llm import credentials, transport

        credentials.require_set(self.model, self.base_url, self.api_key)
        base_url, key = self._base_url(), self._api_key()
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
        billed = self._prices.billed_as(self.model, None)
        return Reply(
            answer, usage=[Usage(tokens, 0, model=billed)] if type(tokens) is int else None
        )
