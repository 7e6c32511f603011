from shipworthy.core.reply import Reply
from shipworthy.formats.replies import tidy
from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask, missing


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
