"""What a case set is made of, and what makes it say less than its size suggests."""

from collections import Counter, defaultdict

from shipworthy.contract.cases import LONGEST_SEGMENT, NO_SEGMENT
from shipworthy.contract.contract import Contract
from shipworthy.core.case import Case
from shipworthy.core.encoding import digest
from shipworthy.core.health import Health
from shipworthy.formats.json import texts_in
from shipworthy.workflows.duplicates import near_duplicates
from shipworthy.workflows.health.leaks import find_leaks


def survey(contract: Contract, label: str) -> Health:
    cases = list(contract.cases)
    leaks, notes = find_leaks(contract)
    return Health(
        contract=label,
        cases=len(cases),
        checks=len(contract.checks),
        gates=len(contract.gates),
        composition=_composition(contract),
        synthetic=sum(map(_is_synthetic, cases)),
        near_duplicates=_alike(cases),
        leaks=leaks,
        notes=[*contract.notes, *notes],
    )


def _composition(contract: Contract) -> dict[str, dict[str, int]]:
    fields = ["severity", *(g.by for g in contract.gates.values() if g.by), "tags"]
    # By file, since a column called `source` may hold documents.
    composition = {"source": dict(Counter(case.source for case in contract.cases).most_common())}
    for field in dict.fromkeys(fields):
        segments = contract.cases.segments(contract.cases.ids, field)
        sizes = {name: len(ids) for name, ids in segments.items() if len(name) <= LONGEST_SEGMENT}
        if sizes.keys() - {NO_SEGMENT}:
            composition[field] = dict(sorted(sizes.items(), key=lambda size: -size[1]))
    return composition


def _is_synthetic(case: Case) -> bool:
    marked = str(case.get("synthetic")).strip().lower() in ("true", "yes", "1")
    return marked or "synthetic" in (case.source, *case.tags)


def _alike(cases: list[Case]) -> list[list[str]]:
    """One question in two contexts is two cases, so a group shares its context."""
    texts = [" ".join(texts_in((case.input, case.turns))) for case in cases]
    groups = defaultdict(list)
    for number, places in enumerate(near_duplicates(texts)):
        for place in places:
            groups[number, digest(cases[place].context)].append(cases[place].id)
    return sorted((ids for ids in groups.values() if len(ids) > 1), key=len, reverse=True)
