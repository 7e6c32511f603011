"""The files that grade a reply: schemas, prompts, check code, hooks, and what they import."""

import ast
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from msgspec.structs import asdict

from shipworthy.contract.contract import Contract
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
    product = set(map(today, _with_imports(entries, [base.root], Path.is_file)))
    named = set(map(today, (base.yardstick.named - _case_files(base)) | hooks.named))
    return _with_imports(
        named - product, _import_path(root), lambda f: f in tracked and f not in product
    )


def files_read(contract: Contract, tracked: Collection[Path]) -> set[Path]:
    """The files that a contract names, and the tracked ones that its code imports."""
    named = contract.product.named | contract.yardstick.named
    return _with_imports(named, _import_path(contract.root), tracked.__contains__)


def _import_path(root: Path) -> list[Path]:
    return [root, *(Path(entry).resolve() for entry in sys.path)]


def _case_files(contract: Contract) -> set[Path]:
    """Their rows are compared one by one, so that adding a case changes nothing."""
    folder = Folder(contract.root)
    for source in sources(contract.spec.cases):
        for pattern in listed(source.path):
            folder.files(pattern)
    return folder.named


def _with_imports(
    files: Iterable[Path], search: list[Path], follows: Callable[[Path], bool]
) -> set[Path]:
    found = set(files)
    pending = list(found)
    while pending:
        for file in _imports(pending.pop(), search):
            if file not in found and follows(file):
                found.add(file)
                pending.append(file)
    return found


def _imports(file: Path, search: list[Path]) -> Iterator[Path]:
    """Every file that an import statement could mean. The code is parsed, never run."""
    if file.suffix != ".py":
        return
    try:
        with warnings.catch_warnings(action="ignore"):  # they would quote the code
            tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        folders, package = [file.parent, *search], ""
        if isinstance(node, ast.ImportFrom):
            package = node.module or ""
            folders = list(file.parents[node.level - 1 : node.level]) if node.level else folders
        for alias in node.names:
            parts = [part for part in f"{package}.{alias.name}".split(".") if part]
            for folder in folders:
                for depth in range(1, len(parts) + 1):
                    module = folder.joinpath(*parts[:depth])
                    yield from (module.with_name(f"{module.name}.py"), module / "__init__.py")
