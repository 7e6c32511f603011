"""Who is at fault decides the exit code, so each party has its own exception."""

from collections.abc import Iterable
from typing import NamedTuple

EXIT_SHIP, EXIT_FAILED, EXIT_USAGE, EXIT_REVIEW, EXIT_NO_EVIDENCE = 0, 1, 2, 3, 4
FILTERED = "content_filtered"
"""The reason code of a prompt that the provider's moderation turned down."""


class Problem(NamedTuple):
    """One thing wrong with the user's input. It is printed, so it quotes no prompt or answer."""

    message: str
    file: str = ""
    place: int | str = ""
    """A line number, or words such as "row 7"."""

    def __str__(self) -> str:
        if not self.file:
            return self.message
        if isinstance(self.place, int):
            return f"{self.file}:{self.place}: {self.message}"
        return f"{self.file}{', ' if self.place else ''}{self.place}: {self.message}"


class InputError(Exception):
    """Bad usage, contract or input file: exit 2."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(p) if isinstance(p, str) else p for p in problems]
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class FieldError(Exception):
    """One named value is wrong. Whoever knows its file and line turns this into a `Problem`."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field, self.message = field, message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class ApplicationError(Exception):
    """The application under test failed, so the sample fails every check.

    `reason` is a public code. The message is private and goes to the transcript.
    """

    def __init__(self, message: str = "", *, reason: str = "app_error") -> None:
        super().__init__(message)
        self.reason = reason
        self.latency_ms: float | None = None


class Unavailable(Exception):
    """The harness or a provider failed, so evidence is missing and nobody is charged a failure.

    The message is private. `reason` is a public code, and `advice` a public sentence that names
    the fix. With `retry` the call is made again, after `retry_after` seconds if given. With
    `permanent` no further call to the same target is tried.
    """

    def __init__(
        self,
        message: str = "",
        *,
        reason: str = "unavailable",
        advice: str = "",
        retry: bool = False,
        retry_after: float | None = None,
        permanent: bool = False,
    ) -> None:
        super().__init__(message or advice)
        self.reason, self.advice = reason, advice
        self.retry, self.retry_after, self.permanent = retry, retry_after, permanent


def quoted(word: str) -> str:
    """A cell for a public message. More than one word may be a prompt in the wrong column."""
    return f"`{word}`" if len(word) <= 40 and len(word.split()) == 1 else "(some text)"


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or else all of them."""
    from difflib import get_close_matches

    known = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(str(word).lower(), known, n=1):
        return f"Did you mean `{known[close[0]]}`?"
    if not known:
        return "None is defined."
    names = sorted(known.values())
    return f"Choose from: {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."
