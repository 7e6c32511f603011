"""A case: one thing to ask the application, and what is expected of it."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

Severity: TypeAlias = Literal["routine", "high", "critical"]


class ExpectedTool(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] | None = None


class Case(Struct, omit_defaults=True, gc=False):
    id: str
    input: Any = None
    context: Any = None
    expected: Any = None
    expected_behavior: tuple[str, ...] = ()
    forbidden_behavior: tuple[str, ...] = ()
    expected_tools: tuple[ExpectedTool, ...] | None = None
    """None says nothing about tools; an empty tuple expects no call."""
    turns: tuple[Any, ...] = ()
    """User messages that follow `input` in one conversation."""
    severity: Severity = "routine"
    tags: tuple[str, ...] = ()
    eval_methods: tuple[str, ...] | None = None
    """The names of the checks that apply; None means all."""
    checks: tuple[dict[str, Any], ...] = ()
    source: str = ""
    """The name of its file. For `get` and `scope`, a column called `source` wins."""
    metadata: dict[str, Any] | None = None

    def get(self, name: str, default: Any = None) -> Any:
        """A field or a metadata column, so that a case reads like the row it came from."""
        if self.metadata and name in self.metadata:
            return self.metadata[name]
        return getattr(self, name) if name in _FIELDS else default

    def scope(self) -> dict[str, Any]:
        """The names that a template or a rule can use."""
        fields = {name: getattr(self, name) for name in _FIELDS}
        return {**fields, **(self.metadata or {})}


_FIELDS = frozenset(Case.__struct_fields__)
