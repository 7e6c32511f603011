"""Cases that the application may have been shown: in its prompts, or in its tuning set."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.contract.spec import sources
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError, InputError
from shipworthy.core.figures import counted
from shipworthy.core.health import Leak
from shipworthy.core.options import listed
from shipworthy.formats.folder import Folder
from shipworthy.formats.folding import words
from shipworthy.formats.json import texts_in
from shipworthy.formats.sources import read_source
from shipworthy.hosts.git import Repository
from shipworthy.hosts.worktree import snapshot
from shipworthy.workflows.duplicates import near_duplicates

SHORTEST = 5
"""Fewer words than this turn up in any prompt by chance."""
LARGEST_FILE, ALL_FILES = 1_000_000, 10_000_000

_is_prompt = re.compile(r"prompt|few.?shot|\.(j2|jinja2?)$", re.IGNORECASE).search
_ESCAPED_SPACE = re.compile(r"\\[nrt]")


def find_leaks(contract: Contract) -> tuple[list[Leak], list[str]]:
    """The leaks, and a note on whatever could not be searched."""
    notes: list[str] = []
    prompts, tuning = list(_prompts(contract, notes)), list(_tuning_files(contract, notes))
    if not prompts and not tuning:
        return [], notes
    cases = list(contract.cases)
    passages = _Passages(cases)
    leaks = [Leak(label, "watched", sorted(passages.quoted_in(text))) for label, text in prompts]
    for label, texts in tuning:
        found = _resembling(cases, texts).union(*map(passages.quoted_in, texts))
        leaks.append(Leak(label, "tuning_set", sorted(found)))
    return [leak for leak in leaks if leak.cases], notes


class _Passages:
    """The cases' inputs, each filed under its rarest words so that a template costs nothing."""

    def __init__(self, cases: list[Case]) -> None:
        owners = defaultdict(list)
        for case in cases:
            for text in texts_in((case.input, case.turns)):
                owners[text].append(case.id)
        # What most cases share, such as a system message, gives no case away.
        most = max(2, len(cases) // 2)
        passages = [(words(text), ids) for text, ids in owners.items() if len(ids) <= most]
        spread = Counter(word for passage, _ in passages for word in passage)
        self.index: dict[tuple[str, ...], list[tuple[int, str, int, list[str]]]] = {}
        for passage, ids in passages:
            if len(passage) >= SHORTEST:
                rarest = passage.index(min(passage, key=spread.__getitem__))
                at = min(rarest, len(passage) - SHORTEST)
                entry = at, " ".join(passage), len(passage), ids
                self.index.setdefault(tuple(passage[at : at + SHORTEST]), []).append(entry)

    def quoted_in(self, text: str) -> set[str]:
        found, seen = set(), words(_ESCAPED_SPACE.sub(" ", text))
        for place, run in enumerate(zip(*(seen[n:] for n in range(SHORTEST)), strict=False)):
            for at, passage, length, ids in self.index.get(run, ()):
                if at <= place and " ".join(seen[place - at : place - at + length]) == passage:
                    found.update(ids)
        return found


def _resembling(cases: list[Case], examples: list[str]) -> set[str]:
    texts = [" ".join(texts_in(case.input)) for case in cases]
    groups = (group for group in near_duplicates(texts + examples) if group[-1] >= len(cases))
    return {cases[place].id for group in groups for place in group if place < len(cases)}


def _prompts(contract: Contract, notes: list[str]) -> Iterator[tuple[str, str]]:
    written = [contract.spec.target.get(key) for key in ("system", "prompt", "body")]
    if text := " ".join(texts_in(written)):
        yield contract.path.name, text
    room, unread = ALL_FILES, 0
    for path in sorted(_watched(contract), key=lambda path: (not _is_prompt(path.name), path)):
        with suppress(OSError, UnicodeDecodeError):  # gone, or binary
            if not path.is_file() or (size := path.stat().st_size) > LARGEST_FILE:
                continue
            if size > room:
                unread += 1
            elif "\0" not in (text := path.read_text("utf-8-sig")):
                room -= size
                yield contract.product.label(path), text
    if unread and contract.spec.watch:
        notes.append(
            f"The search for leaked cases stops at {ALL_FILES // 10**6} MB, "
            f"which left out {counted(unread, 'watched file')}."
        )


def _watched(contract: Contract) -> set[Path]:
    """Without `watch` the whole repository is the candidate, so only likely prompts are read."""
    root, spec = contract.root, contract.spec
    repository = Repository.holding(root)
    top = repository.top if repository else root
    names: Iterable[str] = snapshot(root, listed(spec.watch)).files
    if not spec.watch:
        names = filter(_is_prompt, names)
    data = Folder(root)
    replies = [spec.target, *(stage.traffic or {} for stage in spec.stages.values())]
    patterns = [pattern for target in replies for pattern in listed(target.get("recorded"))]
    patterns += [pattern for source in sources(spec.tuning_set) for pattern in listed(source.path)]
    for pattern in [*patterns, *contract.recorded]:
        with suppress(FieldError):
            data.files(pattern)
    own = {contract.path, *contract.yardstick.named, *data.named}
    files = {*(top / name for name in names), *contract.product.named}
    return set(map(_real, files)) - set(map(_real, own))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _tuning_files(contract: Contract, notes: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Every text in each file, since tuning data has no one shape."""
    for source in sources(contract.spec.tuning_set):
        try:
            for file in read_source(source, Folder(contract.root), ("input",)):
                texts = {text for _, row in file.rows for text in texts_in(row)}
                yield file.label, sorted(texts)
        except (FieldError, InputError) as error:
            notes.append(f"`tuning_set` was not searched for leaked cases: {error}")
