"""Child processes, each in its own process group so that nothing they start outlives them."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from shipworthy.core.errors import Unavailable
from shipworthy.formats.folder import Folder

MAX_OUTPUT = 64 << 20
"""Bytes of stdout at which a program is stopped. Of stderr, the last `STDERR_KEPT` are kept."""
STDERR_KEPT = 1 << 20
GRACE = 3.0
"""Seconds that a server gets to shut down by itself."""


class Finished(NamedTuple):
    returncode: int
    stdout: bytes
    stderr: bytes
    overflowed: bool
    """It was stopped for writing too much, so `returncode` is not zero."""


async def run_process(
    argv: Sequence[str],
    *,
    cwd: Path | str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    max_output: int = MAX_OUTPUT,
) -> Finished:
    """Run a program to its end. Raises `TimeoutError`, or `OSError` if it cannot be started."""
    transport, child = await asyncio.get_running_loop().subprocess_exec(
        lambda: _Child(max_output), *argv, cwd=cwd, env=env, start_new_session=True
    )
    try:
        pipe = transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        pipe.write(stdin)
        pipe.close()
        async with asyncio.timeout(timeout):
            await child.done.wait()
    finally:
        # Also after a normal exit: a background process would keep the pipes open for ever.
        _kill_group(transport.get_pid())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(child.drained.wait(), GRACE)
        finally:
            transport.close()
    code = transport.get_returncode()
    overflowed = len(child.stdout) > max_output
    if code is None or (overflowed and code == 0):
        code = 1
    return Finished(code, bytes(child.stdout[:max_output]), bytes(child.stderr), overflowed)


@asynccontextmanager
async def serving(argv: Sequence[str], *, cwd: Path) -> AsyncIterator[subprocess.Popen[bytes]]:
    """Keep a program running, writing to our own stdout and stderr."""
    process = subprocess.Popen(argv, cwd=cwd, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        yield process
    finally:
        try:
            _kill_group(process.pid, gently=True)
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(process.wait, GRACE)
        finally:
            _kill_group(process.pid)
            process.wait()


def name_files(argv: Sequence[str], folder: Folder) -> None:
    """Count the project's files among the arguments in the candidate's fingerprint."""
    for argument in argv:
        path = Path(os.path.normpath(folder.root / argument))
        # An interpreter, even one linked from the project's environment, differs by machine.
        inside = not os.path.isabs(argument) or path.is_relative_to(folder.root)
        if inside and os.path.isfile(path) and not (path.parent.parent / "pyvenv.cfg").exists():
            folder.file(argument)


def cannot_start(argv: Sequence[str], error: OSError) -> Unavailable:
    if isinstance(error, FileNotFoundError):
        fix = "Install it, or give its path from the contract, such as `./app`"
    else:
        fix = "Make it executable, or put its interpreter first"
    advice = f"Cannot run `{argv[0]}`: {error.strerror}. {fix}."
    lasting = not isinstance(error, BlockingIOError)
    return Unavailable(reason="cannot_start", advice=advice, permanent=lasting, retry=not lasting)


class _Child(asyncio.SubprocessProtocol):
    def __init__(self, max_output: int) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.done, self.drained = asyncio.Event(), asyncio.Event()
        self._max_output = max_output

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr += data
            del self.stderr[:-STDERR_KEPT]
        elif len(self.stdout) <= self._max_output:
            self.stdout += data
        if len(self.stdout) > self._max_output:
            self.done.set()

    def process_exited(self) -> None:
        self.done.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


def _kill_group(pid: int, gently: bool = False) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        return
    with suppress(ProcessLookupError, PermissionError):  # it is gone already
        os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)
