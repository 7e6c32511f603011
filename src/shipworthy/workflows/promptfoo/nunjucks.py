"""promptfoo's Nunjucks templates, read as the Jinja that they nearly are."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, Undefined, meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from shipworthy.core.encoding import to_json, to_text
from shipworthy.core.errors import FieldError
from shipworthy.formats.templates import template
from shipworthy.workflows.promptfoo.config import Lost

_VARIABLE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")
_REFERENCE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_UNLIKE = "A template uses what Nunjucks and Jinja read differently, such as a call or arithmetic"
_ALIKE = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.List, nodes.Assign),
    *(nodes.Getattr, nodes.Getitem, nodes.Filter, nodes.For, nodes.If, nodes.CondExpr),
    *(nodes.And, nodes.Or, nodes.Not, nodes.Compare, nodes.Operand),
)


def printed(value: Any) -> str:
    """JavaScript's `String(value)`, and nothing for what is missing. Raises `Lost`."""
    match value:
        case None | Undefined():
            return ""
        case list():
            return ",".join(map(printed, value))
        case dict():
            raise Lost("A mapping is used as text, which promptfoo prints as `[object Object]`")
        case bool() | str():
            return to_text(value)
        case int() | float() if value == 0 or 1e-6 <= abs(value) < 1e21:
            return f"{Decimal(repr(float(value) + 0)).normalize():f}"
    raise Lost("A value is one that JavaScript prints in a way of its own")


class _Array(list[Any]):
    def __bool__(self) -> bool:
        return True


class _Object(dict[str, Any]):
    def __bool__(self) -> bool:
        return True


def _as_in_javascript(value: Any) -> Any:
    if isinstance(value, list):
        return _Array(map(_as_in_javascript, value))
    if isinstance(value, dict):
        return _Object({key: _as_in_javascript(item) for key, item in value.items()})
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _Nunjucks(SandboxedEnvironment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        if argument == "length" and isinstance(obj, list | str):
            return len(obj)
        if isinstance(obj, dict):
            return obj.get(printed(argument), self.undefined())
        return super().getitem(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)


def _compared(value: Any, other: Any) -> Any:
    """JavaScript turns text into a number to compare it with one, and no two lists are equal."""
    sides = [side for side in (value, other) if not isinstance(side, Undefined | None)]
    if len(sides) == 2 and not any(
        all(isinstance(s, k) for s in sides) for k in (str, int | float)
    ):
        raise Lost("A template compares values that are not both texts or both numbers")
    return None if isinstance(value, Undefined) else value


_ENGINE = _Nunjucks(undefined=ChainableUndefined, keep_trailing_newline=True, finalize=printed)
_ENGINE.globals = {"null": None}
_OWN_FILTERS: dict[str, Any] = {
    "load": lambda text: _as_in_javascript(json.loads(text)),
    "dump": lambda value: to_json(value).decode(),
}
_FILTERS: dict[str, Any] = {
    **{name: _ENGINE.filters[name] for name in ("default", "d", "first", "last", "length")},
    "upper": str.upper,
    "lower": str.lower,
    "trim": str.strip,
    "replace": str.replace,
    "capitalize": str.capitalize,
    "title": lambda text: " ".join(word.capitalize() for word in text.split(" ")),
    "join": lambda items, between="": between.join(map(printed, list.copy(items))),
    "safe": printed,
    "string": printed,
    "compared": _compared,
    **_OWN_FILTERS,
}
_ENGINE.filters |= _FILTERS


def rendered(value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: rendered(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [rendered(item, variables) for item in value]
    if not isinstance(value, str) or not re.search(r"\{[{%#]", value):
        return value
    if "env" in names_in(value) - variables.keys():
        raise Lost("A template reads `env`, and environment variables are not copied into cases")
    try:
        return _compiled(value).render(_as_in_javascript(dict(variables)))
    except Lost:
        raise
    except Exception:  # a filter can raise anything
        raise Lost("A template cannot be rendered outside promptfoo") from None


def resolved(variables: Mapping[str, Any]) -> dict[str, Any]:
    """A variable may refer to others. One that names no variable merely holds braces."""
    found = dict(variables)
    texts = [key for key, value in found.items() if isinstance(value, str) and "{" in value]
    for key in texts * 5:  # promptfoo's number of rounds
        if (named := _REFERENCE.search(found[key])) and named[1] in found:
            found[key] = found[key].replace(named[0], printed(found[named[1]]), 1)
    for key in texts:
        try:
            is_template = names_in(found[key]) <= {*found, "env"}
        except Lost:
            continue
        found[key] = rendered(found[key], found) if is_template else found[key]
    return found


def require_alike(
    theirs: str, variables: Mapping[str, Any], ours: str, scope: Mapping[str, Any]
) -> None:
    """Raise `Lost` unless a contract's template gives the text that promptfoo's does."""
    try:
        text = to_text(template(ours.replace("$${", "${"))(scope))
    except FieldError:
        text = None
    if text != rendered(theirs, variables):
        raise Lost("The prompt prints a variable differently here, such as a list. Make it a text")


@lru_cache(1024)
def names_in(text: str) -> frozenset[str]:
    try:
        return frozenset(meta.find_undeclared_variables(_ENGINE.parse(text)))
    except TemplateError:
        raise Lost("A template uses Nunjucks syntax or a filter that Jinja lacks") from None


def over(text: str, root: str) -> str | None:
    """The template with `{{ x }}` as `{{ ROOT.x }}`; None if a contract could not hold it."""
    names, parts, previous = names_in(text), [], ""
    if "env" in names or ("{{" not in text and ("{%" in text or "{#" in text)):
        return None
    for _, kind, token in _ENGINE.lex(text):
        if kind == "name" and previous == "|" and token in _OWN_FILTERS:
            return None
        is_variable = kind == "name" and token in names and previous not in (".", "|")
        parts.append(f"{root}.{token}" if is_variable else token)
        previous = previous if kind == "whitespace" else token
    return re.sub(r"\$(?=\{[A-Za-z_]\w*(:-[^{}]*)?\})", "$$", "".join(parts))


def with_variables(text: str) -> str:
    """`{{ env.NAME }}` as a contract writes it."""
    return _VARIABLE.sub(r"${\1}", text)


@lru_cache(1024)
def _compiled(text: str) -> Template:
    tree = _ENGINE.parse(text)
    for node in list(tree.find_all(nodes.Node)):
        is_foreign = isinstance(node, nodes.Filter) and node.name not in _FILTERS
        if is_foreign or not isinstance(node, _ALIKE):
            raise Lost(_UNLIKE)
        if isinstance(node, nodes.Compare) and node.ops[0].op not in ("in", "notin"):
            node.expr = nodes.Filter(node.expr, "compared", [node.ops[0].expr], [], None, None)
    tree.set_environment(_ENGINE)
    return _ENGINE.from_string(tree)
