"""The embedding model that a check names, shared by all of a run's checks that name it."""

import asyncio
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from weakref import WeakKeyDictionary

from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.reply import Request
from shipworthy.formats.folder import Folder
from shipworthy.targets.base import Target
from shipworthy.targets.embeddings import EmbeddingsEndpoint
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
            endpoint = EmbeddingsEndpoint(model=model, base_url=url, api_key=key)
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

        fresh = _Shared(self.calls, self._local)
        shared = _shared.setdefault(session, {}).setdefault(self._settings, fresh)
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return np.concatenate([await shared.embed(batch, session) for batch in batches])


def closest(vectors: "Vectors", vector: "Vectors") -> tuple[int, float]:
    """The row that is most like the vector, and its cosine from 0 to 1."""
    cosines = vectors @ vector
    place = int(cosines.argmax())
    return place, min(1.0, max(0.0, round(float(cosines[place]), 5)))  # float32 is no finer


class _Shared:
    """A templated check has an instance for each case, and they need one model and one pool."""

    def __init__(self, calls: tuple[Target, ...], source: Path | str) -> None:
        self._calls, self._source = calls, source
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
                raise copy(self._model)
            return await asyncio.to_thread(self._model.embed, texts)


_shared: WeakKeyDictionary[Session, dict[object, _Shared]] = WeakKeyDictionary()
