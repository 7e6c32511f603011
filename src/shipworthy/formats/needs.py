"""What a template cannot be filled without."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, meta, nodes

_GUARDS = ("default", "d", "defined", "undefined")


def needs_of(value: Any) -> set[str]:
    """The names, and keys of `context`, that templates within a value read with no fallback."""
    if isinstance(value, dict | list):
        return set[str]().union(
            *map(needs_of, value.values() if isinstance(value, dict) else value)
        )
    if not (isinstance(value, str) and "{{" in value):
        return set()
    tree = Environment().parse(value)
    names = meta.find_undeclared_variables(tree)
    read = {path for node in tree.find_all(nodes.Expr) for path in _paths(node)}
    guards = (node for node in tree.find_all(nodes.Expr) if _is_guard(node))
    spared = {path for guard in guards for path in _paths(next(guard.iter_child_nodes()))}
    return {path for path in read - spared if path.partition(".")[0] in names}


def _is_guard(node: nodes.Node) -> bool:
    """Also a call, since `context.get` is a method and no key."""
    if isinstance(node, nodes.Filter | nodes.Test):
        return node.name in _GUARDS and node.node is not None
    return isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr)


def _paths(node: nodes.Node) -> Iterator[str]:
    match node:
        case nodes.Name(name=name):
            yield name
        case (
            nodes.Getattr(node=nodes.Name(name="context"), attr=key)
            | nodes.Getitem(node=nodes.Name(name="context"), arg=nodes.Const(value=str(key)))
        ):
            yield f"context.{key}"
