"""Whether any known case resembles a request."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.embedders import MODEL, ApiKey, BaseUrl, Embedder, closest
from shipworthy.checks.expected import is_blank
from shipworthy.checks.subject import Subject
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, InputError, Unavailable, did_you_mean
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.paths import ABSENT, getter
from shipworthy.targets.base import Target

if TYPE_CHECKING:
    from shipworthy.checks.nearest import WordIndex
    from shipworthy.llm.embeddings import Vectors


class Familiar(Check, kw_only=True):
    """How like the nearest known case the input is, from 0 to 1: by shared words (TF-IDF), or
    with `model` by embeddings. It finds traffic that no case covers. Reason: `unfamiliar`.
    """

    type = "familiar"
    revision = 2
    reads_output = False

    known: Annotated[Names, doc("The files of known cases: a path or a glob, or several.")]
    input: Annotated[str, doc("The column of those files that holds the input.")] = "input"
    model: Annotated[str | None, doc(MODEL)] = None
    base_url: BaseUrl = None
    api_key: ApiKey = None

    def prepare(self, setting: Setting) -> None:
        folder = setting.folder
        if self.field is not None:
            raise FieldError("field", "`familiar` reads the input, not the output. Remove it")
        paths = [path for pattern in listed(self.known) for path in folder.files(pattern, "known")]
        if not paths:
            raise FieldError("known", "names no file")
        texts = (text for path in paths for text in self._inputs_in(path, folder.label(path)))
        self._known = dict.fromkeys(texts)
        self._texts = list(self._known)
        self._embedder = None
        if self.model:
            self._embedder = Embedder(self.model, self.base_url, self.api_key, folder)
        elif self.base_url or self.api_key:
            raise FieldError("model", "is required with `base_url` or `api_key`")
        self._vectors: Vectors | None = None
        self._embedding = asyncio.Lock()

    async def score(self, subject: Subject) -> Answer:
        if is_blank(text := to_text(subject.case.input)):
            raise Unavailable("The case has no `input`.", reason="no_input")
        if text in self._known:
            return True
        if self._embedder is None:
            place, likeness = self._index.nearest(text)
        else:
            async with self._embedding:
                if self._vectors is None:
                    self._vectors = await self._embedder.embed(self._texts, subject.session)
            [vector] = await self._embedder.embed([text], subject.session)
            place, likeness = closest(self._vectors, vector)
        nearest = f"Nearest known input: {self._texts[place]}" if likeness else ""
        return True if likeness == 1 else Score(likeness, "unfamiliar", nearest)

    def scale(self) -> Scale:
        return "graded"

    def calls(self) -> Sequence[Target]:
        return self._embedder.calls if self._embedder else ()

    @cached_property
    def _index(self) -> "WordIndex":
        from shipworthy.checks.nearest import WordIndex

        return WordIndex(self._texts)

    def _inputs_in(self, path: Path, label: str) -> Iterator[str]:
        """At least one input, or else `FieldError`."""
        from shipworthy.formats.mapping import spelling
        from shipworthy.formats.tables import read_table

        get, wanted, found, columns = getter(self.input), spelling(self.input), False, set[str]()
        try:
            for _, row in read_table(path, label):
                columns.update(row)
                if (value := get(row)) is ABSENT:
                    value = next((row[name] for name in row if spelling(name) == wanted), None)
                if not is_blank(value):
                    found = True
                    yield to_text(value)
        except InputError as error:
            raise FieldError("known", str(error)) from None
        if not found:
            hint = did_you_mean(self.input, columns)
            raise FieldError("input", f"{label} has no row with `{self.input}`. {hint}")
