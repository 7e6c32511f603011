"""A JavaScript regular expression without flags, as a pattern that matches the same texts."""

import re

from shipworthy.workflows.promptfoo.config import Lost

_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_CONTROLS = dict(zip("tnvfrb", "\t\n\v\f\r\b", strict=True))
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|[0-9]+|.)"
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_TOKEN = re.compile(
    r"(?P<set>\[(?:\\.|[^\]\\])*\])|(?P<open>\((?:\?(?:[:=!]|<[=!]|<(?P<name>[\w$]+)>))?)"
    r"|(?P<repeat>(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)"
    rf"|(?P<back>\\[1-9][0-9]*|\\k<[\w$]+>)|{_ESCAPE}|.",
    re.DOTALL,
)
_MARKS = {
    **{mark: mark for mark in ("^", "|", r"\b", r"\B")},
    "$": r"\Z",  # not before a final line break
}
_SETS = {
    **{name: name for name in (r"\d", r"\D", r"\w", r"\W")},
    r"\s": _SPACE,
    r"\S": (
        r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e"
        r"\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\U0010ffff"
    ),
}
_INVALID = "A `regex` is not valid in JavaScript, so promptfoo refuses every reply"
_HALVES = "A `regex` repeats or lists an emoji, which JavaScript reads as two halves"


def from_javascript(source: str) -> str:
    """Raises `Lost`. Whatever is not JavaScript's syntax, such as `\\A` or `{,2}`, is text."""
    parts: list[str] = []
    groups: list[str] = []
    last = None  # the token before, if it can be repeated
    for token in _TOKEN.finditer(source):
        text = token[0]
        if token["repeat"]:
            if last is None:  # also `(?i)` and `a++`
                raise Lost(_INVALID)
            _require_whole(last)
            parts.append(text)
        elif token["open"]:
            groups.append(text)
            parts.append("(" if token["name"] else text)
        elif text == ")" and groups:
            parts.append(text)
            if groups.pop() in ("(?<=", "(?<!"):
                text = ""
        elif token["back"]:
            parts.append(_reference(source, token))
        else:
            parts.append(_MARKS.get(text) or _atom(text))
        last = None if token["repeat"] or token["open"] or text in _MARKS else text or None
    if groups:
        raise Lost(_INVALID)
    pattern = "".join(parts)
    return "(?a)" * bool(re.search(r"\\[wdbWDB]", pattern)) + pattern


def _atom(text: str) -> str:
    if text in ("[", ")", "\\"):
        raise Lost(_INVALID)
    if text == ".":
        return r"[^\n\r\u2028\u2029]"
    if text in (r"\s", r"\S"):
        return f"[{'^' * (text[1] == 'S')}{_SPACE}]"
    return _set(text[1:-1]) if text[0] == "[" else _SETS.get(text) or _escaped(_character(text))


def _set(body: str) -> str:
    _require_whole(body)
    negated, body = body.startswith("^"), body.removeprefix("^")
    if not body:
        return r"(?s:.)" if negated else "(?!)"
    members = []
    for low, high in _MEMBER.findall(body):
        if not high or low in _SETS or high in _SETS:  # `[\w-.]` holds a hyphen
            ends = (low, "-", high) if high else (low,)
            members += [_SETS.get(end) or _escaped(_character(end)) for end in ends]
            continue
        low, high = _character(low), _character(high)
        if low > high:
            raise Lost(_INVALID)
        # A range over the halves holds every character that is made of them.
        beyond = r"\U00010000-\U0010ffff" * (low < "\ud800" < high)
        members.append(f"{_escaped(low)}-{_escaped(high)}{beyond}")
    return f"[{'^' * negated}{''.join(members)}]"


def _character(text: str) -> str:
    if len(text) == 1:
        return text
    kind, rest = text[1], text[2:]
    if kind in "xu" and rest and not 0xD800 <= int(rest, 16) <= 0xDFFF:
        return chr(int(rest, 16))
    if kind == "c" and rest:
        return chr(ord(rest) % 32)
    if rest or kind in "ck123456789":
        raise Lost("A `regex` has an octal, broken or half-character escape")
    return "\0" if kind == "0" else _CONTROLS.get(kind, kind)


def _escaped(character: str) -> str:
    if character in "\\.^$*+?()[]{}|-":
        return f"\\{character}"
    return character if character.isprintable() else ascii(character)[1:-1]


def _reference(source: str, token: re.Match[str]) -> str:
    """In JavaScript, a group that took no part matches the empty text."""
    before = list(_TOKEN.finditer(source, 0, token.start()))
    names = [each["name"] for each in before if each[0] == "(" or each["name"]]
    name = token[0][3:-1]
    number = int(token[0][1:]) if token[0][1] != "k" else name in names and names.index(name) + 1
    # It also forgets a group at each round of a repeat, and reads a look-behind backwards.
    if not 0 < number <= len(names) or re.search(r"\)[*+{]|\(\?<[=!]", source):
        raise Lost("A `regex` refers back to a group in a way that JavaScript reads differently")
    return rf"(?({number})\g<{number}>)"


def _require_whole(text: str) -> None:
    if any(character > "\uffff" for character in text):
        raise Lost(_HALVES)
