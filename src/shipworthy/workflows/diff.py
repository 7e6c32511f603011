"""`shipworthy diff`: what changed between two stored runs."""

from pathlib import Path

from shipworthy.contract.load import contract_file
from shipworthy.core.evidence import Evidence
from shipworthy.decision.difference import Difference, difference
from shipworthy.store.home import Home
from shipworthy.store.runs import find_run


def diff(path: str | Path, before: str, after: str | None = None) -> Difference:
    home = Home.beside(contract_file(path))
    runs = find_run(home, before), find_run(home, after)
    first, second = (Evidence(run.manifest(), run.roster(), run.samples()) for run in runs)
    return difference(first, second, (runs[0].decision(), runs[1].decision()))
