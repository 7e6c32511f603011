"""Rows from a file of cases, recorded replies or labels, whatever its format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jiter import from_json

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.json import MAX_DEPTH, TOO_DEEP, JsonError, parse_json, plain
from shipworthy.formats.mapping import Rows
from shipworthy.formats.text import read_text, reading

_LIST_KEYS = (
    *("cases", "rows", "tests", "test_cases", "examples", "samples", "questions", "goldens"),
    *("records", "data", "items", "results", "replies", "labels"),
)
_ROW_KEYS = ("input", "output", "expected", "messages")
_NOT_A_ROW = "is not an object. Each row needs named fields, such as `input`"


def read_table(path: Path, label: str) -> Rows:
    """The suffix names the format. Raises `InputError`."""
    if (reader := _READERS.get(path.suffix.lower())) is None:
        message = f"is not in a known format. Save it as one of: {', '.join(_READERS)}"
        raise InputError(Problem(message, label))
    return reader(path, label)


def is_sheet(file: str) -> bool:
    """Whether every value in the file is the text of a cell."""
    return _READERS.get(Path(file).suffix.lower()) in (_delimited, _workbook)


def _json_lines(path: Path, label: str) -> Rows:
    with reading(label), path.open("rb", buffering=1 << 16) as file:
        for number, line in enumerate(file, 1):
            try:
                row = from_json(
                    line, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True
                )
            except ValueError:
                if not (text := line.decode("utf-8-sig").rstrip()):
                    continue
                row = _json_line(text, label, number)
            if type(row) is not dict:
                raise InputError(Problem(_NOT_A_ROW, label, number))
            yield number, row


def _json_line(text: str, label: str, number: int) -> Any:
    try:
        return parse_json(text)
    except JsonError as error:
        hint = ". Write one whole object on each line, or name the file .json" if error.line else ""
        raise InputError(Problem(f"{error}{hint}", label, number)) from None


def _json(path: Path, label: str) -> Rows:
    text = read_text(path, label)
    try:
        data = parse_json(text) if text.strip() else None
    except JsonError as error:
        hint = ". With one object on each line, name the file .jsonl" * ("extra data" in str(error))
        raise InputError(Problem(f"{error}{hint}", label, error.line or "")) from None
    return _rows_in(data, label, lambda path: f"row {path[-1] + 1}" if path else 1)


def _yaml(path: Path, label: str) -> Rows:
    from shipworthy.formats.yaml import parse_yaml

    document = parse_yaml(read_text(path, label), label)
    return _rows_in(_unshared(document.data, label), label, document.line)


def _unshared(data: Any, label: str, depth: int = 0) -> Any:
    """A copy, since YAML's aliases make rows share their values."""
    if depth > MAX_DEPTH:
        raise InputError(Problem(TOO_DEEP, label))
    if isinstance(data, dict):
        return {plain(key): _unshared(item, label, depth + 1) for key, item in data.items()}
    return [_unshared(item, label, depth + 1) for item in data] if isinstance(data, list) else data


def _rows_in(data: Any, label: str, place: Callable[[tuple[Any, ...]], int | str]) -> Rows:
    within: tuple[str, ...] = ()
    if isinstance(data, dict):
        if (key := _list_key(data, label)) is None:
            yield place(()), data
            return
        within, data = (key,), data[key]
    if not isinstance(data, list | None):
        raise InputError(Problem("must hold a list of rows", label))
    for index, row in enumerate(data or ()):
        if not isinstance(row, dict):
            raise InputError(Problem(_NOT_A_ROW, label, place((*within, index))))
        yield place((*within, index)), row


def _list_key(data: dict[str, Any], label: str) -> str | None:
    """The key that holds the rows; None if the object is itself one row."""
    if any(key in data for key in _ROW_KEYS):
        return None
    if len(data) == 1 and isinstance(next(iter(data.values())), list | None):
        return next(iter(data))
    keys = [key for key in _LIST_KEYS if _holds_rows(data.get(key))]
    if len(keys) > 1:
        message = f"has rows under both `{keys[0]}` and `{keys[1]}`. Keep one list in a file"
        raise InputError(Problem(message, label))
    return keys[0] if keys else None


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and (not value or any(isinstance(row, dict) for row in value))


def _delimited(path: Path, label: str) -> Rows:
    from shipworthy.formats.delimited import read_delimited
    from shipworthy.formats.label_sheets import unguarded

    return ((place, unguarded(row)) for place, row in read_delimited(path, label))


def _workbook(path: Path, label: str) -> Rows:
    from shipworthy.formats.sheets import read_workbook

    return read_workbook(path, label)


_READERS: dict[str, Callable[[Path, str], Rows]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _workbook,
}
