"""Keeps the exit code out of the application's reach.

An application runs in our process, where `os._exit(0)` would read as a pass. So the command runs
in a child, and the parent exits only with a code that the child has handed over.
"""

import mmap
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from shipworthy.core.errors import EXIT_NO_EVIDENCE
from shipworthy.workflows.signals import STOPS

_PR_SET_PDEATHSIG = 1


class Supervisor:
    def __init__(self) -> None:
        self._handed, self._child = mmap.mmap(-1, 2), os.getpid()

    def start(self) -> None:
        """Returns in the child alone."""
        if sys.platform != "linux":  # only there can a child be made to die with its parent
            return
        parent = os.getpid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, no child can be waited for
        signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
        if child := os.fork():
            _watch(child, self._handed)
        self._child = os.getpid()
        _die_with(parent)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)

    def hand_over(self, code: int) -> None:
        if os.getpid() == self._child:  # and not a copy that the application forked
            self._handed[:] = bytes([True, code])


def _watch(child: int, handed: mmap.mmap) -> NoReturn:
    def forward(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    for number in STOPS:
        signal.signal(number, forward)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    finished, code = handed[:]
    if not finished:
        how = (
            f"was killed by signal {-status} ({signal.strsignal(-status)})"
            if status < 0
            else f"was ended with code {status} by code that it ran, as `os._exit` does"
        )
        with suppress(OSError):
            os.write(2, f"error: Shipworthy {how}, so there is no verdict.\n".encode())
    os._exit(code if finished else EXIT_NO_EVIDENCE)


def _die_with(parent: int) -> None:
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # it died first
        os._exit(EXIT_NO_EVIDENCE)
