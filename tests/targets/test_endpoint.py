import pytest

from shipworthy.targets.http import HttpTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask, failed, hurried, missing  # noqa: F401

SOON = {"Retry-After": "0.01"}


def after(first):
    """What a sample gets when the first request is answered like this, and how many it took."""
    with serve(lambda call: first if call.number == 1 else Answer(body="fine")) as server:
        return ask(HttpTarget(http=server.url)), server.count


@pytest.mark.parametrize(
    ("status", "headers"), [(503, {}), (503, SOON), (529, {}), (408, {}), (502, SOON), (409, SOON)]
)
def test_a_request_that_is_told_to_come_back_does(status, headers):
    reply, requests = after(Answer(status=status, headers=headers))
    assert (reply.output, requests) == ("fine", 2)


@pytest.mark.parametrize("status", [502, 504, 524])
def test_after_a_gateways_error_nobody_knows_what_the_application_did(status):
    result, requests = after(Answer(status=status))
    assert (missing(result), requests) == (f"http_{status}", 1)


@pytest.mark.parametrize("headers", [{}, SOON])
def test_a_crash_fails_and_is_not_erased(headers):
    result, requests = after(Answer(status=500, headers=headers))
    assert (failed(result), requests) == ("http_5xx", 1)


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0"}])
def test_503_for_ever_is_missing(headers):
    with serve(Answer(status=503, headers=headers)) as server:
        assert missing(ask(HttpTarget(http=server.url))) == "http_503"
