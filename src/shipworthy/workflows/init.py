"""`init`: a first contract, with a small application and cases that pass it."""

import json
import os
from pathlib import Path

from shipworthy.contract.schema import contract_schema
from shipworthy.core.errors import InputError, Problem
from shipworthy.workflows.new_files import write_new

STARTERS = Path(__file__).parent.parent / "starters"
SCHEMA = "shipworthy.schema.json"


def write_starter(contract: Path, template: str) -> list[Path]:
    """The files that were written: all that the starter needs, or none if one is in the way."""
    if os.path.lexists(contract):
        fix = "Add CI to it with --ci alone, or name another folder"
        raise InputError(Problem(f"already exists, so nothing was written. {fix}", str(contract)))
    folder = contract.parent
    sources = sorted(path for path in (STARTERS / template).iterdir() if path.is_file())
    texts = {source.name: source.read_text(encoding="utf-8") for source in sources}
    files = {contract: f"# yaml-language-server: $schema={SCHEMA}\n{texts.pop('shipworthy.yaml')}"}
    files |= {folder / name: text for name, text in texts.items()}
    if not os.path.lexists(folder / SCHEMA):
        files[folder / SCHEMA] = json.dumps(contract_schema(), indent=1) + "\n"

    data = {path: text.encode() for path, text in files.items()}
    write_new(data, "Move it, or name another folder")
    return list(files)
