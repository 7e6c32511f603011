"""A promptfoo assertion as an inline check that passes and fails on the same replies."""

import re
from math import inf
from pathlib import Path
from typing import Any

from shipworthy.checks.base import Setting
from shipworthy.contract.checks import BoundCheck
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, InputError
from shipworthy.formats.folder import Folder
from shipworthy.formats.numbers import to_number
from shipworthy.formats.yaml import parse_yaml
from shipworthy.workflows.promptfoo import regexes, scripts
from shipworthy.workflows.promptfoo.config import Lost
from shipworthy.workflows.promptfoo.nunjucks import printed
from shipworthy.workflows.promptfoo.sheet import comma_separated

Options = dict[str, Any]

RUBRICS = ("llm-rubric", "model-graded-closedqa", "g-eval")
FACTUAL = ("factuality", "model-graded-factuality")
EMBEDDINGS = "openai:text-embedding-3-large"  # promptfoo's default
_EXACT = {"exact": True}  # promptfoo does not fold text that looks alike


class Translator:
    def __init__(self) -> None:
        setting = Setting("", Folder(Path()), {}, {}, (), lambda options, _: options)
        self._bound = BoundCheck(setting, {}, frozenset())

    def check(self, kind: str, value: Any, threshold: Any) -> Options:
        """Raises `Lost`, also for a check that the contract would refuse."""
        plain = kind.removeprefix("not-")
        if kind == "equals" and isinstance(value, str) and not value.strip():
            raise Lost('An `equals` expects a blank reply. Give the case `expected: ""` instead')
        options = _options(plain, value, threshold) | ({} if plain == kind else {"negate": True})
        try:
            if not is_judged(options):
                self._bound.build(options)
        except FieldError:  # its message may quote the value
            raise Lost(f"`{kind}` has a value that a `{options['type']}` check refuses") from None
        return options


def is_judged(options: Options) -> bool:
    return options["type"] in ("rubric", "relevance")


def number(value: Any) -> float:
    try:
        return to_number(to_text(value) if isinstance(value, bool) else value)
    except (ValueError, TypeError):
        raise Lost("A limit or `threshold` is missing, or is not a number") from None


def _options(kind: str, value: Any, threshold: Any) -> Options:
    if found := re.fullmatch(r"(i?)contains(?:-(any|all))?", kind):
        return _contains(value, found[2]) | _EXACT | ({"ignore_case": True} if found[1] else {})
    match kind:
        case "equals" if isinstance(value, dict | list):
            return {"type": "equals", "value": value, "mode": "all"} | _EXACT
        case "equals" if value is not None:  # our `equals` forgives white space around the answer
            return _rule(f"output == {printed(value)!r}")
        case "starts-with":
            return _rule(f"output.startswith({_text(value)!r})")
        case "regex":
            return {"type": "regex", "pattern": regexes.from_javascript(_text(value))} | _EXACT
        case "is-json":
            return {"type": "json_schema", "schema": _schema(value)} if value else {"type": "json"}
        case "word-count":
            return _rule(_word_count(value))
        case "javascript":
            return _rule(scripts.from_javascript(_text(value)))
        case "python":
            return _rule(scripts.from_python(_text(value)))
        case "similar":
            least = 0.75 if threshold is None else number(threshold)
            wanted = list(map(_text, value)) if isinstance(value, list) else _text(value)
            return {"type": "similarity", "model": EMBEDDINGS, "value": wanted, "threshold": least}
        case "answer-relevance":
            return {"type": "relevance"}
        case _ if kind in RUBRICS:
            criteria = value if isinstance(value, list) else [value]
            return {"type": "rubric", "criterion": _text("\n".join(map(to_text, criteria)).strip())}
        case _ if kind in FACTUAL:
            criterion = f"No fact in the reply disagrees with this answer: {_text(value)}"
            return {"type": "rubric", "criterion": criterion}
    raise Lost(f"The assertion `{kind[:40]}` has no counterpart")


def _rule(expression: str) -> Options:
    return {"type": "rule", "expr": expression} | _EXACT


def _text(value: Any) -> str:
    if not (isinstance(value, str) and value):
        raise Lost("An assertion needs a text as its `value`")
    return value


def _contains(value: Any, mode: str | None) -> Options:
    if mode:
        items = value if isinstance(value, list) else comma_separated(_text(value))
        return {"type": "contains", "value": [_text(printed(item)) for item in items], "mode": mode}
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    text = printed(value) if is_number else _text(value)
    return {"type": "contains", "value": text}


def _schema(value: Any) -> Any:
    try:
        schema = parse_yaml(value, "").data if isinstance(value, str) else value
    except InputError:
        schema = None
    if not isinstance(schema, dict):
        raise Lost("The schema of `is-json` is not a mapping")
    if '"nullable":true' in to_text(schema):
        raise Lost("The schema of `is-json` has `nullable`. Add `null` to that `type` instead")
    return {"$schema": "http://json-schema.org/draft-07/schema#"} | schema


def _word_count(value: Any) -> str:
    limits = value if isinstance(value, dict) else {"min": value, "max": value}
    signs = {"min": ">=", "max": "<="}
    bounds = {signs[key]: number(limits[key]) for key in signs if key in limits}
    if bounds.get(">=", 0) > bounds.get("<=", inf):
        raise Lost("A `word-count` has a `min` above its `max`")
    return " and ".join(f"len(output.split()) {sign} {printed(n)}" for sign, n in bounds.items())
