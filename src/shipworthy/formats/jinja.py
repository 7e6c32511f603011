"""The Jinja dialect behind `formats.templates`, apart because it is slow to import."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, UndefinedError, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.formats.numbers import to_number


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
        return super().call_binop(context, operator, left, right)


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


def _evaluator(text: str) -> Callable[[dict[str, Any]], Any]:
    match _DIALECT.parse(text).body:
        case [nodes.Output(nodes=[only])] if text.startswith("{{") and text.endswith("}}"):
            if isinstance(only, nodes.Name):
                return lambda scope: scope.get(only.name, StrictUndefined(name=only.name))
            source = text[2:-2].removeprefix("-").removesuffix("-")
            return _DIALECT.compile_expression(source, undefined_to_none=False)
    return _DIALECT.from_string(text).render
