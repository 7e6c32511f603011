"""Validates a rule before any call is made, and works out what each part of it reads."""

import ast
import warnings
from collections.abc import Collection, Mapping
from typing import NoReturn, TypeAlias

from shipworthy.checks.expressions.builtins import FUNCTIONS, METHODS, OPERATORS
from shipworthy.core.errors import FieldError, did_you_mean

Origins: TypeAlias = frozenset[str]
"""The names, such as `json` or `expected`, that a value was computed from."""

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ALLOWED = (
    *(ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr, ast.FormattedValue),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.And, ast.Or, *OPERATORS),
    *(ast.Attribute, ast.Subscript, ast.Slice, ast.keyword, ast.Load),
)


class Expression:
    def __init__(self, tree: ast.expr, known: Collection[str]) -> None:
        self.tree, self._known = tree, known
        self.origins: dict[ast.AST, Origins] = {}
        self.columns: set[str] = set()
        """Each X of `case.X`."""
        names = self._visit(tree, {})
        self.needs_expected = "expected" in names and not any(map(_allows_blank, ast.walk(tree)))

    @property
    def reply_reads(self) -> int:
        """How often it names a part of the reply."""
        parts = {*self._known} - {"input", "expected", "context", "case"}
        return sum(isinstance(node, ast.Name) and node.id in parts for node in ast.walk(self.tree))

    def _visit(self, node: ast.AST, bound: Mapping[str, Origins]) -> Origins:
        self.origins[node] = found = self._origins(node, bound)
        if "case" not in bound and (column := _column(node)):
            self.columns.add(column)
        return found

    def _origins(self, node: ast.AST, bound: Mapping[str, Origins]) -> Origins:
        if isinstance(node, ast.Name):
            return _name(node.id, bound, self._known)
        parts = list(ast.iter_child_nodes(node))
        if isinstance(node, _COMPREHENSIONS):
            bound = dict(bound)
            for loop in node.generators:
                self.origins[loop] = source = self._visit(loop.iter, bound)
                bound.update(dict.fromkeys(_targets(loop.target), source))
                parts.remove(loop)
                parts.extend(loop.ifs)
            sources = (self.origins[loop] for loop in node.generators)
            return frozenset().union(*sources, *(self._visit(part, bound) for part in parts))
        if isinstance(node, ast.Call):
            parts = [*_receiver(node.func), *node.args, *node.keywords]
        elif not isinstance(node, _ALLOWED) or _is_unsupported(node):
            _refuse(f"a rule cannot use `{ast.unparse(node) or '@'}`. Write a `python` check")
        return frozenset().union(*(self._visit(part, bound) for part in parts))


def parse(text: str, known: Collection[str]) -> Expression:
    if not text.strip():
        _refuse("is empty")
    try:
        with warnings.catch_warnings(action="ignore"):  # "\d" in a pattern is meant as written
            # In brackets, so that it may span lines.
            return Expression(ast.parse(f"({text}\n)", mode="eval").body, known)
    except SyntaxError as error:
        _refuse(f"is not a Python expression: {error.msg}")
    except (ValueError, RecursionError, MemoryError):
        _refuse("is nested too deeply, or holds a control character")


def _name(name: str, bound: Mapping[str, Origins], known: Collection[str]) -> Origins:
    if name in bound:
        return bound[name]
    if name in known:
        return frozenset([name])
    if name not in FUNCTIONS:
        choices = [*known, *bound, "True", "False", "None"]
        hint = did_you_mean("None" if name == "null" else name, choices)
        column = f" A column of the case is written `case.{name}`" if "case" in known else ""
        _refuse(f"unknown name `{name}`. {hint}{column}")
    return frozenset()


def _receiver(function: ast.expr) -> list[ast.expr]:
    """What a method is called on; nothing for a function."""
    if isinstance(function, ast.Attribute):
        if function.attr not in METHODS:
            _refuse(f"unknown method `{function.attr}`. {did_you_mean(function.attr, METHODS)}")
        return [function.value]
    if (name := ast.unparse(function)) not in FUNCTIONS:
        _refuse(f"unknown function `{name}`. {did_you_mean(name, FUNCTIONS)}")
    return []


def _targets(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for item in target.elts for name in _targets(item)]
    if not isinstance(target, ast.Name):
        _refuse(f"`for` takes names, not `{ast.unparse(target)}`")
    return [target.id]


def _is_unsupported(node: ast.AST) -> bool:
    match node:
        case ast.FormattedValue():
            return node.format_spec is not None or node.conversion != -1
        case ast.keyword(arg=None):
            return True
    return False


def _column(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(ast.Name("case"), column):
            return column
        case ast.Subscript(ast.Name("case"), ast.Constant(str(column))):
            return column
        case ast.Call(ast.Attribute(ast.Name("case"), "get"), [ast.Constant(str(column)), *_]):
            return column
    return None


def _allows_blank(node: ast.AST) -> bool:
    """Whether the rule itself asks if there is an `expected`."""
    match node:
        case (
            ast.Compare(ast.Name("expected"), _, [ast.Constant(None)])
            | ast.UnaryOp(ast.Not(), ast.Name("expected"))
            | ast.IfExp(ast.Name("expected"))
        ):
            return True
    return False


def _refuse(message: str) -> NoReturn:
    raise FieldError("expr", message) from None
