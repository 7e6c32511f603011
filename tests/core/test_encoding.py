from array import array
from types import MappingProxyType

import pytest

from shipworthy.core.encoding import digest, to_json, to_text


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (MappingProxyType({"a": 1}), '{"a":1}'),
        (array("i", [1, 2]), "[1,2]"),
        (type("Text", (str,), {})("a"), '"a"'),
        (1j, '"1j"'),
        ({"cut": "a\ud83d"}, '{"cut":"a\ufffd"}'),
    ],
)
def test_whatever_an_application_returns_is_json(value, data):
    assert to_json(value).decode() == data


def test_only_what_is_not_text_becomes_json():
    assert [to_text(value) for value in ("a", None, ["a"], 0)] == ["a", "", '["a"]', "0"]


def test_a_digest_ignores_the_order_of_keys_alone():
    assert digest({"a": 1, "b": "\ud83d"}) == digest({"b": "\ud83d", "a": 1})
    assert digest({1: "a", "b": 2}) == digest({"b": 2, 1: "a"})
    assert len({digest(value) for value in ([1, 2], [2, 1], ["1", 2])}) == 3
