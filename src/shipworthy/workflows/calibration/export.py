"""`shipworthy labels export`: blind sheets of a run's outputs, one for each rater."""

import asyncio
import os
import random
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, NamedTuple

from shipworthy.checks.external import RecordedScore
from shipworthy.checks.pairwise import Pairwise
from shipworthy.checks.subject import Subject
from shipworthy.contract.checks import BoundCheck
from shipworthy.core.encoding import to_json
from shipworthy.core.errors import InputError, Problem, Unavailable
from shipworthy.core.evidence import Sample
from shipworthy.core.score import SKIPPED
from shipworthy.formats.label_sheets import GUIDE, LONGEST_CELL, as_csv, as_xlsx
from shipworthy.store.home import Home, write_whole
from shipworthy.store.runs import RunFolder, find_run
from shipworthy.targets.session import Session
from shipworthy.transcripts.records import Transcript, read_transcripts, redactor
from shipworthy.workflows.calibration.check import open_check, scheme_of
from shipworthy.workflows.calibration.sheet import cell, instruction, material
from shipworthy.workflows.gather import session_for

_is_name = re.compile(r"\w[\w.-]{0,59}").fullmatch


class Export(NamedTuple):
    check: str
    run: str
    outputs: int
    left_out: int
    """Too long for a spreadsheet, or without the other side of their pair."""
    sheets: list[str]
    scores: str | None
    """The file with the judge's recorded scores, which calibrating needs and raters may not see."""
    sides: str | None
    """The file that says which side of each pair is the candidate's."""


class _Entry(NamedTuple):
    cells: dict[str, str]
    guide: str
    key: dict[str, Any]


async def export(
    path: str | Path,
    name: str,
    run: str | None,
    *,
    raters: Sequence[str],
    size: int,
    out: Path | None,
    format: Literal["csv", "xlsx"],
) -> Export:
    """Raises `Unavailable`, with public advice, if a pairwise check's rival gave no reply."""
    if not all(map(_is_name, raters)) or len({r.casefold() for r in raters}) < len(raters):
        raise InputError("--raters: write different names with commas between, as in `ana,kim`.")
    contract, bound = open_check(path, name)
    if isinstance(bound.first, Pairwise):  # its rival is asked again
        contract, bound = open_check(path, name, needs_target=True)
    home = Home(contract.root)
    folder = find_run(home, run, any_task=True)
    stem = re.sub(r"[^\w.-]", "_", bound.name) + f"-{folder.id}"
    sheets = [(out or home.labels / stem) / f"{rater}.{format}" for rater in raters]
    for sheet in filter(Path.exists, sheets):
        fix = "Remove it, or choose another --out"
        raise InputError(Problem(f"exists, and may hold labels. {fix}", os.path.relpath(sheet)))

    # Seeded by the run, so that a rater who joins later gets the same outputs on the same sides.
    drawn = _transcripts(folder, _draw(folder, bound, random.Random(stem))[: 2 * size])
    entries: list[_Entry] = []
    left_out, workers = 0, contract.spec.concurrency
    async with session_for(contract, home.calibrations, cache=False) as session:
        while drawn and (room := min(size - len(entries), workers)):
            batch, drawn = drawn[:room], drawn[room:]
            found = await asyncio.gather(*(_entry(each, bound, session, stem) for each in batch))
            entries += filter(None, found)
            left_out += found.count(None)
    if not entries:
        if isinstance(bound.first, Pairwise):
            advice = ["The target under `against` gave no reply.", *session.advice]
            raise Unavailable(advice=" ".join(advice[:3]))
        raise InputError(f"No output fits a spreadsheet's cell of {LONGEST_CELL:,} characters.")

    rows, scheme = _rows(entries, contract.secrets), scheme_of(bound.first)
    home.labels.mkdir(mode=0o700, exist_ok=True)
    for rater, sheet in zip(raters, sheets, strict=True):
        shuffled = random.Random(f"{stem}/{rater}").sample(rows, len(rows))
        choices = () if scheme.range else scheme.classes
        data = as_csv(shuffled) if format == "csv" else as_xlsx(shuffled, choices)
        write_whole(sheet, data, private=True)
    key = None
    if keys := [entry.key for entry in entries if entry.key]:
        key = os.path.relpath(home.labels / f"{stem}-{len(rows)}.key.jsonl")
        write_whole(Path(key), b"".join(to_json(each) + b"\n" for each in keys))
    scores, sides = (None, key) if scheme.pairwise else (key, None)
    written = [os.path.relpath(sheet) for sheet in sheets]
    return Export(bound.name, folder.id, len(rows), left_out, written, scores, sides)


