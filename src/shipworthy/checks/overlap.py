"""How much wording a reply shares with a reference."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from shipworthy.checks.base import Answer
from shipworthy.checks.expected import ValueCheck, references
from shipworthy.checks.subject import Subject
from shipworthy.core.errors import Unavailable
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.folding import fold, words
from shipworthy.formats.numerals import Numeral, pieces

ALIGNMENT_LIMIT = 10**10
"""The most that two lengths may multiply to, as aligning takes quadratic time."""


class Overlap(ValueCheck, kw_only=True):
    """The wording shared with `value`, or with the closest of a list of references, from 0 to 1.

    Reason: `low_overlap`. Aligning texts of over 100,000 items each is unscored, as `too_long`.
    """

    type = "overlap"
    revision = 2

    measure: Annotated[
        Literal["token_f1", "rouge_l", "edit_ratio"],
        doc(
            "Shared words in any order; words in the same order; or one minus the share of "
            "characters to edit. Words ignore case and punctuation, and a number is one word."
        ),
    ] = "token_f1"

    def read(self, value: Any) -> list[Sequence[str]]:
        wanted = [self._units(text) for text in references(value)]
        if not all(wanted):
            raise ValueError("holds no word to compare with")
        return wanted

    def score(self, subject: Subject) -> Answer:
        found = self._units(subject.answer)
        best = max(self._share(found, wanted) for wanted in self.wanted(subject.case))
        return True if best == 1 else Score(best, "low_overlap", f"{self.measure} is {best:.3f}.")

    def scale(self) -> Scale:
        return "graded"

    def _units(self, text: str) -> Sequence[str]:
        if self.measure == "edit_ratio":
            return fold(text).strip()
        return [unit for piece in pieces(text) for unit in _words_or_number(piece)]

    def _share(self, found: Sequence[str], wanted: Sequence[str]) -> float:
        if self.measure == "token_f1":
            return 2 * (Counter(found) & Counter(wanted)).total() / (len(found) + len(wanted))
        from rapidfuzz.distance import Indel, Levenshtein

        if len(found) * len(wanted) > ALIGNMENT_LIMIT:
            raise Unavailable("The texts are too long to align. Use `token_f1`.", reason="too_long")
        # One minus the share of insertions and deletions is ROUGE-L's F1.
        distance = Indel if self.measure == "rouge_l" else Levenshtein
        return float(distance.normalized_similarity(found, wanted))


def _words_or_number(piece: str | Numeral) -> list[str]:
    if isinstance(piece, str):
        return words(piece)
    return [piece.text if piece.value is None else str(piece.value.as_integer_ratio())]
