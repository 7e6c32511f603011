"""However a run is ended from inside or outside, exit 0 comes only with a passing verdict."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.hardship import WAITING_APP, started, wait_until, written
from tests.support.suite import suite

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the supervisor needs Linux")

IMPORTS = "import asyncio, atexit, os, signal, sys\n"
WRONG = "def answer(input):\n    return 'wrong'\n"
STRAY = """
async def answer(input):
    asyncio.get_running_loop().call_soon(sys.exit, 0)
    await asyncio.sleep(60)
"""


@pytest.mark.parametrize(
    ("app", "code", "said"),
    [
        ("def answer(input): sys.exit(0)", 1, "app_error"),
        ("async def answer(input): sys.exit(0)", 1, "app_error"),
        ("sys.exit(0)", 4, "SystemExit"),
        (STRAY, 4, "called `sys.exit`"),
        ("def answer(input): os._exit(0)", 4, "`os._exit`"),
        ("def answer(input): os.execvp('true', ['true'])", 4, "no verdict"),
        ("def answer(input): os.kill(os.getpid(), signal.SIGKILL)", 4, "signal 9"),
        (f"atexit.register(os._exit, 0)\n{WRONG}", 1, "BLOCK"),
    ],
)
def test_an_application_that_exits_is_never_green(project, app, code, said):
    result = suite(project, IMPORTS + app).cli("run", "--output", "json=out.json")
    assert result.code == code and said in result.out + result.err, result
    assert json.loads((project.root / "out.json").read_text())["verdict"] in (None, "block")


@pytest.mark.parametrize(
    "keys",
    [
        {"checks": {"own": {"type": "python", "function": "app:leave"}}},
        {"hooks": {"setup": "app:leave"}},
    ],
)
def test_nor_is_a_check_or_hook_that_exits(project, keys):
    app = "import sys\ndef answer(input): return input\ndef leave(): sys.exit(0)"
    assert suite(project, app, **keys).cli("run").code == 4


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_counts_once_so_teardown_runs(project, stop):
    app = WAITING_APP + "\n    def clear():\n        time.sleep(0.2)\n        open('clear', 'w')"
    suite(project, app, 1, hooks={"teardown": "app:clear"})
    with started(project, "run") as run:
        os.killpg(run.pid, stop)
        assert "Interrupted" in run.communicate(timeout=60)[1]
    assert run.returncode == 130 and (project.root / "clear").exists()
    project.write("go", "")
    assert project.cli("run", "--resume").code == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "moment",
    [
        "contract.load:load_contract",
        "store.runs:write_record",
        "decision.verdict:decide",
        "cli.outputs:_rendered",
    ],
)
def test_a_signal_at_any_stage_is_exit_130(project, moment, stop):
    module, name = moment.split(":")
    project.write(
        "site/sitecustomize.py",
        f"""
        import os, shipworthy.{module} as module
        real = module.{name}

        def stopped(*arguments, **named):
            os.kill(os.getpid(), {int(stop)})
            return real(*arguments, **named)

        module.{name} = stopped
        """,
    )
    result = suite(project).cli("run", "--shadow", env={"PYTHONPATH": "site"})
    assert (result.code, result.out) == (130, ""), result
    assert result.err.strip() == "Interrupted, so there is no verdict. --resume continues a run."


def test_an_interrupted_baseline_update_records_nothing(project):
    with started(suite(project, WAITING_APP), "baseline", "update", "--by=a", "--reason=b") as run:
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
    assert not list(project.root.glob(".shipworthy/ledger/*"))


def test_killing_the_command_kills_the_application_in_it(project):
    with started(suite(project, WAITING_APP, 1), "run") as run:
        run.kill()
    status = Path(f"/proc/{written(project, 'calls')[0]}/status")

    def is_dead():
        try:
            return "zombie" in status.read_text()
        except OSError:
            return True

    wait_until(is_dead)
