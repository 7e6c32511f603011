"""What a judge is asked to answer, and how its answer is read. Nothing is ever guessed."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import jiter

from shipworthy.core.encoding import to_plain, to_text
from shipworthy.core.errors import Unavailable
from shipworthy.formats.reasoning import without_reasoning

_OPENING = re.compile(r"^[ \t]*(?:```\w*[ \t]*)?(?=\{)", re.MULTILINE)
_VERDICT_KEY = re.compile(r"""verdicts?\\?["']\s*:""", re.IGNORECASE)
_LAYOUT = re.compile(r"\\[nrt]|[\s\\]")


class Verdicts(NamedTuple):
    choices: list[str]
    explanation: str


class Form(NamedTuple):
    """An answer with one `verdict`, or with numbered `verdicts` for that many `claims`."""

    menu: tuple[str, ...]
    claims: int | None = None

    def schema(self) -> dict[str, Any]:
        return _schema(self)

    def read(self, output: Any, shown: Iterable[str] = ()) -> Verdicts:
        """Raises `Unavailable`. A verdict that stands in the `shown` material does not count."""
        try:
            answer = _object(output, shown) if isinstance(output, str) else to_plain(output)
            if not isinstance(answer, dict):
                raise ValueError("it is not a JSON object")
            choices = [self._choice(verdict) for verdict in self._verdicts(answer)]
        except ValueError as error:
            message = f"The judge's answer cannot be read: {error}.\n{to_text(output)}"
            raise Unavailable(message, reason="judge_unreadable") from None
        return Verdicts(choices, to_text(answer.get("explanation")))

    def _verdicts(self, answer: dict[str, Any]) -> Sequence[Any]:
        if self.claims is None or (self.claims == 1 and "verdicts" not in answer):
            return [answer.get("verdict")]
        verdicts = answer.get("verdicts")
        if isinstance(verdicts, list | tuple) and len(verdicts) == self.claims:
            return verdicts
        if isinstance(verdicts, dict) and len(verdicts) == self.claims:
            numbered = {str(number): verdict for number, verdict in verdicts.items()}
            return [numbered.get(number) for number in _numbers(self.claims)]
        raise ValueError(f"it needs {self.claims} `verdicts`, one for each claim")

    def _choice(self, verdict: Any) -> str:
        if isinstance(verdict, str):
            for choice in self.menu:
                if choice.lower() == verdict.strip().lower():
                    return choice
        raise ValueError(f"a verdict is one of {', '.join(self.menu)}")


PASS_FAIL = Form(("pass", "fail"))


def _object(text: str, shown: Iterable[str]) -> Any:
    """The JSON object that starts a line and ends the text, unless it may be a quotation."""
    text = without_reasoning(text)[0].strip()
    if not (opening := _OPENING.search(text)):
        raise ValueError("no line starts with a JSON object")
    if _VERDICT_KEY.search(text, 0, opening.start()):
        raise ValueError("it holds more than one verdict")
    body = text[opening.end() :].removesuffix("```")
    if any("verdict" in part and _bare(body) in _bare(part) for part in shown):
        raise ValueError("it only repeats the graded text")
    return jiter.from_json(body.encode(), catch_duplicate_keys=True)


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text)


@cache
def _schema(form: Form) -> dict[str, Any]:
    # The explanation comes first, so that a model writes it before it commits to a verdict.
    explanation, verdict = {"type": "string"}, {"type": "string", "enum": list(form.menu)}
    if form.claims is None:
        return _strict({"explanation": explanation, "verdict": verdict})
    # Every provider enforces required keys. Not all of them enforce an array's length.
    verdicts = _strict(dict.fromkeys(_numbers(form.claims), verdict))
    return _strict({"explanation": explanation, "verdicts": verdicts})


def _strict(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _numbers(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]
