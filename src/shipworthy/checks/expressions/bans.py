"""Finds the places where a rule bans a text, as in `'secret' not in output.lower()`."""

import ast
from collections.abc import Iterator

_CASE_CHANGES = ("lower", "upper", "casefold", "strip")


def banned_from(node: ast.AST, must_hold: bool) -> Iterator[ast.Name]:
    """Each `output` that is searched, and in which a find can only make the rule fail."""
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            yield from banned_from(operand, not must_hold)
        case ast.BoolOp(joiner, parts):
            # `'Sorry' not in output or '555' in output` is about one reply, and bans nothing.
            if isinstance(joiner, ast.And) == must_hold or sum(map(_reads_a_turn, parts)) == 1:
                for part in parts:
                    yield from banned_from(part, must_hold)
        case ast.Call(ast.Name("any" | "all"), [ast.GeneratorExp(item) | ast.ListComp(item)]):
            yield from banned_from(item, must_hold)
        case ast.Compare(ast.Constant(part)) if not isinstance(part, str):
            pass  # `3 not in output` is about a list
        case ast.Compare(_, [ast.NotIn()], [searched]) if must_hold:
            yield from _output_in(searched)
        case ast.Compare(_, [ast.In()], [searched]) if not must_hold:
            yield from _output_in(searched)
        case ast.Compare(ast.Call(ast.Attribute(searched, "count")), [ast.Eq()], [ast.Constant(0)]):
            yield from _output_in(searched) if must_hold else ()
        case ast.Call(ast.Name("matches"), [_, searched]) if not must_hold:
            yield from _output_in(searched)


def _output_in(node: ast.AST) -> Iterator[ast.Name]:
    match node:
        case ast.Name("output"):
            yield node
        case ast.Call(ast.Attribute(inner, method), []) if method in _CASE_CHANGES:
            yield from _output_in(inner)
        case ast.Call(ast.Name("str"), [inner]):
            yield from _output_in(inner)


def _reads_a_turn(node: ast.AST) -> bool:
    names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
    return not {"input", "output", "json"}.isdisjoint(names)
