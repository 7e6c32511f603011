"""A config's tests as promptfoo would run them: files read, defaults merged, lists expanded."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from shipworthy.core.encoding import to_json
from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.tables import read_table
from shipworthy.workflows.promptfoo.config import DATA, FILE, PACKAGE, Config, Lost, Node, load
from shipworthy.workflows.promptfoo.sheet import from_row

MOST_TESTS = 200_000
_KEYS = ("description", "vars", "assert", "metadata", "options")
_OPTIONS = ("disableVarExpansion", "disableDefaultAsserts", "runSerially")
_REWRITES = ("transform", "postprocess")


@dataclass
class Test:
    node: Node
    description: Any = None
    variables: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    assertions: list[Node] = field(default_factory=list)
    losses: list[tuple[Node, str]] = field(default_factory=list)

    @property
    def rewrites_output(self) -> bool:
        return any(self.options.get(key) for key in _REWRITES)


def read_tests(config: Config) -> Iterator[Test]:
    default, made = config.root.get("defaultTest"), 0
    for layers in _layers(config):
        test = Test(layers[-1])
        for layer in (default, *layers):
            inherited = len(test.assertions)
            try:
                _merge(test, config.resolved(layer), config, is_default=layer is default)
            except Lost as lost:
                test.losses.append((layer, str(lost)))
            if test.options.pop("disableDefaultAsserts", None):
                del test.assertions[:inherited]
        choices = [_choices(value, test) for value in test.variables.values()]
        if (made := made + prod(map(len, choices))) > MOST_TESTS:
            message = f"its variables combine into over {MOST_TESTS:,} tests. Split the suite"
            raise InputError(Problem(message, test.node.place))
        for values in product(*choices):
            one = replace(test, variables={}, losses=list(test.losses))
            for name, value in zip(test.variables, values, strict=True):
                try:
                    one.variables[name] = _variable(value, config)
                except Lost as lost:
                    one.losses.append((test.node, str(lost)))
            yield one


def _layers(config: Config) -> Iterator[list[Node]]:
    """For each test, what lies over `defaultTest`: a scenario's settings, and the test itself."""
    root = config.root
    yield from ([test] for test in _listed(root.get("tests"), config))
    for scenario in _listed(root.get("scenarios"), config):
        for key, node in scenario.others(("config", "tests", "description")):
            config.lose(node, f"A scenario's `{key}` has no counterpart")
        tests = [[test] for test in _listed(scenario.get("tests"), config)] or [[]]
        for settings, test in product(_listed(scenario.get("config"), config), tests):
            yield [settings, *test]
    if not root.value.get("tests") and not root.value.get("scenarios"):
        yield [root._replace(value={})]  # promptfoo then runs `defaultTest` once


def _listed(node: Node, config: Config) -> Iterator[Node]:
    for item in node.items():
        try:
            match item.value:
                case str(name) | {"path": str(name)}:
                    for path in config.files(name):
                        yield from _in_file(path)
                case dict():
                    yield from config.resolved(item).items()
                case _:
                    raise Lost("A test is a mapping or a file")
        except Lost as lost:
            config.lose(item, f"Tests are missing. {lost}")
            config.tests_missing = True


def _in_file(path: Path) -> Iterator[Node]:
    suffix = path.suffix.lower()
    if suffix in DATA:
        yield from load(path).items()
        return
    for place, row in read_table(path, os.path.relpath(path)):
        yield Node.at(row if suffix == ".jsonl" else from_row(row), path, place)


def _merge(test: Test, layer: Node, config: Config, *, is_default: bool) -> None:
    test.description = layer.mapping.get("description", test.description)
    for key, node in layer.others(_KEYS):
        reason = f"A test's `{key}` has no counterpart"
        if key == "threshold":
            reason = "A test's `threshold` on its weighted score is gone: every check must pass"
        test.losses.append((node, reason))
    options = layer.get("options")
    test.options |= options.mapping
    # The default grader becomes the contract's judge.
    for key, node in options.others((*_OPTIONS, *_REWRITES, *["provider"] * is_default)):
        test.losses.append((node, f"The option `{key}` has no counterpart"))
    test.assertions += layer.get("assert").items()
    test.metadata |= layer.get("metadata").mapping
    for given in layer.get("vars").items():
        if isinstance(given.value, str):
            for path in config.files(given.value, given.file.parent):
                test.variables |= load(path).mapping
        else:
            test.variables |= config.resolved(given).mapping


def _choices(value: Any, test: Test) -> list[Any]:
    """A list of texts makes one test for each."""
    expands = isinstance(value, list) and value and isinstance(value[0], str)
    return value if expands and not test.options.get("disableVarExpansion") else [value]


def _variable(value: Any, config: Config) -> Any:
    if not isinstance(value, str):
        return value
    if value.startswith(PACKAGE):
        raise Lost("Code that makes prompts, tests or values is not run")
    if not value.startswith(FILE):
        return value.removesuffix("\n")
    if value.lower().endswith(DATA[:2]):
        return to_json(config.content(value)).decode()
    return config.text(value)
