from datetime import UTC, datetime

import pytest

from shipworthy.core.baseline import Baseline
from shipworthy.core.evidence import Candidate
from shipworthy.core.ledger import Ledger, Revocation

AT = datetime(2026, 1, 1, tzinfo=UTC)


def baseline(name, parents=""):
    candidate = Candidate(fingerprint="", files="", target="")
    empty = {"run": "", "case_set": "", "checks": {}, "hashes": {}, "repeats": [], "scores": {}}
    return Baseline(id=name, at=AT, parents=list(parents), candidate=candidate, **empty)


@pytest.mark.parametrize(
    ("parents", "revoked", "standing"),
    [
        ({"a": "", "b": "a"}, "", "b"),
        ({"a": "", "b": "a", "c": "a"}, "", "bc"),
        ({"a": "", "b": "a", "c": "a", "d": "bc"}, "", "d"),
        ({"a": "", "b": "a"}, "b", "a"),
        ({"a": "", "b": "a", "c": "b"}, "b", "c"),
        ({"b": "a"}, "", "b"),
        ({"a": ""}, "a", ""),
    ],
)
def test_the_baselines_that_nothing_replaces(parents, revoked, standing):
    events = [baseline(*item) for item in parents.items()]
    ledger = Ledger([*events, *(Revocation(at=AT, revokes=name) for name in revoked)])
    assert [each.id for each in ledger.baselines] == list(standing)
    assert {each.id for each in ledger.live(Baseline)} == parents.keys() - set(revoked)
