"""Other tools' real result files, gated as they are."""

from pathlib import Path

import pytest

RUNS = Path(__file__).parent / "fixtures"
RESULTS = Path(__file__).parents[2] / "formats/results/fixtures"


def test_a_promptfoo_suite_is_gated_against_its_own_first_run(project):
    """Three runs of `capitals.yaml` by promptfoo 0.126.0; before the last, the provider broke."""
    project.contract("""
        target: {recorded: out.json}
        checks:
          passed: {type: score, name: pass}
        gates:
          no-regression: {check: passed, max_drop: 0.02}
    """)
    project.write("out.json", (RUNS / "first.json").read_text())
    assert project.cli("baseline", "update", "--by", "kim", "--reason", "First run").code == 0
    for run, code, status, value in [("second", 0, "pass", 1), ("broken", 1, "fail", 0)]:
        project.write("out.json", (RUNS / f"{run}.json").read_text())
        result = project.cli("run", "--format", "json")
        gate = result.gate("no-regression")
        assert (result.code, gate["status"], gate["value"]) == (code, status, value)
        assert (gate["baseline"], gate["cases"]) == (1, 8)


@pytest.mark.parametrize(
    ("file", "score", "where", "code", "failed"),
    [
        ("inspect.eval", "includes", {"id": "1"}, 0, []),
        ("inspect.eval", "includes", None, 1, ["2"]),
        ("inspect.eval", "polite", {"id": "judge-down"}, 4, []),
        ("deepeval.json", "Polite [GEval]", {"id": "da20d09a49ab"}, 0, []),
        ("deepeval.json", "pass", None, 1, ["da20d09a49ab"]),
        ("deepeval.json", "Polite [GEval]", None, 4, []),
    ],
)
def test_inspect_and_deepeval_results_are_gated(project, file, score, where, code, failed):
    project.contract(
        target={"recorded": str(RESULTS / file), **({"where": where} if where else {})},
        checks={"theirs": {"type": "score", "name": score, "threshold": 1}},
    )
    result = project.cli("run", "--format", "json")
    assert (result.code, result.gate("theirs")["failed_cases"]) == (code, failed)
