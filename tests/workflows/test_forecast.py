import pytest

from tests.support.servers import serve
from tests.support.suite import suite

VERDICT = '{"explanation": "", "verdict": "pass"}'


def test_the_plan_lists_the_calls_that_the_run_then_makes(project):
    with serve(lambda call: VERDICT if call.json["model"] == "judge" else "q") as server:
        judge = {"model": "openai:judge", "base_url": server.base_url}
        suite(
            project,
            cases=10,
            target={"model": "openai:app", "base_url": server.base_url},
            judges={"default": judge},
            checks={"kind": {"type": "rubric", "criterion": "Kind."}},
            stages={"pr": {"judged_sample": 4, "repeats": 2}},
            prices={"app": {"input": 1, "output": 2}},
        )
        before = project.cli("plan", "--stage", "pr", "--format", "json").json
        assert server.count == 0
        project.run("pr")
    application, judging = before["calls"]
    assert (application["most"], judging["most"]) == (8, 8) and server.count == 16
    assert application["usd_each"] > 0 and judging["usd_each"] is None
    after = project.cli("plan", "--stage", "pr", "--format", "json").json["calls"][0]
    assert (after["usd_each"], after["basis"]) == (pytest.approx(20e-6), "an earlier run")
    assert "plus calls at an unknown price" in project.cli("plan").out
