"""One case in the terminal: what was asked, what came back, and why it scored as it did."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from shipworthy.core.encoding import to_text
from shipworthy.core.evidence import Sample
from shipworthy.core.figures import figure
from shipworthy.core.reply import ToolCall
from shipworthy.report.screen import Cell, Screen
from shipworthy.transcripts.records import Transcript

LONGEST_RESULT = 300
_SIGNS: dict[float | None, tuple[str, str]] = {
    None: ("?", "yellow"),
    1: ("✓", "green"),
    0: ("✗", "red"),
}
_ASKED = (
    "input",
    "turns",
    "context",
    "expected",
    "expected_behavior",
    "forbidden_behavior",
    "expected_tools",
)


def render_case(run: str, samples: Sequence[tuple[Sample, Transcript]], screen: Screen) -> str:
    case = samples[0][1].case
    facts = [case.severity, *case.tags, f"from {case.source}", f"run {run}"]
    screen.line(Cell(f"Case {case.id}", "bold"), Cell(f"  {' · '.join(facts)}", "dim"))
    for field in _ASKED:
        _section(screen, field.replace("_", " ").capitalize(), getattr(case, field) or None)
    for sample, transcript in samples:
        _sample(screen, sample, transcript, len(samples))
    return str(screen)


def _sample(screen: Screen, sample: Sample, transcript: Transcript, of: int) -> None:
    screen.blank()
    metrics = asdict(sample.metrics).items()
    facts = [
        f"{name} {figure(n, name).removesuffix(' ms')}" for name, n in metrics if n is not None
    ]
    state = "" if sample.state == "replied" else f"  {sample.state}: {sample.reason}"
    screen.line(Cell(f"Sample {sample.repeat + 1} of {of}", "bold"), Cell(state, "red"))
    if facts:
        screen.prose(" · ".join(facts), style="dim")
    _section(screen, "Error", transcript.error or None)
    if reply := transcript.reply:
        _section(screen, "Error", reply.error)
        _section(screen, "Output", reply.output)
        if reply.tool_calls is not None:
            _section(screen, "Tool calls", "\n".join(map(_call, reply.tool_calls)) or "none")
        if reply.retrieved is not None:
            _section(screen, "Retrieved", "\n".join(map(to_text, reply.retrieved)) or "nothing")
        _section(screen, "State", reply.state)
    if sample.marks:
        screen.line(Cell("Checks", "cyan"))
    for name, mark in sample.marks.items():
        sign, color = _SIGNS.get(mark.value, ("·", ""))
        score = "unscored" if mark.value is None else figure(mark.value)
        screen.line(
            Cell(f"{sign} ", color), f"{name}  {score}  ", Cell(mark.reason, color), indent=2
        )
        _verbatim(screen, transcript.explanations.get(name, ""), 6)


def _call(call: ToolCall) -> str:
    result = to_text(call.result).replace("\n", " ")
    result = result if len(result) <= LONGEST_RESULT else f"{result[:LONGEST_RESULT]}…"
    state = {True: "", False: "failed ", None: "no result "}[call.ok]
    ending = f" → {state}{result}" if state or result else ""
    return f"turn {call.turn + 1}: {call.name}({to_text(call.arguments)}){ending}"


def _section(screen: Screen, title: str, value: Any) -> None:
    if value is not None:
        screen.line(Cell(title, "cyan"))
        _verbatim(screen, to_text(value) or "(empty)", 2)


def _verbatim(screen: Screen, text: str, indent: int) -> None:
    for line in text.splitlines():
        screen.line(line, indent=indent)
