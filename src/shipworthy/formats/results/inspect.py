"""Inspect's logs, as `.json` or `.eval`."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from msgspec import Struct

from shipworthy.formats.documents import Origin
from shipworthy.formats.mapping import Rows
from shipworthy.formats.results.inspect_archive import DAMAGE, read_entry
from shipworthy.formats.results.inspect_samples import row_of
from shipworthy.formats.text import read_text, reading

_ENDINGS = {"started": "it is still running or was killed", "error": "it ended in an error"}


class _Eval(Struct):
    task: str
    model: str | None = None


class _Results(Struct):
    total_samples: int = 0
    early_stopping: Any = None


class _Log(Struct):
    status: str
    eval: _Eval
    invalidated: bool = False
    results: _Results | None = None
    samples: list[Any] | None = None


def read(path: Path, label: str) -> Rows:
    origin = Origin(label, "an Inspect log")
    if path.suffix.lower() == ".eval":
        yield from _archive(path, origin)
        return
    log = origin.shaped(origin.document(read_text(path, label)), _Log)
    _require_whole(log, len(log.samples or ()), origin)
    for number, sample in enumerate(log.samples or (), 1):
        yield _record(sample, log, origin.at(f"sample {number}"))


def _archive(path: Path, origin: Origin) -> Rows:
    with reading(origin.label), path.open("rb") as file:
        try:
            archive = ZipFile(file)
            # A sample that was written again has two entries, and the last one counts.
            names = sorted({name for name in archive.namelist() if name.endswith(".json")})
            samples = [name for name in names if name.startswith("samples/")]
            if "header.json" not in names:
                raise origin.refusal("is an unfinished run: it has no header. Run it again")
            if any(name.endswith("/sample.json") for name in samples):
                raise origin.refusal("holds chunked samples. Name the log that it was made from")
            log = origin.shaped(read_entry(archive, "header.json", origin.at("header")), _Log)
            _require_whole(log, len(samples), origin)
            for name in samples:
                entry = origin.at(name)
                yield _record(read_entry(archive, name, entry), log, entry)
        except DAMAGE:
            message = "is not a whole Inspect .eval archive. Copy it again, as a binary file"
            raise origin.refusal(message) from None


def _require_whole(log: _Log, samples: int, origin: Origin) -> None:
    if log.status != "success":
        why = _ENDINGS.get(log.status, "it was cancelled")
        raise origin.refusal(f"is an unfinished run: {why}. Finish it with `inspect eval-retry`")
    if log.invalidated:
        raise origin.refusal("has invalidated samples. Run them again with `inspect eval-retry`")
    if not samples:
        raise origin.refusal("holds no samples. Run Inspect without --no-log-samples")
    results = log.results or _Results()
    if samples < results.total_samples and not results.early_stopping:
        held = f"holds {samples} of its run's {results.total_samples} samples"
        raise origin.refusal(f"{held}. Name the whole log")


def _record(sample: Any, log: _Log, origin: Origin) -> tuple[int | str, dict[str, Any]]:
    about = {"task": log.eval.task, "provider": log.eval.model}
    return origin.place, row_of(sample, origin) | about
