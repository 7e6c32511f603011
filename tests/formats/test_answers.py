from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace
from uuid import UUID

import pytest

from shipworthy.core.errors import ApplicationError, FieldError
from shipworthy.core.reply import Reply
from shipworthy.formats.answers import AnswerReader
from shipworthy.formats.replies import tidy


def read(answer, **fields):
    return tidy(AnswerReader(fields, None).reply(answer), None)


@dataclass
class Invoice:
    total: float


class Result:
    system_prompt, invoice = "Say 24 months.", Invoice(7)

    def text(self):
        return "No idea."


def test_an_object_with_output_is_a_whole_reply():
    assert read({"output": "a", "error": "down"}) == Reply("a", error="down")
    assert read(Reply({"output": "a"})) == Reply({"output": "a"})
    assert read({"messages": [{"role": "assistant", "content": "a"}]}).output == "a"
    assert read({"messages": ["a"], "count": 1}).output == {"messages": ["a"], "count": 1}


def test_a_teams_own_data_is_an_output_and_any_other_object_needs_fields():
    assert read(Invoice(7)).output == {"total": 7}
    for answer in (Result(), [Result()], Reply(Result())):
        with pytest.raises(FieldError, match=r"`Result` object.*fields"):
            read(answer)


def test_fields_read_keys_items_attributes_and_methods():
    assert read(Result(), output="text", cost_usd="invoice.total") == Reply("No idea.", cost_usd=7)
    assert read(Result(), output="{{ invoice.total }} euros").output == "7 euros"
    assert read(("a", ["d1"]), output="0", retrieved="1") == Reply("a", retrieved=["d1"])
    assert read(Reply('{"answer": "a"}', retries=2), output="answer") == Reply("a", retries=2)
    with pytest.raises(ApplicationError):
        read(Result(), output="answer")


def test_a_returned_exception_is_a_failure():
    assert read(ValueError("down")).error == "ValueError('down')"


def test_values_with_a_text_of_their_own_are_data():
    assert read([UUID(int=1), Fraction(1, 2)]).output == [str(UUID(int=1)), "1/2"]
    assert read({"messages": ["hi", "yo"]}).output == {"messages": ["hi", "yo"]}


def test_an_objects_error_counts_and_a_method_that_raises_is_a_bad_reply():
    class Logged(Result):
        def error(self, message):
            raise AssertionError

    assert read(SimpleNamespace(answer="Sorry", error="down"), output="answer").error == "down"
    assert read(Logged(), output="text") == Reply("No idea.")
    with pytest.raises(FieldError, match="reading `error` raised TypeError"):
        read(Logged(), output="error")
