"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_CONTRACT = Path("shipworthy.yaml")

ContractPath = Annotated[Path, Option("--contract", "-c", metavar="FILE", help="The contract.")]
StageName = Annotated[
    str | None, Option("--stage", metavar="NAME", help="Default: every gate on every case.")
]
Recorded = Annotated[
    list[str] | None,
    Option("--recorded", metavar="FILE", help="Use these recorded replies. Repeatable."),
]
Resume = Annotated[bool, Option("--resume", help="Continue the latest run where it stopped.")]
By = Annotated[str, Option("--by", metavar="NAME", help="Who answers for this.")]
Reason = Annotated[
    str, Option("--reason", metavar="TEXT", help="Why. It is committed with the ledger.")
]
