"""Contract strings that hold `{{ }}`. Only the contract is a template; data never is."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

Render: TypeAlias = Callable[[Mapping[str, Any]], Any]


def template(value: Any) -> Render:
    """Compile every template within a value. Compiling and rendering raise `FieldError`.

    A string that is one `{{ expression }}` and nothing else keeps the expression's type.
    """
    if not is_templated(value):
        return lambda _: value
    if isinstance(value, dict):
        entries = {key: template(item) for key, item in value.items()}
        return lambda scope: {key: render(scope) for key, render in entries.items()}
    if isinstance(value, list):
        items = [template(item) for item in value]
        return lambda scope: [render(scope) for render in items]
    from shipworthy.formats.jinja import compile_text

    return compile_text(value)


def is_templated(value: Any) -> bool:
    return any(True for _ in _templates_in(value))


def names_in(value: Any) -> set[str]:
    """The top-level names that the templates within a value read."""
    if not is_templated(value):
        return set()
    from shipworthy.formats.jinja import names_read

    return {name for text in _templates_in(value) for name in names_read(text)}


def _templates_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if "{{" in value:
            yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _templates_in(item)
