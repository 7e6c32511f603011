"""Keeps a long-lived process from running code other than what is on disk."""

import importlib
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_NEVER_FORGOTTEN = ("shipworthy", "__main__")
_fresh_since: dict[Path, int] = {}
"""For each contract's folder, when its modules were last known to match its files."""


def make_importable(root: Path) -> None:
    """Put the folder first on the path, and forget the modules that no longer stand for it."""
    names = {path.stem for path in root.iterdir()}
    others = _fresh_since.keys() - {root}
    for other in set(map(str, others)).intersection(sys.path):
        sys.path.remove(other)
    theirs = _modules_in(*others).keys() - _modules_in(root).keys()
    _forget([name for name in theirs if name.partition(".")[0] in names])
    now, own = time.time_ns(), _modules_in(root)
    since = _fresh_since.setdefault(root, now)
    # One edited file is enough: the others hold what they imported from it.
    if any(_changed_since(file, since) for file in own.values()):
        _forget(list(own))
        _fresh_since[root] = now
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    importlib.invalidate_caches()


def _modules_in(*folders: Path) -> dict[str, str]:
    """The imported modules of the user's own, with their files."""
    prefixes, found = tuple(os.path.join(folder, "") for folder in folders), {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(prefixes) and "-packages" not in file:
            found[name] = file
    return {n: file for n, file in found.items() if n.partition(".")[0] not in _NEVER_FORGOTTEN}


def _changed_since(file: str, moment: int) -> bool:
    try:
        return os.stat(file).st_ctime_ns > moment
    except OSError:
        return True


def _forget(names: list[str]) -> None:
    for name in names:
        spec = getattr(sys.modules.pop(name), "__spec__", None)
        # Python takes bytecode for current if the source has the same size and second.
        if spec and spec.cached:
            with suppress(OSError):
                os.unlink(spec.cached)
