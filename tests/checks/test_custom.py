import asyncio
from uuid import uuid4

import pytest

from shipworthy.checks.base import Setting
from shipworthy.checks.custom import Python
from shipworthy.checks.measure import measure
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, Mark
from shipworthy.formats.folder import Folder
from shipworthy.targets.session import Session
from tests.support.checks import mark, prepared

CASE = Case("a", "question", expected=1)


@pytest.fixture
def written(tmp_path):
    def write(source):
        module = f"checks_{uuid4().hex}"
        (tmp_path / f"{module}.py").write_text(source)
        return {"type": "python", "function": f"{module}:check"}

    return write


def twice(options, root, timeout=10):
    """The marks of two checks that read one reply, and the session's advice."""

    async def go():
        async with Session(timeout=timeout) as session:
            subject = Subject(CASE, Reply('{"a": 1}'), session)
            marks = [await measure(prepared(options, root), subject) for _ in range(2)]
            return marks, session.advice

    return asyncio.run(go())


@pytest.mark.parametrize(
    "source",
    [
        "def check(json, expected): return json['a'] == expected",
        "async def check(output, /, *, input): return '1' in output and input == 'question'",
        "def check(answer): return '1' in answer",
        "def check(answer, wanted=['1']): return wanted[0] in answer",
        "def check(reply, subject, case, **more): return '1' in reply.output == subject.text",
    ],
)
def test_parameters_are_filled_by_name(written, tmp_path, source):
    assert mark(written(source), '{"a": 1}', CASE, root=tmp_path) is PASSED
    assert mark(written(source), '{"a": 2}', CASE, root=tmp_path) == Mark(0, "failed")


def test_options_and_grades(written, tmp_path):
    check = written("def check(output, options): return len(output) / options['full']")
    check |= {"options": {"full": 4}}
    assert mark(check, "abc", root=tmp_path) == Mark(0.75)
    assert prepared(check, tmp_path).scale() == "undeclared"
    assert prepared(check | {"graded": True}, tmp_path).scale() == "graded"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        *(
            (f"def check(output): return {value}", "invalid_score")
            for value in ("float('nan')", "float('inf')", "None", "'0.9'", "7", "-1", "[True]")
        ),
        ("def check(output): raise TimeoutError", "check_error"),
        ("def check(output): raise SystemExit(0)", "check_error"),
        ("def check(tool_calls): return True", "no_tool_calls"),
        ("def check(expected): return True", "no_expected"),
        ("def check(output, expectd): return True", "bad_parameter"),
    ],
)
def test_a_broken_function_is_unscored(written, tmp_path, source, reason):
    assert mark(written(source), "a", root=tmp_path) == Mark(None, reason)


def test_a_failed_import_is_advised_once(written, tmp_path):
    marks, advice = twice(written("raise RuntimeError('secret')"), tmp_path)
    assert marks == [Mark(None, "import_failed")] * 2
    [(sentence, count)] = advice.items()
    assert (count, "RuntimeError" in sentence, "secret" in sentence) == (1, True, False)


def test_a_function_that_hangs_is_unscored(written, tmp_path):
    marks, _ = twice(written("import time\ndef check(output): time.sleep(5)"), tmp_path, 0.02)
    assert marks == [Mark(None, "check_timeout")] * 2


def test_a_function_cannot_change_what_other_checks_read(written, tmp_path):
    marks, _ = twice(written("def check(json): return json.pop('a') == 1"), tmp_path)
    assert marks == [PASSED] * 2


def test_preparing_versions_the_source_without_running_it(tmp_path):
    (tmp_path / "mine.py").write_text("open(__file__ + '.ran', 'w')")
    folder = Folder(tmp_path)
    Python(function="mine:check").prepare(Setting("a", folder, {}, {}, (), None))
    assert folder.named == {tmp_path / "mine.py"} == set(tmp_path.iterdir())


@pytest.mark.parametrize("function", ["nowhere:check", "checks.py"])
def test_an_unknown_module_is_refused(tmp_path, function):
    with pytest.raises(FieldError, match="function: "):
        prepared({"type": "python", "function": function}, tmp_path)
