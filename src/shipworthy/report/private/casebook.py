"""The data behind the page's case list. Content appears as numbers into `Texts`."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any, TypeAlias

from msgspec import Struct

from shipworthy.core.case import Case, ExpectedTool
from shipworthy.core.encoding import to_text
from shipworthy.core.evidence import Metrics, Sample
from shipworthy.core.figures import figure
from shipworthy.core.finding import Finding
from shipworthy.core.reply import ToolCall
from shipworthy.core.score import PASSED, Mark
from shipworthy.report.private.dialogue import conversation_of
from shipworthy.report.private.material import Material
from shipworthy.report.private.texts import Texts
from shipworthy.transcripts.records import Transcript

Text: TypeAlias = int | None
Keep: TypeAlias = Callable[[Any], Text]


class Call(Struct, array_like=True, gc=False):
    name: Text
    arguments: Text
    result: Text
    ok: bool | None
    turn: int
    started: float | None
    finished: float | None


class Content(Struct, omit_defaults=True, gc=False):
    output: Text = None
    conversation: list[tuple[str, Text]] = []
    error: Text = None
    calls: list[Call] | None = None
    retrieved: list[tuple[Text, Text]] | None = None
    state: Text = None
    explanations: dict[str, Text] = {}


class Try(Struct, omit_defaults=True, gc=False):
    repeat: int
    facts: str
    marks: dict[str, Mark] = {}
    """Those that are more than a plain pass."""
    absent: list[str] = []
    """Checks that only the case's other samples have."""
    problem: str = ""
    content: Content | None = None


class Entry(Struct, omit_defaults=True, gc=False):
    id: str
    states: list[str]
    scores: list[tuple[float, float | None] | float | None]
    """For each check: the mean, or the mean and the baseline's; None where it does not apply."""
    samples: list[Try]
    gates: list[str] = []
    severity: str = "routine"
    source: str = ""
    tags: tuple[str, ...] = ()
    asked: dict[str, Text] = {}
    baseline: Try | None = None
    """Its first sample, if its transcript is on this machine."""


def cases_behind(finding: Finding) -> set[str]:
    """The cases that keep a gate from passing. A rule that holds blames none of its failures."""
    if finding.status == "pass":
        return set()
    holds = all(rule.status in ("pass", "no_baseline", "incomparable") for rule in finding.rules)
    return {*(() if holds else finding.failed_cases), *finding.unscored_cases}


class Casebook:
    def __init__(self, material: Material) -> None:
        self.material, self.texts = material, Texts()
        self._gates: dict[str, list[str]] = {}
        for finding in material.decision.gates:
            for case in cases_behind(finding):
                self._gates.setdefault(case, []).append(finding.label)
        entries = sorted(map(self._entry, material.grid.by_case), key=self._urgency)
        self.entries = {entry.id: entry for entry in entries}
        self._numbers = {case: number for number, case in enumerate(self.entries)}
        self.groups: list[tuple[str, list[int]]] = []
        self._read(material.transcripts, material.baseline_transcripts)

    def group(self, label: str, cases: Collection[str]) -> int:
        """Names some cases, so that a link can narrow the list to them."""
        numbers = {self._numbers[case] for case in cases if case in self._numbers}
        self.groups.append((label, sorted(numbers)))
        return len(self.groups) - 1

    def gist(self, case: str, check: str | None) -> tuple[str, str, str]:
        """What a case asked, the answer that scored lowest on a check, and why it did."""
        if (entry := self.entries.get(case)) is None:  # it failed in an earlier attempt
            return "", "", ""
        name = check or ""
        sample = min(entry.samples, key=lambda each: each.marks.get(name, PASSED).value or 0)
        content = sample.content or Content()
        asked, why = entry.asked.get("input"), content.explanations.get(name, content.error)
        return self.texts.get(asked), self.texts.get(content.output), self.texts.get(why)

    def data(self) -> dict[str, Any]:
        return {
            "checks": list(self.material.scores),
            "cases": list(self.entries.values()),
            "groups": self.groups,
            "texts": self.texts.kept,
            "cut": self.texts.cut,
        }

    def _entry(self, case: str) -> Entry:
        material = self.material
        samples = sorted(material.grid.by_case[case], key=lambda sample: sample.repeat)
        values = {mark.value for sample in samples for mark in sample.marks.values()}
        checks = {check for sample in samples for check in sample.marks}
        changes = {scores.change(case) for scores in material.scores.values()}
        states = {
            "cause": case in self._gates,
            "failed": 0 in values,
            "unscored": None in values,
            "worse": -1 in changes,
            "better": 1 in changes,
            "critical": material.is_critical(case),
        }
        return Entry(
            case,
            [state for state, holds in states.items() if holds],
            [
                (each.now[case], each.before[case]) if case in each.before else each.now.get(case)
                for each in material.scores.values()
            ],
            [_try(sample, checks) for sample in samples],
            self._gates.get(case, []),
            material.evidence.roster.severities.get(case, "routine"),
        )

    def _urgency(self, entry: Entry) -> tuple[bool | str, ...]:
        has = entry.states.__contains__
        troubled = has("failed") or has("unscored") or has("worse")
        order = (has("cause"), troubled, troubled and has("critical"), has("worse"))
        return (*(not first for first in order), entry.id)

    def _read(self, transcripts: Iterable[Transcript], before: Iterable[Transcript]) -> None:
        for transcript in transcripts:
            case = transcript.case
            if (entry := self.entries.get(case.id)) is None:
                continue
            keep = partial(self.texts.add, urgent=bool(entry.gates))
            if not entry.asked:
                entry.source, entry.tags = case.source, case.tags
                entry.asked = {field: keep(value) for field, value in _asked(case).items()}
            for sample in entry.samples:
                if sample.repeat == transcript.repeat:
                    sample.content = _content(transcript, keep)
        firsts = {each.case: each for each in self.material.baseline_samples if each.repeat == 0}
        for transcript in before:
            if transcript.repeat == 0 and transcript.case.id in self.material.unchanged:
                entry = self.entries[transcript.case.id]
                keep = partial(self.texts.add, urgent=bool(entry.gates))
                facts = _facts(firsts[entry.id].metrics) if entry.id in firsts else ""
                entry.baseline = Try(0, facts, content=_content(transcript, keep))


