import pytest

from shipworthy.core.reply import Reply
from shipworthy.formats.replies import tidy
from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask, hurried, missing  # noqa: F401


def counted(usage):
    with serve(Answer("x", usage=usage)) as server:
        return ask(ModelTarget(model="openai:acme", base_url=server.url))


def test_tokens_count_as_they_do_in_a_recorded_reply():
    usage = {"prompt_tokens": 90, "completion_tokens": 5, "prompt_cache_hit_tokens": 64}
    [live], [recorded] = counted(usage).usage, tidy(Reply(usage=usage), None).usage
    assert (live.input_tokens, live.cached_tokens) == (90, 64)
    assert (recorded.input_tokens, recorded.cached_tokens) == (90, 64)


def test_a_count_that_is_no_number_is_a_bad_response():
    assert missing(counted({"prompt_tokens": "many"})) == "bad_response"


def chosen(**choice):
    with serve(Answer(body={"choices": [choice]})) as server:
        return ask(ModelTarget(model="openai:acme", base_url=server.url))


@pytest.mark.parametrize("reason", ["length", "content_filter: PROHIBITED_CONTENT"])
def test_a_choice_that_was_left_no_message_is_empty(reason):
    assert chosen(finish_reason=reason).output == ""


def test_an_answer_that_the_server_gave_up_on_is_no_output():
    assert missing(chosen(message={"content": "It is"}, finish_reason="abort")) == "cut_stream"
    assert missing(chosen(message={"content": "It"}, error={"code": 502})) == "provider_error"


def test_parts_of_a_message():
    parts = [{"type": "reasoning", "text": "Hm."}, {"type": "refusal", "refusal": "I can't."}]
    assert chosen(message={"content": parts}).output == "I can't."
    [call] = chosen(message={"function_call": {"name": "look", "arguments": "{}"}}).tool_calls
    assert call.name == "look"
