import pytest

import shipworthy
from shipworthy import InputError
from shipworthy.contract.load import load_contract
from tests.support.servers import serve
from tests.support.suite import suite


@pytest.fixture(autouse=True)
def withheld(monkeypatch):
    """As GitHub passes a secret that it lacks."""
    monkeypatch.setenv("WITHHELD", "")


@pytest.mark.parametrize(
    "keys",
    [
        {"store": "${WITHHELD}"},
        {"store": "${WITHHELD}/runs"},
        {"versions": {"index": "${WITHHELD}"}},
        {"checks": {"c": {"type": "contains", "value": "${WITHHELD}"}}},
    ],
)
def test_an_empty_variable_is_unset(project, keys):
    with pytest.raises(InputError, match="`WITHHELD` is not set"):
        suite(project, **keys).run()


def test_a_default_stands_in_for_it_and_may_be_empty(project):
    suite(project, versions={"a": "${WITHHELD:-7}", "b": "${WITHHELD:-}"})
    assert load_contract(project.path).spec.versions == {"a": "7", "b": ""}


def test_an_empty_credential_is_missing_evidence_and_nothing_is_sent(project):
    with serve(lambda call: "q0") as server:
        target = {"http": server.url, "headers": {"Authorization": "Bearer ${WITHHELD}"}}
        assert (suite(project, target=target).run().exit_code, server.count) == (4, 0)


def test_a_job_that_only_decides_may_have_it_empty(project, monkeypatch):
    suite(project, versions={"index": "${WITHHELD}"}).commit()
    with monkeypatch.context() as running:
        running.setenv("WITHHELD", "7")
        project.run()
    assert "may have had WITHHELD set" in shipworthy.decide(project.path, base="main").notes[-1]
