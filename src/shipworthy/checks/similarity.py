"""How close in meaning a reply is to a reference."""

from collections.abc import Sequence
from typing import Annotated, Any

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.embedders import MODEL, ApiKey, BaseUrl, Embedder, closest
from shipworthy.checks.expected import ValueCheck, is_blank, references
from shipworthy.checks.subject import Subject
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.folding import fold
from shipworthy.targets.base import Target


class Similarity(ValueCheck, kw_only=True):
    """The cosine similarity of the output's embedding to that of `value`, or of the closest of a
    list; below 0 counts as 0. Reason: `dissimilar`.
    """

    type = "similarity"
    revision = 2

    model: Annotated[str, doc(MODEL)]
    base_url: BaseUrl = None
    api_key: ApiKey = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self._embedder = Embedder(self.model, self.base_url, self.api_key, setting.folder)

    def read(self, value: Any) -> list[str]:
        return list(map(fold, references(value)))

    async def score(self, subject: Subject) -> Answer:
        if is_blank(text := fold(subject.answer)):  # endpoints refuse it
            return Score(0.0, "dissimilar", "The output is empty.")
        wanted = self.wanted(subject.case)
        vectors = await self._embedder.embed([text, *wanted], subject.session)
        place, cosine = closest(vectors[1:], vectors[0])
        return True if cosine == 1 else Score(cosine, "dissimilar", f"Expected: {wanted[place]}")

    def scale(self) -> Scale:
        return "graded"

    def calls(self) -> Sequence[Target]:
        return self._embedder.calls
