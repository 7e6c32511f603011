"""What Python files import. The code is parsed, never run."""

import ast
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def with_imports(
    files: Iterable[Path], search: list[Path], follows: Callable[[Path], bool]
) -> set[Path]:
    found = set(files)
    pending = list(found)
    while pending:
        for file in map(Path, imports(pending.pop(), search)):
            if file not in found and follows(file):
                found.add(file)
                pending.append(file)
    return found


def imports(file: Path, search: Sequence[Path]) -> Iterator[str]:
    """Every file that an import statement could mean, whether or not it exists."""
    if file.suffix != ".py":
        return
    try:
        with warnings.catch_warnings(action="ignore"):  # they would quote the code
            tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    anywhere = [file.parent, *search]
    for node in _statements(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        folders, package = anywhere, ""
        if isinstance(node, ast.ImportFrom):
            package = node.module or ""
            folders = list(file.parents[node.level - 1 : node.level]) if node.level else folders
        for alias in node.names:
            yield from module_files(f"{package}.{alias.name}", folders)


def module_files(name: str, folders: Iterable[Path]) -> Iterator[str]:
    """Where a dotted name, and each package above it, could be."""
    parts = [part for part in name.split(".") if part]
    for module in map(str, folders):
        for part in parts:
            module = f"{module.rstrip(os.sep)}{os.sep}{part}"
            yield from (f"{module}.py", f"{module}{os.sep}__init__.py")


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Expressions hold no import, and are most of a tree."""
    for block in _BLOCKS:
        for inner in getattr(node, block, ()):
            yield inner
            yield from _statements(inner)
