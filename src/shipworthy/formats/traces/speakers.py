"""The model calls that a trace does not mark, by kind or by name, as serving another."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from shipworthy.formats.traces.steps import Step

_NAMES = ("gen_ai.agent.name", "agent.name", "traceloop.entity.name")
_CHECKS = re.compile(
    r"\b(guard(rail)?s?|moderat(ion|or|e)|judge|grader|title)\b"
    r"|\b(conversation|history|memory) summar|\bsummar\w+ (conversation|history|memory)\b"
)
_ROUTES = re.compile(r"\b(rout(er?|ing)|classif\w+|intent|triage)\b")
_GATE = re.compile(r"\b(input|output) (guard(rail)?|rail)s?$")
_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def speakers_of(steps: list[Step]) -> list[Step]:
    models = [step for step in steps if step.kind == "model" and not step.aside]
    held = Counter(step for model in models for step in model.lineage())

    def named(model: Step, role: re.Pattern[str]) -> bool:
        # A name over all the calls is the application's, which may well be a classifier.
        own = (step for step in _up_to_agent(model) if held[step] < len(models))
        return any(role.search(name) for step in own for name in _names(step))

    gates = {step for step in held if step.parent and any(map(_GATE.search, _names(step)))}
    ungated = [model for model in models if gates.isdisjoint(model.lineage())]
    kept = [model for model in ungated if not named(model, _CHECKS)] or ungated
    routers = {model for model in kept if named(model, _ROUTES)}
    # What is classified last may be the answer itself.
    last = max((model.span.end for model in kept if model not in routers), default=0)
    return [model for model in kept if model not in routers or model.span.end > last]


def _up_to_agent(model: Step) -> Iterator[Step]:
    """An agent that was handed the conversation does not share the role of the one above it."""
    for step in model.lineage():
        yield step
        if step is model.agent:
            return


def _names(step: Step) -> list[str]:
    return [_words(str(name)) for name in (step.span.name, step.get(*_NAMES)) if name]


@lru_cache(1024)
def _words(name: str) -> str:
    """`answerWithGuardrails` is about the answer."""
    return _BOUNDARY.sub(" ", name).lower().partition(" with ")[0].strip()