def _asked(case: Case) -> dict[str, Any]:
    tools = case.expected_tools
    asked = {
        "input": case.input,
        "turns": case.turns or None,
        "context": case.context,
        "expected": case.expected,
        "should": "\n".join(case.expected_behavior) or None,
        "should not": "\n".join(case.forbidden_behavior) or None,
        "expected tools": None if tools is None else ", ".join(map(_tool, tools)) or "none",
    }
    return {field: value for field, value in asked.items() if value is not None}


def _tool(tool: ExpectedTool) -> str:
    return tool.name if tool.arguments is None else f"{tool.name}({to_text(tool.arguments)})"


def _facts(metrics: Metrics) -> str:
    return " · ".join(
        figure(value, name) + unit
        for name, value, unit in (
            ("latency_ms", metrics.latency_ms, ""),
            ("cost_usd", metrics.cost_usd, ""),
            ("input_tokens", metrics.input_tokens, " tokens in"),
            ("output_tokens", metrics.output_tokens, " tokens out"),
        )
        if value is not None
    )


def _try(sample: Sample, checks: set[str]) -> Try:
    return Try(
        sample.repeat,
        _facts(sample.metrics),
        {name: mark for name, mark in sample.marks.items() if mark != PASSED},
        sorted(checks.difference(sample.marks)),
        "" if sample.state == "replied" else f"{sample.state}: {sample.reason}",
    )


def _content(transcript: Transcript, keep: Keep) -> Content:
    reply = transcript.reply
    errors = filter(None, [transcript.error, reply.error if reply else None])
    content = Content(
        conversation=[(role, keep(text)) for role, text in conversation_of(transcript)],
        error=keep("\n".join(errors) or None),
        explanations={name: keep(text) for name, text in transcript.explanations.items()},
    )
    if reply:
        content.output, content.state = keep(reply.output), keep(reply.state)
        if reply.tool_calls is not None:
            content.calls = [_call(call, keep) for call in reply.tool_calls]
        if reply.retrieved is not None:
            content.retrieved = [_document(document, keep) for document in reply.retrieved]
    return content


def _call(call: ToolCall, keep: Keep) -> Call:
    texts = keep(call.name), keep(call.arguments), keep(call.result)
    return Call(*texts, call.ok, call.turn, call.started, call.finished)


def _document(document: Any, keep: Keep) -> tuple[Text, Text]:
    if isinstance(document, dict) and "text" in document:
        return keep(to_text(document.get("id")) or None), keep(document["text"])
    return None, keep(document)
