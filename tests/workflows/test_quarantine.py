import time

import pytest

from shipworthy.core.errors import InputError
from shipworthy.workflows import quarantine
from tests.support.scripted_app import ScriptedApp

WHY = {"owner": "ana", "reason": "The judge wavers", "expires": "7d"}


@pytest.fixture
def app(project):
    app = ScriptedApp(project, 3, {"c002": {"severity": "critical"}}, gates={})
    app.script({"c000": ["no"]})
    return app


def states(app):
    return {entry.case: entry.state for entry in quarantine.listing(app.path).cases}


def test_a_quarantined_case_runs_and_shows_but_counts_only_after_its_release(project, app):
    options = [word for key, value in WHY.items() for word in (f"--{key}", value)]
    assert project.cli("quarantine", "add", "c000", *options[:4]).code == 2
    assert project.cli("quarantine", "add", "c000", *options).code == 0
    decision = project.run()
    assert decision.ships and app.calls()["c000"] == 1
    assert [(case.id, case.score) for case in decision.gate("correct").quarantined] == [("c000", 0)]
    assert "c000 · active · owner ana" in project.cli("quarantine", "list").out
    assert (
        project.cli("quarantine", "release", "c000", "--by", "ana", "--reason", "Fixed").code == 0
    )
    assert (project.run().verdict, states(app)) == ("block", {})


def test_it_ends_when_it_expires_or_the_case_becomes_critical(project, app):
    quarantine.add(app.path, "c000", **WHY | {"expires": "1ms"})
    time.sleep(0.002)
    assert (project.run().verdict, states(app)) == ("block", {"c000": "expired"})
    quarantine.add(app.path, "c000", **WHY)
    assert states(app) == {"c000": "active"}
    app.cases(["c000", "c001"], {"c000": {"severity": "critical"}})
    assert (project.run().verdict, states(app)) == ("block", {"c000": "void"})


@pytest.mark.parametrize(
    ("case", "change", "message"),
    [
        ("c002", {}, "is critical"),
        ("c00", {}, "Did you mean"),
        ("c001", {}, "Release it first"),
        ("c000", {"expires": "31d"}, "at most 30d"),
        ("c000", {"expires": "7"}, "such as 3d"),
        ("c000", {"expires": ""}, "such as 3d"),
        ("c000", {"owner": " "}, "blank"),
    ],
)
def test_refusals(app, case, change, message):
    quarantine.add(app.path, "c001", **WHY | {"expires": "30d"})
    with pytest.raises(InputError, match=message):
        quarantine.add(app.path, case, **WHY | change)
    assert states(app) == {"c001": "active"}


def test_only_a_quarantined_case_can_be_released(app):
    with pytest.raises(InputError, match="not in quarantine"):
        quarantine.release(app.path, "c000", by="ana", reason="Fixed")


def test_the_list_is_by_expiry_even_after_a_renewal(app):
    quarantine.add(app.path, "c000", **WHY | {"expires": "1ms"})
    time.sleep(0.002)
    quarantine.add(app.path, "c001", **WHY)
    quarantine.add(app.path, "c000", **WHY | {"expires": "9d"})
    assert list(states(app)) == ["c001", "c000"]
