"""YAML 1.2 as plain data, with the line of every key."""

import re
from typing import Any, NamedTuple, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from shipworthy.core.encoding import TypedNumber, well_formed
from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.json import MAX_DEPTH, TOO_DEEP

KeyPath: TypeAlias = tuple[str | int, ...]

MAX_ALIASED_VALUES = 1_000_000
"""How many values aliases may expand to. A few nested ones can otherwise fill all memory."""

_TOO_DEEP = f"{TOO_DEEP}, or an alias holds itself"

# Narrower than YAML's own numbers: `007`, `+49`, `1_000` and `0x1F` are ids more often than not.
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]+)?|[1-9][eE][-+][0-9]+)")
_PADDED = re.compile(r"-?[0-9]+\.[0-9]+0")


class Document(NamedTuple):
    data: Any
    lines: dict[KeyPath, int]

    def line(self, path: KeyPath) -> int:
        """The line of the key, or of its nearest ancestor that was written down."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)


def parse_yaml(text: str, file: str) -> Document:
    builder, parser = _Builder(file), YAML(typ="safe", pure=True)  # its C parser is YAML 1.1
    parser.composer.warn_double_anchors = False  # the warning quotes the file
    try:
        node = parser.compose(text)
        return Document(builder.build(node, ()) if node else None, builder.lines)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        message = f"invalid YAML: {error.problem}. Text that holds : # {{ or [ needs quotes"
        raise InputError(Problem(message, file, mark.line + 1 if mark else "")) from None
    except YAMLError:
        raise InputError(Problem("holds a control character. Remove it", file)) from None
    except (ValueError, OverflowError, AssertionError):  # the parser has no error for these
        message = "invalid YAML: a `\\U` escape or the `%YAML` version is out of range. Remove it"
        raise InputError(Problem(message, file)) from None
    except RecursionError:
        raise InputError(Problem(_TOO_DEEP, file)) from None


class _Builder:
    def __init__(self, file: str) -> None:
        self.file = file
        self.lines: dict[KeyPath, int] = {}
        self.sizes: dict[int, int] = {}
        self.built: dict[int, Any] = {}
        self.values = self.aliased = 0

    def build(self, node: Node, path: KeyPath) -> Any:
        if len(path) > MAX_DEPTH:
            self.refuse(node, _TOO_DEEP)
        self.lines.setdefault(path, node.start_mark.line + 1)
        if id(node) in self.built:
            self.values += self.sizes[id(node)]
            self.aliased += self.sizes[id(node)]
            if self.aliased > MAX_ALIASED_VALUES:
                self.refuse(node, f"aliases expand to over {MAX_ALIASED_VALUES:,} values")
            return self.built[id(node)]
        before, self.values = self.values, self.values + 1
        value: Any
        if isinstance(node, MappingNode):
            value = self.mapping(node, path)
        elif isinstance(node, SequenceNode):
            value = [self.build(item, (*path, index)) for index, item in enumerate(node.value)]
        else:
            value = _scalar(node)
        self.built[id(node)], self.sizes[id(node)] = value, self.values - before
        return value

    def mapping(self, node: Node, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key.value, str):
                self.refuse(key, 'a key must be text. A template needs quotes: "{{ name }}"')
            if str(key.tag).endswith(":merge"):
                sources = self.build(item, (*path, "<<"))
                for source in sources if isinstance(sources, list) else [sources]:
                    if not isinstance(source, dict):
                        self.refuse(key, "`<<` merges mappings only")
                    merged = {**source, **merged}
                continue
            if key.value in own:
                self.refuse(key, f"`{key.value}` appears twice. Keep one")
            self.lines[(*path, key.value)] = key.start_mark.line + 1
            own[key.value] = self.build(item, (*path, key.value))
        return {**merged, **own}

    def refuse(self, node: Node, message: str) -> None:
        raise InputError(Problem(message, self.file, node.start_mark.line + 1))


def _scalar(node: Node) -> Any:
    kind, text = str(node.tag).rpartition(":")[2], node.value
    if kind == "null":
        return None
    if kind == "bool" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if kind == "int" and _INTEGER.fullmatch(text):
        return int(text)
    if kind == "float" and _FLOAT.fullmatch(text):
        return TypedNumber(text) if _PADDED.fullmatch(text) else float(text)
    return text if text.isascii() else well_formed(text)
