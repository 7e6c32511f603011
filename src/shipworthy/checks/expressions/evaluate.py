"""Evaluates a rule on one reply, and tells the reply's faults from the rule's."""

import ast
from collections.abc import Callable, Iterator, Mapping
from time import monotonic
from typing import Any, TypeAlias

from msgspec import Struct
from simpleeval import EvalWithCompoundTypes

from shipworthy.checks.expressions.builtins import (
    BOUNDED_METHODS,
    FOLDED_FUNCTIONS,
    FOLDED_METHODS,
    FOLDED_OPERATORS,
    FUNCTIONS,
    OPERATORS,
    limit_size,
)
from shipworthy.checks.expressions.parse import Expression
from shipworthy.checks.subject import Mismatch
from shipworthy.core.case import Case
from shipworthy.core.errors import Unavailable
from shipworthy.formats.paths import ABSENT

Names: TypeAlias = Mapping[str, Callable[[Any], Any]]
"""How each name of a rule is read from what the rule is about."""

TIME_LIMIT = 1.0
"""Seconds for one evaluation."""

_NONE_GIVEN: Mapping[ast.AST, Any] = {}
_DATA = frozenset({"json", "tool_calls"})
_ANSWER = _DATA | {"output"}
_SIZED = (str, list, tuple, set, dict)
_PATHS = (ast.Name, ast.Attribute, ast.Subscript)


class Evaluator(EvalWithCompoundTypes):  # type: ignore[misc]
    def __init__(self, expression: Expression, names: Names, exact: bool = False) -> None:
        self._functions = FUNCTIONS if exact else FUNCTIONS | FOLDED_FUNCTIONS
        self._methods = BOUNDED_METHODS if exact else BOUNDED_METHODS | FOLDED_METHODS
        super().__init__(OPERATORS if exact else OPERATORS | FOLDED_OPERATORS, dict(FUNCTIONS))
        self._expression, self._names = expression, names
        self.nodes |= {
            ast.Constant: lambda node: node.value,
            ast.GeneratorExp: self._generate,
            ast.ListComp: lambda node: list(self._generate(node)),
            ast.SetComp: lambda node: set(self._generate(node)),
            ast.DictComp: lambda node: dict(self._generate(node)),
        }

    def run(self, subject: Any, given: Mapping[ast.AST, Any] = _NONE_GIVEN) -> Any:
        """`given` has the values of single names, in place of the usual ones."""
        self._subject, self._given = subject, given
        self._deadline = monotonic() + TIME_LIMIT
        self._bound: dict[str, Any] = {}
        return self._eval(self._expression.tree)

    def _eval(self, node: ast.AST) -> Any:
        # The library would search every value for modules and functions. A rule reaches only
        # keys, record fields and the listed methods, so that costly search has nothing to find.
        try:
            return self.nodes[type(node)](node)
        except (Mismatch, Unavailable):
            raise
        except Exception as error:
            raise self._blame(node, error) from None

    def _eval_name(self, node: ast.Name) -> Any:
        if node.id in self._bound:
            return self._bound[node.id]
        if node in self._given:
            return self._given[node]
        read = self._names.get(node.id)
        return read(self._subject) if read else self._functions[node.id]

    def _eval_attribute(self, node: ast.Attribute) -> Any:
        return _member(self._eval(node.value), node.attr)

    def _eval_subscript(self, node: ast.Subscript) -> Any:
        owner, key = self._eval(node.value), self._eval(node.slice)
        return _member(owner, key) if isinstance(key, str) else owner[key]

    def _eval_call(self, node: ast.Call) -> Any:
        arguments = list(map(self._eval, node.args))
        keywords = dict(map(self._eval_keyword, node.keywords)) if node.keywords else {}
        if not isinstance(node.func, ast.Attribute):
            name: str = node.func.id  # type: ignore[attr-defined]
            if name == "len" and arguments and isinstance(arguments[0], dict):
                _refuse_as_text(node.args[0])
            return self._functions[name](*arguments, **keywords)
        owner, name = self._eval(node.func.value), node.func.attr
        method = getattr(owner, name)
        if name in self._methods:
            return self._methods[name](owner, *arguments, **keywords)
        return method(*arguments, **keywords)

    def _generate(self, node: Any) -> Iterator[Any]:
        """The items of a comprehension, lazily, so that `any` and `all` stop early."""
        return self._items(node, dict(self._bound))

    def _items(self, node: Any, bound: dict[str, Any]) -> Iterator[Any]:
        size = 0
        for _ in self._loop(node.generators, bound):
            if isinstance(node, ast.DictComp):
                key, item = self._within(bound, node.key), self._within(bound, node.value)
            else:
                key, item = ABSENT, self._within(bound, node.elt)
            if isinstance(item, _SIZED):
                limit_size(size := size + len(item))
            yield item if key is ABSENT else (key, item)

    def _loop(self, loops: list[ast.comprehension], bound: dict[str, Any]) -> Iterator[None]:
        loop, inner = loops[0], loops[1:]
        try:
            for item in self._within(bound, loop.iter):
                if monotonic() > self._deadline:
                    message = f"The rule took over {TIME_LIMIT:g} s."
                    raise Unavailable(message, reason="rule_timeout")
                _bind(loop.target, item, bound)
                if not loop.ifs or all(self._within(bound, test) for test in loop.ifs):
                    yield from self._loop(inner, bound) if inner else (None,)
        except (TypeError, ValueError) as error:
            raise self._blame(loop, error) from None

    def _within(self, bound: dict[str, Any], node: ast.AST) -> Any:
        outer, self._bound = self._bound, bound
        try:
            return self._eval(node)
        finally:
            self._bound = outer

    def _blame(self, node: ast.AST, error: Exception) -> Exception:
        """A failure if the reply lacks the shape that the rule reads; otherwise unscored."""
        origins = self._expression.origins
        message = f"`{ast.unparse(node).strip()}` raised {type(error).__name__}: {error}"
        if (
            isinstance(node, ast.Attribute | ast.Subscript)
            and origins[node.value] & _ANSWER
            and not isinstance(error, AttributeError)
        ):
            return Mismatch("field_missing", message)
        if (
            isinstance(error, TypeError | ValueError | AttributeError)
            and origins[node] <= _ANSWER  # with the case's data in play, either could be wrong
            and any(isinstance(part, _PATHS) and origins[part] & _DATA for part in _operands(node))
        ):
            return Mismatch("wrong_type", message)
        return Unavailable(message, reason="rule_error")


