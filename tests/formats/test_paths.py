import pytest

from shipworthy.core.case import Case
from shipworthy.formats.paths import ABSENT, getter, matcher

DATA = {"a": {"b": [{"c": 1}, {"c": 2}]}, "x.y": 3, "items": None, "at": {"app.tier": 4}}


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("a.b[1].c", 2),
        ("a.b.-1.c", 2),
        ("x.y", 3),
        ("at.app.tier", 4),
        ("items", None),
        ("a.b[5].c", ABSENT),
        ("$.a.b[0].c", 1),
        ("a.b[*].c", [1, 2]),
        ("$.a.z", ABSENT),
    ],
)
def test_getter(path, value):
    assert getter(path)(DATA) == value


@pytest.mark.parametrize(
    ("where", "matches"),
    [
        ({"tags": "y"}, True),
        ({"id": 1}, True),
        ({"context.tier": ["free", "pro"]}, True),
        ({"vip": True}, True),
        ({"tags": {"not": "y"}}, False),
        ({"tags": "y", "severity": "high"}, False),
        ({"absent": None}, True),
    ],
)
def test_matcher(where, matches):
    case = Case("1", context={"tier": "pro"}, tags=("x", "y"), metadata={"vip": "TRUE"})
    assert matcher(where)(case) is matches
