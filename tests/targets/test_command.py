import json
import sys

import pytest

from shipworthy.core.reply import Request
from shipworthy.formats.folder import Folder
from shipworthy.targets.command import CommandTarget
from tests.support.targets import ask, failed, missing, unpriced


def shell(script, **options):
    return CommandTarget(command=["sh", "-c", script], **options)


def test_input_and_context_arrive_as_json():
    reply = ask(CommandTarget(command=["cat"]), Request("$(é)", {"a": 1}))
    assert json.loads(reply.output) == {"input": "$(é)", "context": {"a": 1}}


def test_stdout_alone_is_the_output_and_the_folder_is_the_contracts(tmp_path):
    (tmp_path / "answer").write_bytes(b" yes\r\n")
    assert ask(shell("cat answer; echo noise >&2"), root=tmp_path).output == " yes"


def test_a_whole_reply():
    reply = ask(shell("""echo '{"output": "a", "tool_calls": ["look"]}'""", reply="json"))
    assert (reply.output, reply.tool_calls[0].name) == ("a", "look")


@pytest.mark.parametrize("script", ["true", "echo text"])
def test_what_is_not_a_reply(script):
    assert failed(ask(shell(script, reply="json"))) == "bad_json"


def test_a_nonzero_exit_fails_even_without_output():
    result = ask(shell("echo private >&2; exit 1"))
    assert failed(result) == "nonzero_exit"
    assert "private" in str(result)


def test_a_hang_fails():
    assert failed(ask(shell("sleep 60"), session=unpriced(timeout=0.1))) == "timeout"


def test_endless_output_is_stopped():
    assert missing(ask(CommandTarget(command=["yes"]))) == "reply_too_large"


@pytest.mark.parametrize("program", ["./absent", "./not-executable"])
def test_a_program_that_cannot_run(program, tmp_path):
    (tmp_path / "not-executable").touch()
    result = ask(CommandTarget(command=[program]), root=tmp_path)
    assert (missing(result), result.permanent) == ("cannot_start", True)


def test_the_projects_files_count_and_interpreters_do_not(tmp_path):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name in ("app.py", ".venv/pyvenv.cfg", ".venv/bin/python"):
        (tmp_path / name).touch()
    folder = Folder(tmp_path)
    argv = [sys.executable, ".venv/bin/python", "app.py", "--fast", "x" * 5000]
    CommandTarget(command=argv).prepare(folder)
    assert folder.named == {tmp_path / "app.py"}