def _draw(folder: RunFolder, bound: BoundCheck, chance: random.Random) -> list[Sample]:
    """One sample a case, taking turns between clear passes, clear failures and hard ones.

    A random sample of a good application holds too few failures to measure a judge with.
    """
    by_case: dict[str, list[Sample]] = {}
    for sample in sorted(folder.samples(), key=lambda sample: (sample.case, sample.repeat)):
        reaches_judge = sample.state == "replied" and sample.marks.get(bound.name) != SKIPPED
        if reaches_judge and sample.case in bound.applies:
            by_case.setdefault(sample.case, []).append(sample)
    if not by_case:
        raise InputError(f"Run {folder.id} has no output for `{bound.name}`. Name another run.")
    kinds: dict[str, list[Sample]] = {"pass": [], "fail": [], "hard": [], "unjudged": []}
    for samples in chance.sample(list(by_case.values()), len(by_case)):
        kinds[_kind(samples, bound.name)].append(chance.choice(samples))
    unjudged = kinds.pop("unjudged")
    return [sample for turn in zip_longest(*kinds.values()) for sample in turn if sample] + unjudged


def _kind(samples: list[Sample], check: str) -> str:
    """Hard: unscored, in between, varying over repeats, or passed while another check failed."""
    values = {sample.marks[check].value for sample in samples if check in sample.marks}
    if not values:
        return "unjudged"
    if values == {1} and not any(m.value == 0 for s in samples for m in s.marks.values()):
        return "pass"
    return "fail" if values == {0} else "hard"


def _transcripts(folder: RunFolder, samples: list[Sample]) -> list[Transcript]:
    wanted: dict[tuple[str, int], Transcript | None] = {(s.case, s.repeat): None for s in samples}
    for each in read_transcripts(folder.private):
        if (each.case.id, each.repeat) in wanted:
            wanted[each.case.id, each.repeat] = each
    if not any(wanted.values()):
        raise InputError(f"Run {folder.id} has no transcripts here: they stay where it ran.")
    if found := [t for t in wanted.values() if t and t.reply and t.reply.output is not None]:
        return found
    raise InputError(f"The replies of run {folder.id} have no `output` to label.")


async def _entry(each: Transcript, bound: BoundCheck, session: Session, seed: str) -> _Entry | None:
    assert each.reply
    subject, output = Subject(each.case, each.reply, session), each.reply.output
    key: dict[str, Any] = {}
    row, check = material(subject, bound), bound.on(each.case)[0]
    if isinstance(check, Pairwise):
        try:
            other = await check.other(subject)
        except Unavailable:
            return None
        ours = random.Random(f"{seed}/{each.case.id}").choice("AB")
        row |= {"A": output, "B": other} if ours == "A" else {"A": other, "B": output}
        key = {"id": each.case.id, "candidate": ours}
    else:
        row["output"] = output
    if isinstance(check, RecordedScore) and (score := check.recorded(each.reply)) is not None:
        key = {"id": each.case.id, "output": output, "score": score}
    cells = {column: cell(column, value) for column, value in row.items()}
    fits = all(len(text.encode("utf-16-le")) <= 2 * LONGEST_CELL for text in cells.values())
    return _Entry(cells, instruction(subject, bound), key) if fits else None


def _rows(entries: list[_Entry], secrets: list[str]) -> list[dict[str, str]]:
    """Without the columns that are empty throughout, and with the outputs beside the label."""
    last = [name for name in ("output", "A", "B") if name in entries[0].cells]
    used = {name: None for e in entries for name, text in e.cells.items() if text}
    columns, redact = [*(name for name in used if name not in last), *last], redactor(secrets)
    return [
        {name: redact(entry.cells.get(name, "").encode()).decode() for name in columns}
        | {"label": "", GUIDE: entry.guide}
        for entry in entries
    ]
