"""The Jinja dialect behind `formats.templates`, apart because it is slow to import."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache
from time import monotonic
from typing import Any

from jinja2 import (
    StrictUndefined,
    TemplateSyntaxError,
    Undefined,
    UndefinedError,
    meta,
    nodes,
    pass_context,
)
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.formats.numbers import to_number

MAX_SIZE = 32_000_000
"""The most characters or items that a template builds."""
MAX_DIGITS = 10_000
TIME_LIMIT = 1.0
_deadline: ContextVar[float] = ContextVar("deadline")


class _Dialect(SandboxedEnvironment):
    intercepted_binops = frozenset(["+", "-", "*", "/", "//", "**"])

    def getattr(self, obj: Any, attribute: str) -> Any:
        # `context.items` is the key, not the dict method.
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # A CSV cell is text, and "1.5" * 1000 must not repeat it a thousand times.
        if operator != "+" or isinstance(left, int | float) or isinstance(right, int | float):
            left, right = (_operand(side) for side in (left, right))
        match operator, left, right:
            case "**", int(base), int(exponent):
                _limit(len(str(base)) * exponent, MAX_DIGITS)
            case ("*", [*_] as items, int(times)) | ("*", int(times), [*_] as items):
                _limit(len(items) * times, MAX_SIZE)
        return super().call_binop(context, operator, left, right)


def _limit(size: int, most: int) -> None:
    if size > most:
        raise FieldError("", f"the template's value is too large: over {most:,} long")


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if monotonic() > _deadline.get():
            raise FieldError("", f"the template's loops took over {TIME_LIMIT:g} s")
        yield item


def _operand(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return to_number(value)
    except ValueError as error:
        raise FieldError("", f"a value in the template's arithmetic {error}") from None


def _printed(value: Any) -> Any:
    return value if isinstance(value, Undefined) else to_text(value)


_DIALECT = _Dialect(undefined=StrictUndefined, keep_trailing_newline=True, finalize=_printed)
_DIALECT.globals.clear()
_DIALECT.filters["timed"] = pass_context(lambda _, items: _timed(items))


@cache
def compile_text(text: str) -> Callable[[Mapping[str, Any]], Any]:
    names = names_read(text)
    evaluate = _evaluator(text)

    def render(scope: Mapping[str, Any]) -> Any:
        try:
            value = evaluate({name: scope[name] for name in names if name in scope})
            if isinstance(value, Undefined):
                str(value)  # raises, naming what is missing
        except FieldError:
            raise
        except UndefinedError:
            unknown = sorted(names - scope.keys())
            if not unknown:
                raise FieldError("", f"`{text}` reads a key that is not there") from None
            hint = did_you_mean(unknown[0], scope)
            raise FieldError("", f"`{text}` reads the unknown `{unknown[0]}`. {hint}") from None
        except Exception as error:  # its message may quote the data
            raise FieldError("", f"`{text}` raised {type(error).__name__}") from None
        return value

    return render


def names_read(text: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_DIALECT.parse(text))
    except TemplateSyntaxError as error:
        hint = "Map a name with spaces under `fields`. For literal braces write {{ '{{' }}."
        raise FieldError("", f"invalid template: {error.message} {hint}") from None
    except RecursionError:
        raise FieldError("", "the template is nested too deep") from None


def _evaluator(text: str) -> Callable[[dict[str, Any]], Any]:
    tree = _DIALECT.parse(text)
    match tree.body:
        case [nodes.Output(nodes=[only])] if text.startswith("{{") and text.endswith("}}"):
            if isinstance(only, nodes.Name):
                return lambda scope: scope.get(only.name, StrictUndefined(name=only.name))
            source = text[2:-2].removeprefix("-").removesuffix("-")
            return _DIALECT.compile_expression(source, undefined_to_none=False)
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = nodes.Filter(loop.iter, "timed", [], [], None, None, lineno=loop.lineno)
    tree.set_environment(_DIALECT)
    generate = _DIALECT.from_string(tree).generate

    def evaluate(scope: dict[str, Any]) -> str:
        _deadline.set(monotonic() + TIME_LIMIT)
        pieces, size = [], 0
        for piece in generate(scope):
            _limit(size := size + len(piece), MAX_SIZE)
            pieces.append(piece)
        return "".join(pieces)

    return evaluate
