"""One case in the terminal: what was asked, what came back, and why it scored as it did."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from shipworthy.core.encoding import digest, to_text
from shipworthy.core.evidence import Sample
from shipworthy.core.figures import figure
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.report.private.dialogue import conversation_of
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
    alike: dict[str, list[tuple[Sample, Transcript]]] = {}
    for sample, transcript in samples:
        alike.setdefault(_likeness(sample, transcript), []).append((sample, transcript))
    for group in alike.values():
        numbers = ", ".join(str(sample.repeat + 1) for sample, _ in group)
        title = f"Samples {numbers} of {len(samples)}, alike but for timing"
        _sample(screen, *group[0], title if group[1:] else f"Sample {numbers} of {len(samples)}")
    return str(screen)


def _sample(screen: Screen, sample: Sample, transcript: Transcript, title: str) -> None:
    screen.blank()
    metrics = asdict(sample.metrics).items()
    facts = [
        f"{name} {figure(n, name).removesuffix(' ms')}" for name, n in metrics if n is not None
    ]
    state = "" if sample.state == "replied" else f"  {sample.state}: {sample.reason}"
    screen.line(Cell(title, "bold"), Cell(state, "red"))
    if facts:
        screen.prose(" · ".join(facts), style="dim")
    if said := conversation_of(transcript):
        screen.line(Cell("Conversation", "cyan"))
    for role, text in said:
        screen.line(Cell(role.capitalize(), "dim"), indent=2)
        _verbatim(screen, text, 4)
    _section(screen, "Error", transcript.error or None)
    if reply := transcript.reply:
        _section(screen, "Error", reply.error)
        if said[-1:] != [("assistant", reply.output)]:
            _section(screen, "Output", reply.output)
        if reply.tool_calls is not None:
            calls = "\n".join(_call(call, reply.tool_calls) for call in reply.tool_calls)
            _section(screen, "Tool calls", calls or "none")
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


def _likeness(sample: Sample, transcript: Transcript) -> str:
    reply = transcript.reply or Reply()
    calls = [(c.turn, c.name, c.arguments, c.result, c.ok) for c in reply.tool_calls or ()]
    shown = (
        conversation_of(transcript),
        reply.output,
        reply.error,
        calls,
        reply.retrieved,
        reply.state,
    )
    return digest((sample.reason, sample.marks, transcript.error, transcript.explanations, shown))


def _call(call: ToolCall, every: list[ToolCall]) -> str:
    result = to_text(call.result).replace("\n", " ")
    result = result if len(result) <= LONGEST_RESULT else f"{result[:LONGEST_RESULT]}…"
    unanswered = call.ok is None and call.result is None
    state = "failed " if call.ok is False else "no result" if unanswered else ""
    ending = f" → {state}{result}" if state or result else ""
    running = [other.name for other in every if other is not call and _starts_during(call, other)]
    overlap = f"\n  started before {', '.join(running)} had finished" if running else ""
    return f"turn {call.turn + 1}: {call.name}({to_text(call.arguments)}){ending}{overlap}"


def _starts_during(call: ToolCall, other: ToolCall) -> bool:
    if call.turn != other.turn or call.started is None or other.started is None:
        return False
    running = other.finished is None or call.started < other.finished
    return other.started <= call.started and running


def _section(screen: Screen, title: str, value: Any) -> None:
    if value is not None:
        screen.line(Cell(title, "cyan"))
        _verbatim(screen, to_text(value) or "(empty)", 2)


def _verbatim(screen: Screen, text: str, indent: int) -> None:
    for line in text.splitlines():
        screen.line(line, indent=indent)
