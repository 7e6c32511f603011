"""Shipworthy decides whether a change to an LLM application may ship."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from shipworthy.api import arun, decide, run
    from shipworthy.checks.base import Check
    from shipworthy.checks.subject import Subject
    from shipworthy.core.case import Case
    from shipworthy.core.errors import InputError, Unavailable
    from shipworthy.core.finding import Decision, Finding
    from shipworthy.core.reply import Reply, ToolCall, Usage
    from shipworthy.core.score import Score

__all__ = [
    "Case",
    "Check",
    "Decision",
    "Finding",
    "InputError",
    "Reply",
    "Score",
    "Subject",
    "ToolCall",
    "Unavailable",
    "Usage",
    "arun",
    "decide",
    "run",
]

# Lazy, so that an application which imports only `Reply` pays for nothing else.
_HOMES = {
    "Case": "core.case",
    "Check": "checks.base",
    "Decision": "core.finding",
    "Finding": "core.finding",
    "InputError": "core.errors",
    "Reply": "core.reply",
    "Score": "core.score",
    "Subject": "checks.subject",
    "ToolCall": "core.reply",
    "Unavailable": "core.errors",
    "Usage": "core.reply",
    "arun": "api",
    "decide": "api",
    "run": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'shipworthy' has no attribute {name!r}")
    return getattr(import_module(f"shipworthy.{_HOMES[name]}"), name)
