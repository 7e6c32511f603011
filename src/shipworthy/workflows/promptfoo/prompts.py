"""A config's prompts, each a template or a list of chat messages."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from shipworthy.workflows.promptfoo.config import (
    DATA,
    FILE,
    Config,
    Lost,
    Node,
    is_code,
    load,
    text_of,
)

_is_path = re.compile(r"[^\s{]+\.(txt|md|j2|jsonl?|ya?ml|csv)").fullmatch
_SEPARATOR = re.compile(r"^---[ \t]*$", re.MULTILINE)


def read_prompts(config: Config) -> Iterator[tuple[Node, Any]]:
    """Each prompt's place, and the prompt or else the `Lost` that says why there is none."""
    listed = config.root.get("prompts")
    if isinstance(listed.value, dict):  # the old form maps each prompt to its label
        listed = listed._replace(value=list(listed.value))
    for node in listed.items() or [listed._replace(value="{{prompt}}")]:
        given = node.value
        try:
            if isinstance(given, dict):
                for key, other in node.others(("id", "raw", "label")):
                    config.lose(other, f"A prompt's `{key}` has no counterpart")
                given = given.get("raw") or given.get("id")
            if not isinstance(given, str):
                raise Lost("A prompt is a text or a file")
            yield from _prompts(given, node, config)
        except Lost as lost:
            yield node, lost


def _prompts(given: str, node: Node, config: Config) -> Iterator[tuple[Node, Any]]:
    if re.match(r"exec:|(?!file:)\w+://\S+$", given):
        raise Lost("A prompt from a program or a service is not fetched")
    if not (given.startswith(FILE) or _is_path(given) or (is_code(given) and " " not in given)):
        yield node, _chat(given)
        return
    for path in config.files(given):
        suffix = path.suffix.lower()
        if suffix in (".csv", ".jsonl"):
            raise Lost("Prompts in a table are not read. Put the one to gate in a text file")
        if suffix in DATA[:2] and _is_chat(messages := load(path).value):
            yield Node.at(None, path, 1), messages
        elif suffix != ".txt":
            yield Node.at(None, path, 1), _chat(text_of(path))
        else:
            line = 1
            for part in _SEPARATOR.split(text_of(path)):
                if part.strip():
                    yield Node.at(None, path, line + part.startswith("\n")), _chat(part.strip())
                line += part.count("\n")


def _chat(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if _is_chat(messages := json.loads(text)):
            return messages
    if re.match(r'\s*(\[\s*(\{%.*?%\}\s*)?\{\s*"role"|- role:)', text):
        raise Lost("A chat prompt is not valid JSON until it is rendered. Write it as plain JSON")
    return text


def _is_chat(value: Any) -> bool:
    is_list = isinstance(value, list) and bool(value)
    return is_list and all(isinstance(m, dict) and {"role", "content"} <= m.keys() for m in value)
