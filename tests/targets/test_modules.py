from tests.support.project import Project
from tests.support.suite import suite

APP = "import helper\ndef answer(input):\n    return helper.reply(input)"


def test_a_second_run_in_one_process_runs_the_code_that_is_on_disk(project, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    project.write("helper.py", "reply = lambda text: text")
    assert suite(project, APP).run().verdict == "pass"
    project.write("helper.py", "reply = lambda text: 'no'")  # the same size, within the second
    assert project.run().verdict == "block"


def test_unchanged_modules_keep_their_state(project):
    app = "calls = []\ndef answer(input):\n    calls.append(1)\n    return input * (len(calls) < 4)"
    assert [suite(project, app).run().verdict, project.run().verdict] == ["pass", "block"]


def test_two_contracts_with_modules_of_one_name_each_get_their_own(project, tmp_path):
    other = suite(Project(tmp_path / "other"), "answer = lambda input: 'no'")
    verdicts = [each.run().verdict for each in (suite(project), other, project)]
    assert verdicts == ["pass", "block", "pass"]
