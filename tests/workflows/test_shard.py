import pytest

from tests.support.suite import suite

APP = "def answer(input):\n    return 'no' if input.endswith('3') else input"
GATES = {
    "success": {"check": "correct", "min": 0.95},
    "halves": {"check": "correct", "by": "half", "min": 0.5, "repeats": 2},
}
CASES = [{"id": f"c{n}", "input": f"q{n}", "expected": "q", "half": n % 2} for n in range(20)]


def shard(project, part):
    result = project.cli("run", "--shard", part, "--format", "json")
    assert (result.code, result.json["verdict"]) == (0, None)
    return result.json["run"]


def test_shards_merge_into_the_decision_of_one_process_and_gaps_are_refused(project):
    suite(project, APP, CASES, gates=GATES, repeats=3)
    whole = project.cli("run", "--format", "json")
    one, two, three = (shard(project, f"{index}/3") for index in (1, 2, 3))
    merged = project.cli("decide", three, one, two, "--format", "json")
    assert (merged.code, merged.json["samples"]) == (1, 60)
    assert merged.json["gates"] == whole.json["gates"]

    other_split = shard(project, "3/4")
    project.write("app.py", APP + "\n# another candidate")
    for given, cause in [
        ([one, two], "Shards are missing: 3/3"),
        ([one, two, two, three], "Shard 2/3 is given twice"),
        ([one, two, other_split], "is not a shard of the same run"),
        ([one, two, shard(project, "3/3")], "is not a shard of the same run"),
    ]:
        refused = project.cli("decide", *given, "--format", "json")
        assert refused.code == 4 and cause in " ".join(refused.json["notes"])
        assert refused.json["samples"] <= 60


@pytest.mark.parametrize("part", ["0/3", "4/3", "two"])
def test_a_malformed_shard_is_bad_usage(project, part):
    assert suite(project).cli("run", "--shard", part).code == 2


def test_a_shard_that_got_no_reply_is_not_green(project):
    assert suite(project, "raise ImportError").cli("run", "--shard", "1/2").code == 4


def test_a_shard_with_replies_but_no_score_is_not_green(project):
    suite(project, checks={"ban": {"type": "forbidden_tools", "tools": ["refund"]}})
    assert project.cli("run", "--shard", "1/2").code == 4
    assert project.cli("run", "--shard", "1/2", "--shadow").code == 0
