"""The one-line JavaScript and Python assertions that mean the same as a `rule`."""

import ast
import re

from shipworthy.workflows.promptfoo.config import Lost

_TEXT = r"""(?P<text>'[^'\\\n]*'|"[^"\\\n]*")"""
_TERM = re.compile(
    r"\s*(?P<not>!)?output(?P<steps>(?:\.(?:toLowerCase|toUpperCase|trim)\(\))*)"
    rf"(?:(?:\.(?P<method>includes|startsWith|endsWith)\(|\s*(?P<equal>[!=]=)=\s*){_TEXT}"
    r"(?(method)\))|\.length\s*(?P<sign>[<>]=?|[!=]=)=?\s*(?P<size>0|[1-9]\d*))"
    r"\s*(?P<join>&&|\|\||;?\s*\Z)"
)
_LENGTH = "len({0}) + sum(c > '\\uffff' for c in {0})"  # an emoji is two in JavaScript
_STEPS = {"toLowerCase": "lower", "toUpperCase": "upper", "trim": "strip"}


def from_javascript(code: str) -> str:
    """Tests of the output's text and length, joined by `&&` and `||`."""
    parts, end = [], 0
    code = _one_line(code.rstrip())
    while (term := _TERM.match(code, end)) and (term["method"] or not term["not"]):
        subject = "output" + re.sub(r"\w+", lambda name: _STEPS[name[0]], term["steps"])
        if term["method"] == "includes":
            test = f"{term['text']} in {subject}"
        elif term["method"]:
            test = f"{subject}.{term['method'].lower()}({term['text']})"
        elif term["equal"]:
            test = f"{subject} {term['equal']} {term['text']}"
        else:
            test = f"{_LENGTH.format(subject)} {term['sign']} {term['size']}"
        parts.append(f"not ({test})" if term["not"] else test)
        if not (join := {"&&": "and", "||": "or"}.get(term["join"])):
            return " ".join(parts)
        parts.append(join)
        end = term.end()
    raise Lost(
        "This `javascript` is not a plain test of text. Write it as a `rule` or `python` check"
    )


def from_python(code: str) -> str:
    """An expression over `output` that can only be true or false: promptfoo also takes scores."""
    code = _one_line(code)
    try:
        tree = ast.parse(code.strip(), mode="eval")
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        if _is_boolean(tree.body) and names.isdisjoint(("context", "json")):
            return code.strip()
    except (SyntaxError, ValueError, RecursionError):
        pass
    raise Lost("This `python` is not one true-or-false expression. Write it as a `python` check")


def _one_line(code: str) -> str:
    if "\n" in code:  # promptfoo then adds no `return`
        raise Lost("A script of several lines is not converted. Write it as a `python` check")
    return code


def _is_boolean(node: ast.expr) -> bool:
    match node:
        case ast.BoolOp(values=values):
            return all(map(_is_boolean, values))
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            return name in ("all", "any", "bool", "startswith", "endswith") or name[:2] == "is"
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
    return False
