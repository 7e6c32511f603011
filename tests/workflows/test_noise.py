import pytest

from shipworthy.core.errors import InputError
from shipworthy.workflows.baseline import show
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.noise import calibrate_noise
from shipworthy.workflows.status import status
from tests.support.scripted_app import CORRECT, POLITE, ScriptedApp, ids

FLAKY = {case: ["yes", "no"] for case in ids(10)}


def calibrated(app, **options):
    return run_to_end(calibrate_noise(app.path, **options))


def test_one_run_gives_each_stage_its_own_figures(project):
    stages = {"release": {"repeats": 4}, "smoke": {"where": {"id": ids(10)}}}
    app = ScriptedApp(project, stages=stages)
    app.script(FLAKY)
    record = calibrated(app, repeats=4, drop=0.1).calibration
    whole, release, smoke = record.rows
    assert (app.calls().total(), record.samples, app.ledger().baselines) == (80, 80, [])
    # Ten cases have a variance of 1/3, and a baseline would have five runs.
    assert whole.spread == pytest.approx((10 / 3 * (1 / 5 + 1)) ** 0.5 / 20)
    assert release.spread == pytest.approx((10 / 3 * (1 / 5 + 1 / 4)) ** 0.5 / 20)
    assert (smoke.cases, smoke.spread) == (10, pytest.approx(2 * whole.spread))
    assert whole.interval[0] < whole.spread < whole.interval[1]
    assert whole.tolerance == pytest.approx(1.645 * whole.spread, rel=1e-3)
    assert whole.cases_needed > release.cases_needed > 20 and whole.repeats_needed > 4
    assert [row.stage for row in calibrated(app, stage="smoke").calibration.rows] == ["smoke"]


def test_its_detectable_drop_is_the_one_that_a_run_prints(project):
    gates = {name: {"check": "correct", "max_drop": 0.05} for name in ("one", "two")}
    app = ScriptedApp(project, gates=gates)
    app.script(FLAKY)
    app.baseline(repeats=4)
    row = calibrated(app, repeats=4).calibration.rows[0]
    app.script()
    printed = project.run().gate("one").comparison.detectable_drop
    assert (row.baseline_runs, row.detectable_drop) == (4, pytest.approx(printed))
    assert (row.cases_needed, row.repeats_needed) == (None, None)  # 0.05 is tolerated


def test_it_points_out_tight_limits_and_flaky_cases_under_zero_tolerance(project):
    gates = {
        "tight": {"check": "correct", "min": 0.72, "max_drop": 0.02},
        "roomy": {"check": "correct", "min": 0.5},
        "never": {"check": "correct"},
        "length": {"metric": "output_chars", "max_increase": "15%"},
        "slow": {"metric": "latency_ms", "stat": "p95", "max_increase": "15%"},
    }
    ScriptedApp(project, gates=gates).script(FLAKY)
    done = project.cli("calibrate", "noise", "--repeats", 4, env={"COLUMNS": "200"})
    assert done.code == 0 and "PRIVATE" not in done.out
    assert "tight: `min: 0.72` has no headroom" in done.out and "roomy:" not in done.out
    assert "0.020 is within the noise" in done.out and "length:" not in done.out
    assert "10 cases both passed and failed" in done.out and "not for a p95" in done.out


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda app: app.edit(concurrency=2), None),
        (lambda app: app.cases(ids(3)), "the cases changed"),
        (
            lambda app: app.edit(checks=POLITE | {"correct": {"type": "equals"}}),
            "check `correct` changed",
        ),
        (
            lambda app: app.edit(judges={"default": {"python": "app:answer"}}),
            "the judge or prompt of check `polite` changed",
        ),
    ],
)
def test_it_goes_stale_with_its_yardstick(project, edit, why):
    gates = {"q": {"check": ["correct", "polite"], "max_drop": "calibrated"}}
    app = ScriptedApp(project, 2, checks=CORRECT | POLITE, gates=gates)
    calibrated(app)
    latest = calibrated(app).calibration
    edit(app)
    assert [(noted.calibration, noted.stale) for noted in show(app.path).noise] == [(latest, why)]


def test_it_needs_a_complete_and_repeated_run(project):
    app = ScriptedApp(project, 2)
    app.script({"c000": ["down"]})
    assert project.cli("calibrate", "noise").code == 4
    once = project.write("once.jsonl", [{"id": case, "output": "yes"} for case in ids(2)])
    with pytest.raises(InputError, match="once for each run"):
        calibrated(app, recorded=[once])
    with pytest.raises(InputError, match="--drop is a share"):
        calibrated(app, drop=5)
    assert app.ledger().events == []


def test_status_sees_a_stale_stage_behind_a_fresh_one(project):
    app = ScriptedApp(project, stages={"release": {}, "smoke": {}})
    app.script(FLAKY)
    calibrated(app, stage="release", repeats=2)
    app.cases(ids(21))
    calibrated(app, stage="smoke", repeats=2)
    noise = [record.state for record in status(app.path).records if record.kind == "noise"]
    assert noise == ["stale", "current"]
