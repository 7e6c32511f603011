import asyncio

import pytest

from shipworthy.targets.processes import STDERR_KEPT, run_process
from tests.support.targets import has_ended

LEAVES_A_CHILD = "sleep 60 & echo $! > new; mv new pid"


def run(script, cwd, **options):
    return asyncio.run(run_process(["sh", "-c", script], cwd=cwd, **options))


def test_large_input_and_output_do_not_deadlock(tmp_path):
    data = bytes(3_000_000)
    finished = run("cat; head -c 3000000 /dev/zero >&2; exit 3", tmp_path, stdin=data)
    assert (finished.returncode, finished.stdout, len(finished.stderr)) == (3, data, STDERR_KEPT)


def test_input_may_go_unread(tmp_path):
    assert run("echo $A", tmp_path, stdin=bytes(3_000_000), env={"A": "b"}).stdout == b"b\n"


def test_too_much_output_is_never_a_success(tmp_path):
    finished = run("echo 123456", tmp_path, max_output=3)
    assert finished.overflowed
    assert finished.returncode != 0


def test_a_child_does_not_outlive_a_normal_exit(tmp_path):
    assert run(LEAVES_A_CHILD, tmp_path, timeout=10).returncode == 0
    assert has_ended(int((tmp_path / "pid").read_text()))


def test_a_time_out(tmp_path):
    with pytest.raises(TimeoutError):
        run("sleep 60", tmp_path, timeout=0.05)


def test_cancelling_kills_the_group(tmp_path):
    async def cancel():
        argv = ["sh", "-c", f"{LEAVES_A_CHILD}; wait"]
        task = asyncio.create_task(run_process(argv, cwd=tmp_path))
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert has_ended(int((tmp_path / "pid").read_text()))


def test_a_missing_program(tmp_path):
    with pytest.raises(FileNotFoundError):
        asyncio.run(run_process(["./absent"], cwd=tmp_path))
