"""`intake promote`: a reviewed item becomes a case, if the contract would really test it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from shipworthy.contract.checks import BoundCheck
from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract, read_document
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_json
from shipworthy.core.errors import FieldError, InputError, Problem
from shipworthy.core.intake import Promoted
from shipworthy.formats.cases import case_from
from shipworthy.formats.documents import observed
from shipworthy.transcripts import redaction
from shipworthy.transcripts.inbox import Item
from shipworthy.workflows.intake.folder import Inbox
from shipworthy.workflows.lint import validated

DEFAULT_NAME = "incidents.jsonl"
_READERS = {
    "expected": "such as `{type: contains}`",
    "expected_behavior": "`{type: behavior}`",
    "forbidden_behavior": "`{type: behavior}`",
}


def promote(
    path: Path,
    id: str,
    *,
    by: str,
    privacy_checked: bool,
    severity: str,
    expected: Sequence[str] = (),
    expected_behavior: Sequence[str] = (),
    forbidden_behavior: Sequence[str] = (),
    redact: Sequence[str] = (),
    to: Path | None = None,
) -> Promoted:
    inbox = Inbox(path)
    item = inbox.waiting(id)
    wanted = observed(
        expected=expected[0] if len(expected) == 1 else list(expected) or None,
        expected_behavior=list(expected_behavior) or None,
        forbidden_behavior=list(forbidden_behavior) or None,
    )
    if not by.strip():
        raise InputError("--by: name the person who reviewed the item.")
    if not privacy_checked:
        raise InputError(
            f"Redaction misses things. Read the item (shipworthy intake list {id}), hide what is "
            "left with --redact TEXT, and confirm with --privacy-checked."
        )
    if not wanted or not all(map(str.strip, (*expected, *expected_behavior, *forbidden_behavior))):
        raise InputError(
            "Say what is right, in text that is not blank: "
            "--expected, --expected-behavior or --forbidden-behavior."
        )
    file = to or _default_file(contract_file(path))
    if file.suffix.lower() != ".jsonl":
        raise InputError(Problem("cases are added to .jsonl files only. Name one", str(file)))
    content = _without(item.content, redact)
    review = wanted | {"severity": severity} | _shared_columns(path, content.get("columns", {}))
    row = _row(item, content, by.strip(), review)
    try:
        with _appended(file, to_json(row)):
            gates = _gates_testing(validated(path), row, str(file))
    except InputError as error:
        raise InputError(*error.problems, "Nothing was promoted.") from None
    inbox.put(replace(item, content={}, promoted=True))
    return Promoted(case=row["id"], file=os.path.relpath(file), gates=gates)


def _without(content: dict[str, Any], texts: Sequence[str]) -> dict[str, Any]:
    for number, text in enumerate(texts, 1):
        if not text.strip() or redaction.replace(content, [("REDACTED", text)]) == content:
            raise InputError(f"--redact number {number} is not in the item. Check its spelling.")
    return redaction.replace(content, [("REDACTED", text) for text in texts])


def _shared_columns(contract: Path, columns: dict[str, Any]) -> dict[str, Any]:
    """The columns that other cases have too, since `where` and `by` may go by them."""
    try:
        cases = load_contract(contract).cases
    except InputError:  # this may be its first case; any other fault shows once that is added
        return {}
    used = {name for case in cases for name in case.metadata or ()}
    return {name: value for name, value in columns.items() if name in used}


def _row(item: Item, content: dict[str, Any], by: str, review: dict[str, Any]) -> dict[str, Any]:
    request = {k: value for k, value in content.items() if k in ("input", "context", "turns")}
    return {
        "id": f"intake-{item.id}",
        **request,
        **review,
        "origin": {**content["origin"], "signals": item.signals},
        "reviewed_by": by,
        "reviewed_on": datetime.now(UTC).date().isoformat(),
        "privacy_checked": True,
    }


def _default_file(contract: Path) -> Path:
    """`incidents.jsonl` where the contract would load one, or else its only JSONL file."""
    given = read_document(contract).data.get("cases")
    patterns = [p for p in (given if isinstance(given, list) else [given]) if isinstance(p, str)]
    for pattern in map(Path, patterns):
        if fnmatch(DEFAULT_NAME, pattern.name) and "*" not in str(pattern.parent):
            return contract.parent / pattern.with_name(DEFAULT_NAME)
    if len(files := [p for p in patterns if p.endswith(".jsonl") and "*" not in p]) == 1:
        return contract.parent / files[0]
    raise InputError("Choose the case file with --to FILE.jsonl, and list it under `cases`.")


@contextmanager
def _appended(file: Path, line: bytes) -> Iterator[None]:
    """The line stays in the file only if the block ends well."""
    if not file.parent.is_dir():
        raise InputError(Problem("there is no such folder", str(file.parent)))
    before = file.read_bytes() if file.exists() else None
    end = b"\r\n" if before and b"\r\n" in before else b"\n"
    try:
        with file.open("ab") as stream:
            stream.write(end * bool(before and not before.endswith(b"\n")) + line + end)
        yield
    except BaseException:
        if before is None:
            file.unlink(missing_ok=True)
        else:
            os.truncate(file, len(before))
        raise


def _gates_testing(contract: Contract, row: dict[str, Any], label: str) -> list[str]:
    """The gates that hold the new case to what its reviewer asked."""
    case = contract.cases.by_id.get(row["id"])
    if case is None:
        message = "the contract would not load the case from here. List the file under `cases`"
        raise InputError(Problem(f"{message}, without `where` or `fields`", label))
    if replace(case_from(row, case.source), metadata=case.metadata) != case:
        raise InputError(Problem("its `fields` would change the case. Choose another file", label))
    gates: dict[str, None] = {}
    for field in (field for field in _READERS if field in row):
        readers = {name for name, bound in contract.checks.items() if _reads(bound, case, field)}
        found = [
            name
            for name, gate in contract.gates.items()
            if readers.intersection(gate.checks)
            and case.id in contract.selected.get(name, contract.cases.ids)
        ]
        if not found:
            raise InputError(
                f"No gate would hold the case to its `{field}`. "
                f"Add a gated check that reads it, {_READERS[field]}."
            )
        gates |= dict.fromkeys(found)
    return list(gates)


def _reads(bound: BoundCheck, case: Case, field: str) -> bool:
    if case.id not in bound.applies:
        return False
    # The user's own function may read anything.
    if field in bound.reads() or bound.options.get("type") == "python":
        return True
    try:
        for check in bound.on(case):
            check.require(replace(case, expected=None))
    except FieldError:
        return field == "expected"
    return False
