"""Reading a file as the recorded target does, and damaging one."""

import copy
import json
from pathlib import Path

import pytest

from shipworthy.core.errors import FieldError, InputError
from shipworthy.formats.cases import case_from
from shipworthy.formats.records import read_records
from shipworthy.formats.replies import reply_from

RESULTS = Path(__file__).parents[1] / "formats" / "results" / "fixtures"
TRACES = Path(__file__).parents[1] / "formats" / "traces" / "fixtures"


def rows(path, format=None):
    """The file's rows, each of which must make a case and a reply."""
    found = [row for _, row in read_records(path, path.name, format)]
    for row in found:
        case_from(row, "")
        reply_from(row, None)
    return found


def refusal(path, format=None):
    with pytest.raises(InputError) as caught:
        rows(path, format)
    assert str(caught.value).startswith(path.name)
    return str(caught.value)


def saved(folder, *documents, name="file.json"):
    path = folder / name
    path.write_text("\n".join(map(json.dumps, documents)))
    return path


def tokens(row):
    return tuple(sum(use[key] for use in row["usage"]) for key in ("input_tokens", "output_tokens"))


def refused_when_damaged(folder, document, format):
    """How many one-value changes are refused. Any that raises something else fails the test."""
    refused = 0
    for place in _places(document):
        for wrong in (None, "\ud83d", -1e308, [[]], {"x": 1}):
            damaged = parent = copy.deepcopy(document)
            for key in place[:-1]:
                parent = parent[key]
            parent[place[-1]] = wrong
            try:
                rows(saved(folder, damaged), format)
            except (InputError, FieldError):
                refused += 1
    return refused


def _places(value, place=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*place, key)
            yield from _places(value[key], (*place, key))
