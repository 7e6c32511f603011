"""Ctrl-C, and the SIGTERM with which CI cancels a job."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOPS = (signal.SIGINT, signal.SIGTERM)
_ECHO = 0.3
"""Seconds in which a signal is the last one again: it reaches a whole group, and is forwarded."""
_last = float("-inf")


@contextmanager
def on_stop(action: Callable[[], None]) -> Iterator[None]:
    """Act once for each request to stop."""

    def handle(*_: object) -> None:
        global _last
        if (now := time.monotonic()) - _last > _ECHO:
            _last = now
            action()

    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in STOPS if on_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
