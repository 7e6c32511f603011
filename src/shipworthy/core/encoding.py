"""JSON bytes and digests of any value, including whatever an application returns."""

import hashlib
from collections.abc import Mapping
from typing import Any

import msgspec


class TypedNumber(float):
    """A number that keeps its trailing zeros as text: 3.10 is not version 3.1."""

    text: str

    def __new__(cls, text: str) -> "TypedNumber":
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text

    def __deepcopy__(self, _: object) -> float:
        """The user's code gets copies, and its libraries may refuse a subclass."""
        return float(self)


def _plain(value: object) -> object:
    for base in (str, float, int):
        if isinstance(value, base):
            return base(value)
    if isinstance(value, Mapping):
        return dict(value)
    for method in ("model_dump", "tolist"):  # pydantic models and arrays
        if callable(convert := getattr(value, method, None)):
            return convert()
    return str(value)


def _as_typed(value: object) -> object:
    return msgspec.Raw(value.text) if isinstance(value, TypedNumber) else _plain(value)


_encode = msgspec.json.Encoder(enc_hook=_as_typed).encode
_encode_sorted = msgspec.json.Encoder(enc_hook=_plain, order="deterministic").encode


def well_formed(value: Any) -> Any:
    """The value with text keys, and with U+FFFD for lone surrogates, which UTF-8 cannot hold."""
    match value:
        case str():
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case dict():
            return {well_formed(str(key)): well_formed(item) for key, item in value.items()}
        case list() | tuple():
            return [well_formed(item) for item in value]
    return value


def to_json(value: object) -> bytes:
    try:
        return _encode(value)
    except (UnicodeEncodeError, TypeError):
        return _encode(well_formed(to_plain(value)))


def to_plain(value: object) -> Any:
    """The value as dicts, lists, text and numbers."""
    return msgspec.to_builtins(value, enc_hook=_plain)


def to_text(value: object) -> str:
    """Text as it is, nothing as the empty text, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else to_json(value).decode()


def digest(value: object) -> str:
    """A stable 128-bit name for a value. The order of mapping keys does not matter."""
    try:
        data = _encode_sorted(value)
    except (UnicodeEncodeError, TypeError):
        data = _encode_sorted(well_formed(to_plain(value)))
    return hashlib.blake2b(data, digest_size=16).hexdigest()
