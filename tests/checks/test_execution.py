import fcntl
import sys
from pathlib import Path

import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark, prepared

PYTHON = {"type": "command", "file": "answer.py", "run": [sys.executable, "-S", "answer.py"]}
FAILED = Mark(0, "command_failed")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("print('é')", PASSED),
        ("Here:\r\n```python\r\nprint(1 + 1)\r\n```\r\nIt prints:\n```\n2 )\n```", PASSED),
        ("1. Do:\n   ```py\n   if 1:\n       pass\n   ```", PASSED),
        ("````python\nx = '''\n```\n'''\n````", PASSED),
        ("```python\nprint(", FAILED),
        ("I cannot do that.", FAILED),
        (" \n", Mark(0, "no_code")),
        ("```python\n```", Mark(0, "no_code")),
    ],
)
def test_runs_the_output_or_its_fenced_code(output, expected):
    assert mark(PYTHON, output) == expected


def test_language_picks_the_block():
    output = "```sh\npip install something\n```\n```Python\npass\n```"
    assert mark(PYTHON, output) == FAILED
    assert mark(PYTHON | {"language": "python"}, output) is PASSED


def test_tests_run_in_a_copy_of_the_workspace(tmp_path):
    (tmp_path / "project/data").mkdir(parents=True)
    (tmp_path / "project/data/n.txt").write_text("3")
    test = "import os, answer\nassert answer.N == int(open('data/n.txt').read())"
    check = PYTHON | {
        "workspace": "project",
        "files": {"test.py": f"{test}\nos.remove('data/n.txt')"},
        "run": [sys.executable, "-S", "test.py"],
    }
    assert mark(check, "N = 3", root=tmp_path) is PASSED
    assert mark(check, "N = 4", root=tmp_path) == FAILED
    assert [path.name for path in tmp_path.rglob("*.*")] == ["n.txt"]


def test_the_environment_is_scrubbed_and_the_copy_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", "secret")
    code = "import os\nassert 'ACME_TOKEN' not in os.environ\n"
    code += "open(os.environ['NOTE'], 'w').write(os.getcwd())"
    assert mark(PYTHON | {"env": {"NOTE": str(tmp_path / "note")}}, code) is PASSED
    assert not Path((tmp_path / "note").read_text()).exists()


def test_code_that_hangs_fails_and_leaves_no_process(tmp_path):
    lock = tmp_path / "lock"
    code = f"import fcntl, os, time\nfile = open({str(lock)!r}, 'w')\n"
    code += "fcntl.flock(file, fcntl.LOCK_EX)\nos.fork()\ntime.sleep(30)"
    assert mark(PYTHON | {"timeout": "1s"}, code) == Mark(0, "command_timeout")
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.parametrize(
    "run", [["no-such-compiler"], ["./gone"], ["sh", "-c", "no-such-compiler"]]
)
def test_a_missing_compiler_is_unscored(run):
    assert mark(PYTHON | {"run": run}, "pass") == Mark(None, "cannot_start")


@pytest.mark.parametrize(
    "options",
    [{"file": "../a.py"}, {"file": "/a.py"}, {"files": {"answer.py": ""}}, {"workspace": "gone"}],
)
def test_bad_paths_are_refused(tmp_path, options):
    with pytest.raises(FieldError) as raised:
        prepared(PYTHON | options, tmp_path)
    assert raised.value.field == next(iter(options))
