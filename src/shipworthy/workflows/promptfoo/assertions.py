"""A promptfoo assertion as an inline check that passes and fails on the same replies."""

import re
from pathlib import Path
from typing import Any

from shipworthy.checks.base import Setting
from shipworthy.contract.checks import BoundCheck
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, InputError
from shipworthy.formats.folder import Folder
from shipworthy.formats.numbers import to_number
from shipworthy.formats.yaml import parse_yaml
from shipworthy.workflows.promptfoo import scripts
from shipworthy.workflows.promptfoo.config import Lost
from shipworthy.workflows.promptfoo.sheet import comma_separated

Options = dict[str, Any]

RUBRICS = ("llm-rubric", "model-graded-closedqa", "g-eval")
FACTUAL = ("factuality", "model-graded-factuality")
EMBEDDINGS = "openai:text-embedding-3-large"  # promptfoo's default

_REGEX_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)


class Translator:
    def __init__(self) -> None:
        setting = Setting("", Folder(Path()), {}, {}, (), lambda options, _: options)
        self._bound = BoundCheck(setting, {}, frozenset())

    def check(self, kind: str, value: Any, threshold: Any) -> Options:
        """Raises `Lost`, also for a check that the contract would refuse."""
        plain = kind.removeprefix("not-")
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
        return to_number(value)
    except (ValueError, TypeError):
        raise Lost("A limit or `threshold` is missing, or is not a number") from None


def _options(kind: str, value: Any, threshold: Any) -> Options:
    if found := re.fullmatch(r"(i?)contains(?:-(any|all))?", kind):
        options: Options = {
            "type": "contains",
            "value": _texts(value) if found[2] else _text(value),
        }
        options |= {"ignore_case": True} if found[1] else {}
        return options | ({"mode": "any"} if found[2] == "any" else {})
    match kind:
        case "equals" if isinstance(value, dict | list):
            return {"type": "equals", "value": value}
        case "equals" if value is not None:  # our `equals` forgives white space around the answer
            return _rule(f"output == {to_text(value)!r}")
        case "starts-with":
            return _rule(f"output.startswith({_text(value)!r})")
        case "regex":
            # In JavaScript, `$` does not match before a final line break, and \w and \d are ASCII.
            pattern = _REGEX_PART.sub(lambda m: r"\Z" if m[0] == "$" else m[0], _text(value))
            return {
                "type": "regex",
                "pattern": "(?a)" * bool(re.search(r"\\[wdbWDB]", pattern)) + pattern,
            }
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
            wanted = value if isinstance(value, list) else _text(value)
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
    return {"type": "rule", "expr": expression}


def _text(value: Any) -> str:
    if isinstance(value, dict | list) or not to_text(value):
        raise Lost("An assertion needs a text as its `value`")
    return to_text(value)


def _texts(value: Any) -> list[str]:
    return list(map(_text, value)) if isinstance(value, list) else comma_separated(_text(value))


def _schema(value: Any) -> Any:
    try:
        schema = parse_yaml(value, "").data if isinstance(value, str) else value
    except InputError:
        schema = None
    if not isinstance(schema, dict):
        raise Lost("The schema of `is-json` is not a mapping")
    return {"$schema": "http://json-schema.org/draft-07/schema#"} | schema


def _word_count(value: Any) -> str:
    limits = value if isinstance(value, dict) else {"min": value, "max": value}
    signs = {"min": ">=", "max": "<="}
    tests = [f"len(output.split()) {signs[k]} {number(limits[k]):g}" for k in signs if k in limits]
    return " and ".join(tests)
