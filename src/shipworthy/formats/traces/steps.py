"""A trace's spans as steps. Layers of instrumentation report one call several times, nested."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from shipworthy.formats.paths import pick
from shipworthy.formats.traces import content
from shipworthy.formats.traces.spans import Span

_KINDS = {
    **dict.fromkeys(("chat", "text_completion", "completion", "generate_content"), "model"),
    **dict.fromkeys(("call_llm", "llm"), "model"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("retrieval", "retriever"), "retrieval"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent"), "agent"),
    **dict.fromkeys(("chain", "workflow", "task"), "chain"),
    **dict.fromkeys(("guardrail", "guardrail_check", "apply_guardrail", "reranker"), "aid"),
    "evaluator": "evaluator",
}
_NAMED_BY = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")
_MODEL_SIGNS = (
    *("gen_ai.request.model", "gen_ai.response.model", "llm.model_name"),
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
)
_CALLS = ("model", "embedding", "tool", "retrieval")
_SERVING = ("tool", "retrieval", "aid")


@dataclass(eq=False)
class Step:
    span: Span
    kind: str
    """One of `_KINDS`' values; empty for plumbing and for a span that only wraps a call."""
    parent: "Step | None"
    within: "Step | None"
    """The nearest call or agent around this step."""
    aside: bool
    """It runs inside a tool, retriever or guardrail, so it does not speak for the application."""
    wrapped: "list[Step]" = field(default_factory=list)
    absorbed: bool = False
    """Another step carries what this one reported."""

    @cached_property
    def inputs(self) -> list[content.Message]:
        return content.inputs(self.span)

    @cached_property
    def outputs(self) -> list[content.Message]:
        return content.outputs(self.span)

    @cached_property
    def agent(self) -> "Step | None":
        return next((step for step in self.lineage() if step.kind == "agent"), None)

    @property
    def tool(self) -> str:
        name = self.get("gen_ai.tool.name", "tool.name", "traceloop.entity.name")
        return str(name or self.span.name.removeprefix("execute_tool "))

    def get(self, *names: str) -> Any:
        return pick(self.span.attributes, *names)

    def lineage(self) -> "Iterator[Step]":
        """This step and those around it, from the inside out."""
        step: Step | None = self
        while step:
            yield step
            step = step.parent


def steps_of(spans: dict[str, Span]) -> list[Step] | None:
    """Parents before children, each call once, evaluators left out. None if parents form a loop."""
    children: dict[str, list[Span]] = defaultdict(list)
    for span in sorted(spans.values(), key=lambda span: span.start, reverse=True):
        children[span.parent if span.parent in spans else ""].append(span)
    steps: list[Step] = []
    waiting: list[tuple[Span, Step | None]] = [(span, None) for span in children[""]]
    while waiting:
        steps.append(step := _step(*waiting.pop()))
        waiting += [(child, step) for child in children[step.span.id]]
    if len(steps) < len(spans):
        return None
    steps = [step for step in steps if step.kind != "evaluator"]
    _fold(steps)
    return steps


def _step(span: Span, parent: Step | None) -> Step:
    if parent is None:
        return Step(span, _kind(span), None, None, False)
    kind = "evaluator" if parent.kind == "evaluator" else _kind(span)
    within = parent if parent.kind in (*_CALLS, "agent") else parent.within
    return Step(span, kind, parent, within, parent.aside or parent.kind in _SERVING)


def _kind(span: Span) -> str:
    attributes = span.attributes
    if str(attributes.get("gen_ai.tool.name")).startswith("(merged"):
        return ""  # Google ADK's summary of parallel calls, which have their own spans
    named = [attributes[key] for key in (*_NAMED_BY, "llm.request.type") if key in attributes]
    if not named:
        return "model" if pick(attributes, *_MODEL_SIGNS) is not None else ""
    return next(filter(None, (_KINDS.get(str(name).lower()) for name in named)), "")


def _fold(steps: list[Step]) -> None:
    """Keep the innermost report of a call, and give it what only the outer ones say."""
    last_with_id: dict[str, Step] = {}
    for step in steps:
        outer = step.within
        alike = outer and step.kind == outer.kind != "agent"
        if outer and alike and (step.kind != "tool" or step.tool == outer.tool):
            outer.wrapped.append(step)
    for outer in steps:
        if outer.kind == "retrieval":  # an outer retriever filters or reranks, and its list counts
            for inner in outer.wrapped:
                inner.absorbed = True
        elif len(outer.wrapped) == 1:
            _absorb(outer.wrapped[0], outer)
        elif outer.wrapped:
            outer.kind = ""
    for step in steps:
        if step.absorbed:
            step.kind = ""
        # Two instrumentations may also report one call side by side.
        elif step.kind == "model" and (name := step.get("gen_ai.response.id")):
            twin = last_with_id.get(str(name))
            if twin and twin.span.start <= step.span.start < step.span.end <= twin.span.end:
                _absorb(step, twin)
            last_with_id[str(name)] = step


def _absorb(inner: Step, outer: Step) -> None:
    inner.span.attributes = outer.span.attributes | inner.span.attributes
    inner.span.events = inner.span.events or outer.span.events
    inner.span.error = inner.span.error or outer.span.error
    inner.span.ok = inner.span.ok or outer.span.ok
    inner.aside = outer.aside
    outer.kind, outer.absorbed = "", True
