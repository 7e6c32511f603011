import shipworthy
from shipworthy.workflows import baseline
from shipworthy.workflows.loop import run_to_end
from tests.support.suite import suite


def test_a_second_contract_in_the_folder_is_not_compared_with_the_firsts_baseline(project):
    suite(project, gates={"g": {"check": "correct", "max_drop": 0.5}})
    run_to_end(baseline.update(project.path, by="ana", reason="Start", repeats=2))
    other = project.write("other.shipworthy.yaml", project.path.read_text())
    assert project.run().gate("g").baseline == 1
    assert shipworthy.run(other).gate("g").status == "no_baseline"
    project.path.unlink()  # so it was renamed
    assert shipworthy.run(other).gate("g").baseline == 1
