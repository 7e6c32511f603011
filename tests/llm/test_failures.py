import time
from email.utils import formatdate

import pytest

from shipworthy.llm.failures import rejection, retry_after

CAPPED = {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}


@pytest.mark.parametrize(
    ("status", "error", "reason", "retry", "permanent"),
    [
        (400, {}, "request_rejected", False, False),
        (401, {}, "http_401", False, True),
        (403, {}, "http_403", False, True),
        (404, {}, "http_404", False, True),
        (429, {}, "rate_limited", True, False),
        (429, {"code": "insufficient_quota"}, "quota_exhausted", False, True),
        (429, {"type": "insufficient_quota", "code": "other"}, "quota_exhausted", False, True),
        (429, CAPPED, "quota_exhausted", False, True),
        (429, {"type": "budget_exceeded"}, "quota_exhausted", False, True),
        (429, {"details": [{"quotaId": "RequestsPerDayPerModel"}]}, "quota_exhausted", False, True),
        (429, {"details": [{"quotaId": "RequestsPerMinute"}]}, "rate_limited", True, False),
        (429, {"detail": "Request too large for gpt-4o"}, "request_rejected", False, False),
        (400, {"code": "invalid_prompt"}, "request_rejected", False, False),
        (400, {"code": "content_filter"}, "content_filtered", False, False),
        (529, {}, "provider_error", True, False),
        (200, {"type": "overloaded_error"}, "provider_error", True, False),
        (200, {"code": 429}, "rate_limited", True, False),
        (200, {"type": "invalid_request_error"}, "request_rejected", False, False),
    ],
)
def test_what_an_error_means(status, error, reason, retry, permanent):
    failure = rejection(status, {}, {"error": {**error, "message": "echoed prompt"}}, "server")
    assert (failure.reason, failure.retry, failure.permanent) == (reason, retry, permanent)
    assert "echoed" in str(failure)
    assert "echoed" not in failure.advice


def test_every_way_to_say_how_long_to_wait():
    assert retry_after({"retry-after": "2", "retry-after-ms": "1500"}) == 1.5
    assert retry_after({"retry-after": "2"}) == 2
    assert 500 < retry_after({"retry-after": formatdate(time.time() + 600, usegmt=True)}) <= 600
    assert retry_after({"retry-after": "-3"}) == 0
    assert rejection(429, {}, [{"error": {"details": [{"retryDelay": "7s"}]}}], "").retry_after == 7
    assert [retry_after({"retry-after": text}) for text in ("soon", "nan", "")] == [None] * 3
    assert retry_after({"retry-after": "Fri, 01 Jan 99999 00:00:00 GMT"}) is None
