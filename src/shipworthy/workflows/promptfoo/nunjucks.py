"""promptfoo's Nunjucks templates, read as the Jinja that they nearly are."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, Undefined, meta
from jinja2.sandbox import SandboxedEnvironment

from shipworthy.core.encoding import to_json, to_text
from shipworthy.workflows.promptfoo.config import Lost

_VARIABLE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")
_ENGINE = SandboxedEnvironment(
    undefined=ChainableUndefined,
    keep_trailing_newline=True,
    finalize=lambda value: "" if isinstance(value, Undefined) else to_text(value),
)
_ENGINE.globals.clear()
_OWN_FILTERS: dict[str, Any] = {"load": json.loads, "dump": lambda value: to_json(value).decode()}
_ENGINE.filters |= _OWN_FILTERS


def rendered(value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: rendered(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [rendered(item, variables) for item in value]
    if not isinstance(value, str) or not ("{{" in value or "{%" in value):
        return value
    if "env" in names_in(value) - variables.keys():
        raise Lost("A template reads `env`, and environment variables are not copied into cases")
    try:
        return _compiled(value).render(variables)
    except Exception:  # a filter or a method can raise anything
        raise Lost("A template cannot be rendered outside promptfoo") from None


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
    return _ENGINE.from_string(text)