def _refuse_as_text(node: ast.AST) -> None:
    if isinstance(node, ast.Name) and node.id == "output":
        message = "The output is an object. Measure `len(output.NAME)`, or its keys: `len(json)`."
        raise Unavailable(message, reason="object_output")


def _member(owner: Any, name: str) -> Any:
    if isinstance(owner, dict | Case | Mapping):
        if (found := owner.get(name, ABSENT)) is not ABSENT:
            return found
    elif isinstance(owner, Struct):
        if name not in owner.__struct_fields__:  # records have fixed fields, so the rule is wrong
            raise AttributeError(f"choose from {', '.join(owner.__struct_fields__)}")
        return getattr(owner, name)
    raise KeyError(name)


def _bind(target: Any, value: Any, bound: dict[str, Any]) -> None:
    if isinstance(target, ast.Name):
        bound[target.id] = value
    else:
        for part, item in zip(target.elts, value, strict=True):
            _bind(part, item, bound)


def _operands(node: ast.AST) -> list[ast.expr]:
    """The parts whose type alone can make an operation fail."""
    match node:
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.BinOp(left, _, right):
            return [left, right]
        case (
            ast.UnaryOp(_, operand)
            | ast.comprehension(_, operand)
            | ast.Call(ast.Attribute(operand))
            | ast.Call(_, [operand], [])
            | ast.Call(ast.Name("round"), [operand, _])
            | ast.Call(ast.Name("matches"), [_, operand])
        ):
            return [operand]
    return []
