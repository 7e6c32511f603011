"""Writes a new project's files: all of them, or none if anything is in the way."""

import os
from collections.abc import Mapping
from pathlib import Path

from shipworthy.core.errors import InputError, Problem


def write_new(files: Mapping[Path, bytes], fix: str) -> None:
    folders = dict.fromkeys(folder for file in files for folder in file.parents)
    taken = [*files, *(folder for folder in folders if not folder.is_dir())]
    if taken := [path for path in taken if os.path.lexists(path)]:
        message = f"is in the way, so nothing was written. {fix}"
        raise InputError(*(Problem(message, str(path)) for path in taken))
    for file, data in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(data)
