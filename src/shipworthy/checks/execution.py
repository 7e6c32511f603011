"""Compiles, tests or lints the code that a reply holds."""

import asyncio
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Annotated
from weakref import WeakKeyDictionary

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.subject import Subject
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.options import Duration, Names, doc, listed, seconds
from shipworthy.core.score import Score
from shipworthy.formats.folder import Folder
from shipworthy.targets.session import Session

_INHERITED = ("PATH", "SYSTEMROOT", "PATHEXT")
_LEFT_OUT = {".git", ".shipworthy", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache"}
_FENCE = r"(?ms)^( *)(`{3,}+|~{3,}+) *([\w+#-]*+)[^\n`]*+\n(.*?)(?:^ *\2[`~]*[ \r]*$|\Z)"
_SHELLS = ("sh", "bash", "dash", "zsh")
_SHELL_FOUND_NO_PROGRAM = 127
_EXPLAINED = 4000
"""Bytes from the end of stdout and of stderr that the explanation keeps."""

_cores: WeakKeyDictionary[Session, asyncio.Semaphore] = WeakKeyDictionary()


class Command(Check, kw_only=True):
    """Writes the output's code to a temporary folder and runs a program there; exit 0 passes.

    It is no sandbox: the code has your rights, but not your environment variables.
    Reasons: `command_failed`, `command_timeout`, `no_code`. Unscored: `cannot_start`.
    """

    type = "command"

    run: Annotated[list[str | int | float], doc("The program and its arguments.", min_length=1)]
    file: Annotated[
        str, doc("Where the code goes: the output's longest fenced block, or else all of it.")
    ]
    language: Annotated[
        Names | None, doc("Take only blocks that are marked with this language, or with none.")
    ] = None
    workspace: Annotated[
        Names | None, doc("Files, and folders whose content, to copy there first.")
    ] = None
    files: Annotated[
        dict[str, str], doc('Further files by their text, such as `test.py: "{{ tests }}"`.')
    ] = {}
    env: Annotated[dict[str, str | int], doc("Variables to set. Only `PATH` is inherited.")] = {}
    timeout: Annotated[Duration, doc("Code that runs longer fails.")] = seconds(30)

    def prepare(self, setting: Setting) -> None:
        self._root = setting.folder.root
        for option, name in (("file", self.file), *(("files", name) for name in self.files)):
            path = PurePath(name)
            if not path.name or path.anchor or ".." in path.parts:
                raise FieldError(option, f"`{name}` must be a file within the temporary folder")
        if PurePath(self.file) in map(PurePath, self.files):
            raise FieldError("files", f"`{self.file}` is where the output goes. Rename one")
        self._copies = dict(_workspace(listed(self.workspace), setting.folder))

    async def score(self, subject: Subject) -> Answer:
        from tempfile import TemporaryDirectory

        if not (code := _code(subject.text, listed(self.language))).strip():
            return Score(0.0, "no_code", "The output holds no code.")
        # More programs than cores would time out by waiting for each other.
        async with _cores.setdefault(subject.session, asyncio.Semaphore(_core_count())):
            temporary = TemporaryDirectory(prefix="shipworthy-", ignore_cleanup_errors=True)
            try:
                await asyncio.to_thread(self._fill, Path(temporary.name), code)
                return await self._run(Path(temporary.name))
            except Unavailable as error:
                subject.session.advice[error.advice] += 1
                raise
            finally:
                temporary.cleanup()

    def identity(self) -> object:
        return sorted(name.as_posix() for name in self._copies)

    def _fill(self, folder: Path, code: str) -> None:
        from shutil import copy

        for name, source in self._copies.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            copy(source, folder / name)
        for path, text in {**self.files, self.file: code}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())

    def _environment(self, folder: Path) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folder))
        given = {name: str(value) for name, value in self.env.items()}
        return inherited | homes | {"LANG": "C.UTF-8"} | given

    async def _run(self, folder: Path) -> Answer:
        from shipworthy.targets.processes import cannot_start, run_process

        named = list(map(str, self.run))
        program, *arguments = named
        if "/" in program and not (folder / program).exists():
            program = str(self._root / program)
        argv, env = [program, *arguments], self._environment(folder)
        try:
            done = await run_process(argv, cwd=folder, env=env, timeout=self.timeout)
        except TimeoutError:
            return Score(0.0, "command_timeout", f"It was stopped after {self.timeout:g} s.")
        except OSError as error:
            raise cannot_start(named, error) from None
        if done.returncode == 0:
            return True
        printed = b"\n".join(part[-_EXPLAINED:] for part in (done.stdout, done.stderr))
        explanation = f"Exit {done.returncode}.\n{printed.decode(errors='replace').strip()}"
        is_script = Path(program).name in _SHELLS and "-c" in arguments
        if is_script and done.returncode == _SHELL_FOUND_NO_PROGRAM:
            advice = "The shell line of a `command` check names a missing program. Install it."
            raise Unavailable(explanation, reason="cannot_start", advice=advice)
        return Score(0.0, "command_failed", explanation)


def _code(text: str, languages: list[str]) -> str:
    if not (blocks := re.findall(_FENCE, text)):
        return text
    accepted = {"", *map(str.lower, languages)}
    bodies = (
        re.sub(f"(?m)^{indent}", "", body)
        for indent, _, language, body in blocks
        if not languages or language.lower() in accepted
    )
    return max(bodies, key=len, default="")


def _workspace(names: list[str], folder: Folder) -> Iterator[tuple[PurePath, Path]]:
    """Each file's place in the copy, and its source."""
    for name in names:
        if not (top := folder.root / name).is_dir():
            yield from ((PurePath(path.name), path) for path in folder.files(name, "workspace"))
        for parent, folders, files in os.walk(top):
            folders[:] = set(folders) - _LEFT_OUT
            for path in (Path(parent, file) for file in files):
                yield path.relative_to(top), folder.file(folder.label(path), "workspace")


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
