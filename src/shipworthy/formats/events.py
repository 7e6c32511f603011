"""What a piece of a streamed answer is, going by its event's name and its own `type`."""

import re
from typing import Any

from shipworthy.formats.error_forms import names_an_error
from shipworthy.formats.paths import pick

_is_failure = re.compile(r"(?i)(?:(?:run|response|stream)[._-])?(?:error|failed)").fullmatch
_is_aside = re.compile(
    r"(?i)reasoning|thinking|thought|source|citation|context|status|progress|metadata|debug|tool"
).search


def is_error_event(piece: Any, name: str = "") -> bool:
    if isinstance(piece, BaseException) or names_an_error(pick(piece, "error")):
        return True
    kinds = [name, str(pick(piece, "type", "event"))]
    # A tool's step may fail in a stream that goes on to answer.
    kinds += [] if is_aside(piece, name) else [str(pick(piece, "status"))]
    return any(map(_is_failure, kinds))


def is_aside(piece: Any, name: str = "") -> bool:
    """Whether it holds reasoning, sources or progress, and none of the answer."""
    return _is_aside(f"{name} {pick(piece, 'type')}") is not None
