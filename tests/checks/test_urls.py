import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark

ALLOWED = {"type": "urls", "allowed_hosts": ["acme.example", "*.docs.example"]}


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("No link.", ""),
        ("See https://ACME.example/a_(b), or (https://eu.docs.example:8443).", ""),
        ("**[https://acme.example](https://acme.example/help)**", ""),
        ('{"text": "https://acme.example\\nBye"}', ""),
        ("[https://acme.example](https://other.example)", "host_not_allowed"),
        ("https://acme.example.other.example", "host_not_allowed"),
        ("https://acme.example@other.example", "host_not_allowed"),
        ("https://notdocs.example", "host_not_allowed"),
        ({"links": ["www.other.example"]}, "host_not_allowed"),
        ("https://other.example\\@acme.example", "malformed_url"),
        ("https://acme..example", "malformed_url"),
        ("https://acme.example:port", "malformed_url"),
        ("https:// acme.example", "malformed_url"),
    ],
)
def test_links_are_well_formed_and_allowed(output, reason):
    assert mark(ALLOWED, output) == Mark(0 if reason else 1, reason)


def test_links_must_come_from_the_sources():
    check = {"type": "urls", "in_sources": True}
    sources = [{"id": 1, "url": "https://a.example/refunds/"}, "See https://b.example."]
    good = "https://a.example/refunds#top and https://b.example/"
    assert mark(check, Reply(good, retrieved=sources)) is PASSED
    invented = Reply("https://a.example/refund", retrieved=sources)
    assert mark(check, invented) == Mark(0, "url_not_in_sources")
    assert mark(check, good) == Mark(None, "no_retrieved")


def test_options():
    assert mark({"type": "urls", "min": 1}, "None.") == Mark(0, "too_few_urls")
    with pytest.raises(FieldError, match="is not a host"):
        mark({"type": "urls", "allowed_hosts": "https://acme.example"}, "")
