import re

import pytest

from tests.support.reports import Page, recorded

APP = """
    def answer(input):
        if input == "crash":
            raise KeyError
        return f"heard {input}"
"""


def talk(first):
    said = [("user", "hi"), ("assistant", first), ("user", "thanks"), ("assistant", "yes")]
    return {"id": "a", "messages": [{"role": role, "content": text} for role, text in said]}


def shown(project):
    out = project.cli("show", "a").out
    found = re.findall(r"(?m)^  (User|Assistant)\n    (.*)", out)
    return [(role.lower(), text) for role, text in found]


@pytest.mark.parametrize("last", ["bye", "crash"])
def test_every_turn_is_shown_as_far_as_the_conversation_got(project, last):
    project.write("app.py", APP)
    project.write("cases.jsonl", [{"id": "a", "input": "hi", "turns": ["more", last]}])
    checks = {"heard": {"type": "contains", "value": "heard"}}
    project.contract(target={"python": "app:answer"}, cases="cases.jsonl", checks=checks)
    project.run()
    turns = ["hi", "more", "bye"][: 3 if last == "bye" else 2]
    expected = [m for turn in turns for m in (("user", turn), ("assistant", f"heard {turn}"))]
    assert shown(project)[: len(expected)] == expected
    page = Page.of(project)
    said = page.cases["a"]["samples"][0]["content"]["conversation"]
    assert [(role, page.text(text)) for role, text in said] == shown(project)


def test_samples_that_differ_in_an_earlier_turn_are_not_alike(project):
    recorded(project, [talk("one"), talk("\x1b[2Jtwo"), talk("one")])
    out = project.cli("show", "a").out
    assert "Samples 1, 3 of 3" in out and "Sample 2 of 3" in out
    assert "two" in out and "\x1b" not in out


def test_one_question_and_its_answer_are_not_repeated(project):
    recorded(project, [{"id": "a", "messages": talk("")["messages"][2:]}])
    assert shown(project) == [] and "Output\n  yes" in project.cli("show", "a").out


def test_only_a_call_without_a_result_says_so(project):
    calls = [{"name": "find", "result": "found", "ok": None}, {"name": "send", "ok": None}]
    recorded(project, [{"id": "a", "output": "yes", "tool_calls": calls}])
    out = project.cli("show", "a").out
    assert "find() → found" in out and "send() → no result" in out
