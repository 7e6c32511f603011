"""Commands to copy. They name the contract, so that they work from where the user stands."""

import os
import shlex
from pathlib import Path

from shipworthy.report.screen import Cell


def command(contract: Path | str, *words: str) -> Cell:
    locator = [] if os.path.relpath(contract) == "shipworthy.yaml" else ["-c", str(contract)]
    return Cell(shlex.join(["shipworthy", *words, *locator]), "cyan")
