"""Memory does not grow with what the application says."""

import json
import shutil

import pytest

from shipworthy.core.encoding import to_text
from shipworthy.transcripts.records import read_transcripts
from tests.support.hardship import limited
from tests.support.suite import suite

COUNT, SIZE = 5_000, 100_000


@pytest.mark.parametrize("source", ["live", "recorded", "recorded without cases"])
def test_500_mb_of_outputs_fit_in_150_mb_and_none_is_lost(project, source):
    app = f"async def answer(input):\n    return input.rjust({SIZE}, 'x')"
    suite(project, app, COUNT)
    if source != "live":
        with (project.root / "replies.jsonl").open("w") as file:
            for n in range(COUNT):
                case = {"id": f"c{n}", "input": f"q{n}", "expected": f"q{n}"}
                print(to_text(case | {"output": f"q{n}".rjust(SIZE, "x")}), file=file)
        contract = json.loads(project.path.read_text()) | {"target": {"recorded": "replies.jsonl"}}
        if source == "recorded without cases":
            del contract["cases"]
        project.contract(**contract)
    try:
        result = limited(project, "run", "--format=json", DATA=150 << 20)
        assert (result.code, result.json["samples"]) == (0, COUNT), result
        (private,) = project.root.glob(".shipworthy/runs/*/private")
        stored = {each.case.id: len(each.reply.output) for each in read_transcripts(private)}
        assert stored == {f"c{n}": SIZE for n in range(COUNT)}
    finally:
        shutil.rmtree(project.root)  # pytest keeps its last folders
