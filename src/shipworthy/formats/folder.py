"""The contract's folder, which remembers the files that were asked of it."""

import hashlib
import os
import sys
from codecs import BOM_UTF8
from importlib.machinery import PathFinder
from pathlib import Path

from shipworthy.core.errors import FieldError


class Folder:
    """Resolves the contract's relative paths. What it resolved goes into versions and hashes."""

    def __init__(self, root: Path, whole: "Folder | None" = None) -> None:
        self.root, self._whole = root, whole
        self.named: set[Path] = set()

    def part(self) -> "Folder":
        """The same folder with a memory of its own. This one learns what that one does."""
        return Folder(self.root, self)

    def file(self, path: str, option: str = "") -> Path:
        """An existing file that the contract names under `option`."""
        found = Path(os.path.normpath(self.root / path))
        if not os.path.isfile(found):
            raise FieldError(option, f"there is no file `{path}`. Paths start at the contract")
        folder: Folder | None = self
        while folder:
            folder.named.add(found)
            folder = folder._whole
        return found

    def files(self, pattern: str, option: str = "") -> list[Path]:
        """The file of that name, or else the files that match it as a glob; at least one."""
        if os.path.isfile(self.root / pattern) or not set(pattern) & set("*?["):
            return [self.file(pattern, option)]
        from glob import glob

        found = sorted(glob(pattern, root_dir=self.root, recursive=True))
        files = [self.file(path) for path in found if (self.root / path).is_file()]
        if not files:
            raise FieldError(option, f"`{pattern}` matches no file. Paths start at the contract")
        return files

    def code(self, reference: str, option: str = "") -> Path | None:
        """The source file of `module:name`, found without importing it; None if there is none."""
        module, _, name = reference.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
            raise FieldError(option, f"write `module:function`, not `{reference}`")
        search, origin = [str(self.root), *sys.path], None
        for part in module.split("."):
            if (spec := PathFinder.find_spec(part, search)) is None:
                return None
            search, origin = list(spec.submodule_search_locations or ()), spec.origin
        return self.file(origin) if origin else None

    def label(self, path: Path) -> str:
        """A path as messages and hashes spell it: from the contract, with forward slashes."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def digests(self) -> list[str]:
        """The content of every named file, wherever the checkout is."""
        return sorted(file_digest(path) for path in self.named)


def file_digest(path: Path) -> str:
    """A hash of a file's content that is the same with CRLF line ends or a byte-order mark."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        while chunk := file.read(1 << 20):
            if chunk.endswith(b"\r"):
                chunk += file.read(1)
            total.update(chunk.replace(b"\r\n", b"\n") if b"\r" in chunk else chunk)
    return total.hexdigest()[:32]
