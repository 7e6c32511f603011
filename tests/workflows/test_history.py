from datetime import UTC, datetime, timedelta

import pytest

from shipworthy.contract.load import load_contract
from shipworthy.core.baseline import Quarantine
from shipworthy.core.calibration import Calibration
from shipworthy.core.ledger import Ledger
from shipworthy.core.signoff import Override
from shipworthy.decision.history import history_of
from shipworthy.report.public.history import render_history
from shipworthy.report.screen import Screen
from shipworthy.store.home import Home
from shipworthy.store.ledger import record
from shipworthy.workflows import run as workflow
from shipworthy.workflows.history import history, summaries
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.status import status
from tests.support.ci import gated

NOW, DAY = datetime.now(UTC), timedelta(days=1)
OWNED = {"gates": {"right": {"check": "right", "owner": "team"}}, "roles": {"team": ["kim"]}}


def override(fingerprint="f", days=1):
    return Override(
        at=NOW - DAY,
        by="kim",
        gate="right",
        fingerprint=fingerprint,
        waives=["fail"],
        expires=NOW + days * DAY,
        follow_up="lee",
    )


def shown(found):
    render_history(found, screen := Screen())
    return str(screen)


def test_deciding_again_hides_no_release(project):
    gated(project).run()
    assert project.cli("decide", "--shadow").code == 0
    found = history(project.path, None, 10)
    assert (found.runs, len(found.releases), found.readiness.runs) == (1, 1, 1)


def test_releases_show_their_overrides(project, monkeypatch):
    gated(project, **OWNED, versions={"app": "1"}).run()
    monkeypatch.setenv("ANSWER", "no")
    for version in "23":
        gated(project, **OWNED, versions={"app": version}).run()
        done = project.cli("override", "right", "--by=kim", "--reason=Outage", "--expires=3d")
        assert done.code == 0, done
        assert project.cli("decide").code == 0
    gated(project, **OWNED, versions={"app": "4"}).run()
    found = project.cli("history", "--format=json").json
    assert found["runs"] == 4
    assert [len(release["overrides"]) for release in found["releases"]] == [1, 1, 0]
    assert found["override_rate"] == pytest.approx(2 / 3)
    assert found["repeatedly_overridden"] == {"right": 2}
    assert (found["overdue"], found["readiness"]) == ([], None)
    assert "right overridden by kim" in project.cli("history").out


def test_a_follow_up_is_overdue_until_another_candidate_passes(project):
    ledger = Ledger([override(gated(project).run().manifest.candidate.fingerprint)])

    def overdue(now):
        return history_of("", ["right"], summaries(load_contract(project.path)), ledger, None, now)

    assert overdue(NOW).overdue == []
    assert "lee: the override of right expired" in shown(overdue(NOW + 2 * DAY))
    gated(project, versions={"app": "fixed"}).run()
    assert overdue(NOW + 2 * DAY).overdue == []


def test_readiness_counts_shadow_runs_and_sees_through_sticky_failures(project, monkeypatch):
    for version, answer in [("1", "no"), ("1", "yes"), ("2", "yes"), ("2", "yes"), ("3", "yes")]:
        monkeypatch.setenv("ANSWER", answer)
        gated(project, versions={"app": version}, attempts="sticky")
        run_to_end(workflow.run(project.path, shadow=True))
    found = history(project.path, None, 100)
    ready = found.readiness
    assert found.releases == []
    assert (ready.runs, ready.would_block_rate, ready.stopped_by) == (5, 0.4, {"right": 2})
    assert (ready.rerun_candidates, ready.flake_rate, ready.flaky_gates) == (2, 0.5, {"right": 1})
    assert ready.missing_score_rate == 0
    assert "50.0% of 2 candidates" in shown(found)
    assert history(project.path, None, 3).readiness.would_block_rate == 0


def test_status_names_what_is_stale_or_expires_within_a_week(project):
    keys = {
        "judges": {"default": {"python": "app:answer"}},
        "checks": {"right": {"type": "equals"}, "kind": {"type": "rubric", "criterion": "Kind."}},
        "gates": {"right": {"check": "right", "max_drop": 0.1}, "kind": {"check": "kind"}},
    }
    gated(project, **keys)

    def states(days=0):
        return {r.kind: r.state for r in status(project.path, NOW + days * DAY).records}

    assert states() == {"baseline": "missing", "judge": "missing"}
    home, version = Home(project.root), load_contract(project.path).facts["kind"].version
    labels = {"labelled_by": "people", "labelled_at": NOW, "kappa": 0.9, "labels": 80}
    record(home, Calibration(at=NOW, check="kind", version=version, **labels))
    record(home, Quarantine(at=NOW, case="a", owner="lee", expires=NOW + 10 * DAY))
    record(home, override(days=3))
    assert states().items() >= {
        ("judge", "current"),
        ("quarantine", "current"),
        ("override", "expiring"),
    }
    assert states(24) == {"baseline": "missing", "judge": "expiring", "quarantine": "expired"}
    assert states(31)["judge"] == "stale"
    assert "2 records to see to" in project.cli("status").out


def test_a_baseline_goes_stale_with_its_cases(project):
    gated(project, gates={"right": {"check": "right", "max_drop": 0.1}})
    assert project.cli("baseline", "update", "--by=kim", "--reason=First").code == 0
    assert [record.state for record in status(project.path).records] == ["current"]
    project.write("cases.jsonl", [{"id": "z", "input": "z", "expected": "yes"}])
    (baseline,) = project.cli("status", "--format=json").json["records"]
    assert (baseline["state"], baseline["why"]) == ("stale", "the cases changed")


def test_neither_needs_the_targets_variables(project):
    gated(project, versions={"index": "${SET_ONLY_IN_CI}"})
    assert history(project.path, None, 10).runs == 0
    assert status(project.path).records == []
