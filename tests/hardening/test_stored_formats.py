"""What an earlier version stored still opens and means the same, and half a file is noticed."""

import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from shipworthy.core.encoding import to_json
from shipworthy.core.evidence import Manifest, Roster, Sample
from shipworthy.core.finding import Decision
from shipworthy.core.ledger import AnyEvent
from shipworthy.core.summary import Summary
from shipworthy.formats.lines import whole_lines
from shipworthy.store.attempts import Filed
from shipworthy.store.home import Home, read_record
from shipworthy.store.ledger import event_path, identified, read_ledger
from shipworthy.store.runs import find_run
from shipworthy.transcripts.calibrations import Disagreement
from shipworthy.transcripts.inbox import Item
from shipworthy.transcripts.records import Transcript
from shipworthy.workflows import decide
from tests.support.hardship import is_plain

FIXTURES = Path(__file__).parents[1] / "fixtures/format-1"
KINDS = {
    "manifest.json": Manifest,
    "cases.json": Roster,
    "decision.json": Decision,
    "scores.jsonl": Sample,
    "transcripts.jsonl": Transcript,
    "ledger/*": AnyEvent,
    "attempts/*/*": Filed,
    "history/*/*": Summary,
    "inbox/*": Item,
    "calibrations/*": Disagreement,
    "candidates/*/*": dict,
}


@pytest.fixture
def home(project):
    shutil.copytree(FIXTURES / "project", project.root, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "home", project.root / ".shipworthy")
    shutil.copytree(FIXTURES / "store", project.root.parent / "store")
    (project.root / "contract.yaml").rename(project.path)
    return Home(project.root)


@pytest.fixture
def stored(home, monkeypatch):
    """The stored decision, with the clock set back to it: its sign-offs have since expired."""
    decision = find_run(home, None).decision()

    class Then(datetime):
        @staticmethod
        def now(zone):
            return decision.decided

    monkeypatch.setattr(decide, "datetime", Then)
    return decision


def holds(whole, part):
    """Later versions may add fields, but may not lose or change one."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], item) for key, item in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def rows(decision):
    fields = ("name", "segment", "status", "outcome", "value", "baseline", "failed_cases")
    return [[getattr(gate, field) for field in fields] for gate in decision.gates]


def test_every_file_opens_whole():
    seen = set()
    for path in [*FIXTURES.glob("home/**/*.json*"), *FIXTURES.glob("store/**/*.json*")]:
        seen.add(pattern := next(pattern for pattern in KINDS if path.match(pattern)))
        if path.suffix == ".json":
            pairs = [(read_record(path, KINDS[pattern]), path.read_bytes())]
        else:
            decode = msgspec.json.Decoder(KINDS[pattern]).decode
            pairs = [(decode(line), line) for _, line in whole_lines(path)]
        assert pairs, path
        for record, data in pairs:
            assert holds({"format": 1} | json.loads(to_json(record)), json.loads(data)), path
    assert seen == set(KINDS)


def test_events_of_every_kind_keep_their_ids(home):
    ledger = read_ledger(home)
    assert not ledger.problems
    assert {type(event) for event in ledger.events} == set(get_args(AnyEvent))
    files = {event_path(home, identified(event)) for event in ledger.events}
    assert files == set(home.ledger.iterdir())


def test_the_stored_run_is_decided_as_it_was(project, stored):
    again = decide.decide(project.path)
    assert (again.verdict, rows(again)) == ("warn", rows(stored))
    assert again.gate("correct").overridden
    assert any("revised how it scores correct, text" in note for note in again.notes)


def test_a_new_run_has_the_same_hashes_and_uses_the_judges_cache(project, home, stored):
    roster, fresh = find_run(home, None).roster(), project.run()
    then, now = stored.manifest, fresh.manifest
    assert find_run(home, fresh.run).roster().hashes == roster.hashes
    assert (now.case_set, now.contract) == (then.case_set, then.contract)
    revised = [name for name in then.checks if now.checks[name] != then.checks[name]]
    assert revised == ["correct", "text"]  # `contains` and `rule`
    assert fresh.gate("tone").baseline == stored.gate("tone").baseline
    assert now.candidate.fingerprint == then.candidate.fingerprint
    assert (now.ending.evaluation.calls, now.ending.evaluation.cached) == (0, 8)


def halve(home, pattern):
    paths = [
        path for top in (home.path, home.path.parents[1] / "store") for path in top.glob(pattern)
    ]
    assert paths
    for path in paths:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("kind", [kind.__struct_config__.tag for kind in get_args(AnyEvent)])
def test_half_a_ledger_file_blocks(project, home, stored, kind):
    halve(home, f"ledger/*-{kind}-*")
    decision = decide.decide(project.path)
    assert decision.verdict == "block" and "cannot be read" in to_json(decision).decode()


@pytest.mark.parametrize(
    ("pattern", "arguments", "codes", "said"),
    [
        ("runs/*/scores.jsonl", ["decide"], [4], "cut short"),
        ("runs/*/manifest.json", ["run", "--resume"], [2], "manifest.json: is damaged"),
        ("runs/*/decision.json", ["report"], [2], "decision.json: is damaged"),
        ("runs/*/private/transcripts.jsonl", ["report"], [0], "report.html"),
        ("attempts/*/*", ["decide"], [1, 3], "cannot be read"),
        ("history/*/*", ["history"], [2], "is damaged"),
        ("inbox/*", ["intake", "list"], [2], "is damaged"),
        ("calibrations/*.jsonl", ["report"], [0], "report.html"),
    ],
)
def test_half_of_any_other_file(project, home, pattern, arguments, codes, said):
    halve(home, pattern)
    result = project.cli(*arguments, env={"CI": "true", "COLUMNS": "300"})
    assert result.code in codes and said in result.out + result.err and is_plain(result), result


def test_half_a_cache_is_judged_again(project, home, stored):
    halve(home, "cache/*")
    decision = project.run()
    assert rows(decision) == rows(stored) and decision.manifest.ending.evaluation.calls == 8
