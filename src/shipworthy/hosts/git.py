"""The repository that holds a contract."""

import os
import subprocess
from pathlib import Path

from shipworthy.core.errors import InputError

LINK, SUBMODULE = "120000", "160000"
"""The modes of entries that are not plain files."""


class Repository:
    def __init__(self, top: Path, index: Path | None = None) -> None:
        """With `index`, git uses that file and leaves the user's staging area alone."""
        self.top = top
        self._environment = {**os.environ, "GIT_INDEX_FILE": str(index)} if index else None

    @classmethod
    def holding(cls, folder: Path) -> "Repository | None":
        # Looking for `.git` saves starting a process only to learn that there is none.
        for parent in (folder, *folder.parents):
            if (parent / ".git").exists():
                return cls(parent)
        return None

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        command = ["git", "--no-optional-locks", "-C", str(self.top), *arguments]
        try:
            return subprocess.run(
                command, input=stdin, capture_output=True, check=False, env=self._environment
            )
        except FileNotFoundError:
            message = f"{self.top} is a git repository, but `git` is not installed."
            raise InputError(message) from None

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """A command's output. A repository that cannot be read is an error, never an empty one."""
        done = self.run(*arguments, stdin=stdin)
        if done.returncode:
            raise InputError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
        return done.stdout

    def entries(self, *arguments: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.output(*arguments)).split("\0")[:-1]

    def name_of(self, path: Path) -> str:
        """The path as git spells it."""
        return Path(os.path.relpath(path, self.top)).as_posix()

    def untracked(self, *paths: str) -> list[str]:
        return self.entries("ls-files", "-z", "--others", "--exclude-standard", "--", *paths)

    def commit(self, ref: str) -> str | None:
        done = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return done.stdout.decode().strip() or None
