"""Finds personal data and secrets in text. Nothing here uses the network."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from unicodedata import category, normalize

from shipworthy.core.errors import InputError

Found = tuple[str, str]
"""A kind, such as EMAIL_ADDRESS, and the text itself."""

_SECRET_NAME = (
    r"pass(?:word|wd|phrase|code)|pwd|secret|token|(?:api|access|secret|private)[_ -]?key"
    r"|authorization|cookie|credentials?|pin|cvv|cvc|otp|security[_ -]?code"
)
_KIND_OF_FIELD = {
    "SECRET": _SECRET_NAME,
    "PERSON": r"(?:first|last|middle|given|family|full|customer|patient|user|sur)_?name",
    "EMAIL_ADDRESS": r"e_?mail(?:_address)?",
    "PHONE_NUMBER": r"(?:phone|telephone|mobile)(?:_number)?",
    "IP_ADDRESS": r"ip(?:_address)?",
    "ADDRESS": r"address(?:_?line)?_?\d?|street|zip(?:_?code)?|post(?:al)?_?code",
    "BIRTH_DATE": r"dob|date_of_birth|birth_?(?:date|day)",
    "ID_NUMBER": r"ssn|passport(?:_number)?|(?:tax|national)_id|(?:card|account|license)_number",
}
_FIELDS = [(kind, re.compile(rf"(?:^|_)(?:{names})$")) for kind, names in _KIND_OF_FIELD.items()]
_BLOB = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)"
    r"|[A-Za-z0-9_+/=.%-]{200,}",
    re.DOTALL,
)
_VALUE = r"([^\s\"']{2,}[^\s\"',;.?)}])"
_SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"\b((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|gsk_|xai-|whsec_|AIza"
        r"|ya29\.)[\w-]{16,})",
        r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
        r"\b(eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*)",
        r"(?i)\b(?:bearer|authorization\W{1,4}basic) +([\w.~+/=-]{12,})",
        r"://[^\s/:@]{0,200}:([^\s/]{1,200})@",
        r"(?i)[?&](?:key|sig|signature|x-amz-signature)=([^\s&\"']{8,})",
        rf"(?i)(?<![a-z])(?:{_SECRET_NAME})[\"']? ?[:=] ?[\"']([^\"'\n]{{3,200}})[\"']",
        rf"(?i)(?<![a-z])(?:{_SECRET_NAME})[\"']? ?[:=] ?(?!bearer|basic){_VALUE}",
        # In a sentence, only what does not look like a word: "my password is wrong" has none.
        rf"(?i)\b(?:{_SECRET_NAME}) (?:is |was )?[\"']?(?=\S{{0,40}}\d){_VALUE}",
    )
]
# Odd spaces and dashes, wide digits, and scripts that put no space before a number.
_UNUSUAL = re.compile(r"[\xa0\u0e00-\u0eff\u2000-\u2015\u202f\u2e80-\ud7ff\uff01-\uffef]")
_has_digit = re.compile(r"\d").search
_has_long_number = re.compile(r"(?:\d\D{0,3}){7}").search
_LEAST_SCORE = 0.4  # below it, Presidio's patterns match any number of the right length
_MODEL_CHUNK = 100_000


def kind_of_field(name: str) -> str | None:
    """What a field holds, where its name says so."""
    snake = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s.-]+", "_", name.strip()).lower()
    return next((kind for kind, pattern in _FIELDS if pattern.search(snake)), None)


class Finder:
    """Presidio's pattern recognisers, patterns for secrets, and any installed spaCy model."""

    def __init__(self) -> None:
        try:
            import spacy
            from presidio_analyzer import predefined_recognizers as known
        except ImportError:
            raise InputError(
                "Nothing was imported: intake stores only redacted text, and redaction needs an "
                "extra. Install it: pip install presidio-analyzer"
            ) from None
        email: Any = known.EmailRecognizer()
        # Its own validation downloads a list of domains, and lets internal addresses through.
        email.validate_result = lambda text: True
        self._email = email
        self._recognisers: list[tuple[Any, Any]] = [
            (known.CreditCardRecognizer(), _has_long_number),
            (known.IbanRecognizer(), _has_long_number),
            (known.UsSsnRecognizer(), _has_long_number),
            (known.UsItinRecognizer(), _has_long_number),
            (known.UkNinoRecognizer(), _has_digit),
            (known.IpRecognizer(), _has_digit),
            (known.MacAddressRecognizer(), _has_digit),
            (known.CryptoRecognizer(), _has_digit),
            (known.PhoneRecognizer(), _has_long_number),
        ]
        self.name_models: list[str] = sorted(spacy.util.get_installed_models())
        self._models = [spacy.load(name) for name in self.name_models]
        self.find = lru_cache(4096)(lambda text: tuple(self._find(text)))

    def _find(self, text: str) -> Iterator[Found]:
        yield from (("SECRET", blob) for blob in _BLOB.findall(text))
        text = _BLOB.sub(" ", text)
        plain = _UNUSUAL.sub(_usual, text)
        for at in re.finditer("@", plain):
            # The pattern takes quadratic time, so it sees no more than an address can span.
            start, end = max(0, at.start() - 64), at.end() + 255
            near, place = text[start:end], at.start() - start
            found = _recognised(self._email, plain[start:end].replace("=", " "), near, place)
            yield from found or _recognised(self._email, near, near, place)
        for recogniser, may_match in self._recognisers:
            if may_match(plain):
                yield from _recognised(recogniser, plain, text)
        for pattern in _SECRETS:
            yield from (("SECRET", text[slice(*m.span(1))]) for m in pattern.finditer(plain))
        for model in self._models:
            chunks = (text[at : at + _MODEL_CHUNK] for at in range(0, len(text), _MODEL_CHUNK))
            for document in model.pipe(chunks):
                names = (name for name in document.ents if name.label_ in ("PERSON", "PER"))
                yield from (("PERSON", name.text) for name in names)


def _usual(match: re.Match[str]) -> str:
    """One ASCII character for one other, so that places in the text stay the same."""
    folded = "-" if category(match[0]) == "Pd" else normalize("NFKC", match[0])
    return folded if len(folded) == 1 and folded.isascii() else " "


def _recognised(recogniser: Any, seen: str, text: str, around: int | None = None) -> list[Found]:
    return [
        (result.entity_type, text[result.start : result.end])
        for result in recogniser.analyze(seen, recogniser.supported_entities)
        if result.score >= _LEAST_SCORE and (around is None or result.start < around < result.end)
    ]
