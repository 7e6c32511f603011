"""The real command under the system's limits, and ways to catch it in the act."""

import resource
import subprocess
import time
from contextlib import contextmanager

from tests.support.project import Result

WAITING_APP = """
    import os, time

    def answer(input):
        with open("calls", "a") as calls:
            print(os.getpid(), file=calls)
        while not os.path.exists("go"):
            time.sleep(0.01)
        return input
"""


def limited(project, *arguments, **limits):
    """Each limit is named as in `resource`, such as `FSIZE=4096`."""

    def apply():
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))

    return finished(project, project.argv(*arguments), preexec_fn=apply)


def finished(project, argv, **options):
    done = subprocess.run(
        argv, cwd=project.root, capture_output=True, encoding="utf-8", timeout=120, **options
    )
    return Result(done)


@contextmanager
def started(project, *arguments, once="calls"):
    """The command in a process group of its own, once it has written a file."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    argv = project.argv(*arguments)
    with subprocess.Popen(argv, cwd=project.root, start_new_session=True, **pipes) as process:
        try:
            wait_until(lambda: written(project, once) or process.poll() is not None)
            yield process
        finally:
            process.kill()


def written(project, name):
    path = project.root / name
    return path.read_text().split() if path.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_plain(result):
    return "Traceback" not in result.err and "crashed" not in result.err
