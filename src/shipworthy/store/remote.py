"""The contract's `store`: a folder or an fsspec URL that outlives CI machines."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from shipworthy.store.home import write_whole

PATIENCE_S = 60
_MARK = ".gitignore"
_IGNORE = b"/.gitignore\n/attempts/\n/candidates/\n/history/\n/kept/\n"

T = TypeVar("T")


class StoreError(Exception):
    """The message is public, so it holds neither the URL nor the server's words."""


class Store:
    """Files by their path under `.shipworthy/`. Any failure is a `StoreError`."""

    def __init__(self, location: str, root: Path) -> None:
        location = location.removeprefix("file://")
        is_url = "://" in location
        self._files = _Url(location) if is_url else _Folder(root / os.path.expanduser(location))

    def names(self, folder: str) -> list[str]:
        """The records in a folder, in order."""

        def listed() -> list[str]:
            try:
                return self._files.names(folder)
            except FileNotFoundError:
                self._require_reachable()  # a mistyped bucket must not read as an empty history
                return []

        return sorted(n for n in _patiently(listed) if n.endswith(".json") and n[0] != ".")

    def fetch(self, paths: Iterable[str], home: Path) -> None:
        """Copy, in the order given, those that are not here yet."""
        missing = [path for path in paths if not (home / path).exists()]
        for start in range(0, len(missing), 500):
            batch = missing[start : start + 500]
            for path, data in zip(batch, _patiently(self._files.read, batch), strict=True):
                write_whole(home / path, data)

    def write(self, files: Mapping[str, bytes]) -> None:
        for path, data in files.items():
            _patiently(self._files.write, path, data)

    def _require_reachable(self) -> None:
        # The mark also keeps a store inside a repository out of git, and so of the fingerprint.
        try:
            self._files.read([_MARK])
        except FileNotFoundError:
            self._files.write(_MARK, _IGNORE)


class _Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def names(self, folder: str) -> list[str]:
        return os.listdir(self.root / folder)

    def read(self, paths: list[str]) -> list[bytes]:
        return [(self.root / path).read_bytes() for path in paths]

    def write(self, path: str, data: bytes) -> None:
        write_whole(self.root / path, data)


class _Url:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")

    @cached_property
    def opened(self) -> tuple[Any, str]:
        import fsspec

        system, root = fsspec.url_to_fs(self.url)
        system.invalidate_cache()
        return system, root

    def names(self, folder: str) -> list[str]:
        system, root = self.opened
        found = system.ls(f"{root}/{folder}", detail=False)
        if not found:
            raise FileNotFoundError
        return [path.rpartition("/")[2] for path in found]

    def read(self, paths: list[str]) -> list[bytes]:
        system, root = self.opened
        whole = [None] * len(paths)
        found: list[Any] = system.cat_ranges([f"{root}/{path}" for path in paths], whole, whole)
        for error in (item for item in found if isinstance(item, Exception)):
            raise error
        return found

    def write(self, path: str, data: bytes) -> None:
        system, root = self.opened
        if not system.async_impl:  # object stores have no folders, and would make a bucket
            system.makedirs(f"{root}/{path}".rpartition("/")[0], exist_ok=True)
        system.pipe_file(f"{root}/{path}", data)


def _patiently(call: Callable[..., T], *arguments: object) -> T:
    """Each storage library has its own exceptions, and some wait for ever."""
    results: list[T] = []
    causes: list[str] = []

    def attempt() -> None:
        try:
            results.append(call(*arguments))
        except ImportError:
            causes.append("its library is missing: install Shipworthy's `s3` or `store` extra")
        except Exception as error:
            causes.append(type(error).__name__)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(PATIENCE_S)
    if not results:
        cause = causes[0] if causes else f"no answer in {PATIENCE_S} s"
        raise StoreError(f"The `store` cannot be used ({cause}).")
    return results[0]
