"""The files that grade a reply: schemas, prompts, check code, hooks, and what they import."""

import sys
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec.structs import asdict

from shipworthy.contract.contract import Contract
from shipworthy.contract.imports import with_imports
from shipworthy.contract.spec import sources
from shipworthy.core.options import listed
from shipworthy.formats.folder import Folder


def grading_files(
    base: Contract, today: Callable[[Path], Path], tracked: Collection[Path], root: Path
) -> set[Path]:
    """Where the files that graded in the base are now, with whatever they import now.

    `today` maps a path of the base to the working tree, in which the contract is at `root`.
    What the base's application imports is the product, even if a check imports it too.
    """
    hooks, target = Folder(base.root), Folder(base.root)
    for reference in filter(None, asdict(base.spec.hooks).values() if base.spec.hooks else ()):
        hooks.code(reference)
    if reference := base.spec.target.get("python"):
        target.code(reference)
    entries = target.named | (base.product.named - hooks.named)
    product = set(map(today, with_imports(entries, [base.root], Path.is_file)))
    named = set(map(today, (base.yardstick.named - _case_files(base)) | hooks.named))
    return with_imports(
        named - product, _import_path(root), lambda f: f in tracked and f not in product
    )


def files_read(contract: Contract, tracked: Collection[Path]) -> set[Path]:
    """The files that a contract names, and those that its code leads to."""
    named = contract.product.named.union(contract.yardstick.named, *contract.application)
    return with_imports(named, _import_path(contract.root), tracked.__contains__)


def _import_path(root: Path) -> list[Path]:
    return [root, *(Path(entry).resolve() for entry in sys.path)]


def _case_files(contract: Contract) -> set[Path]:
    """Their rows are compared one by one, so that adding a case changes nothing."""
    folder = Folder(contract.root)
    for source in sources(contract.spec.cases):
        for pattern in listed(source.path):
            folder.files(pattern)
    return folder.named
