import copy

import pytest

from shipworthy.contract.compare import changes
from shipworthy.contract.load import load_contract
from tests.support.project import Project

CASES = [
    {"id": "a", "input": "?", "expected": "1", "severity": "critical", "lang": "en"},
    {"id": "b", "input": "?", "expected": "2", "tags": ["core"], "lang": "de"},
    {"id": "c", "input": "?", "expected": "3", "lang": "de"},
]
BASE = {
    "target": {"model": "openai:one", "prompt": "{{ input }}"},
    "cases": ["cases.jsonl"],
    "checks": {
        "right": {"type": "equals"},
        "shape": {"type": "json_schema", "schema": "schema.json"},
        "close": {"type": "overlap", "threshold": 0.5},
    },
    "gates": {
        "strict": {"check": ["shape", "close"], "override": ["a", "b"]},
        "mean": {"check": "right", "min": 0.8, "stages": ["pr"], "owner": "a"},
        "core": {"check": "right", "where": {"tags": "core"}, "min": 0.8, "tier": "review"},
        "drop": {"check": "right", "by": "lang", "max_drop": 0.05},
        "tries": {"check": "right", "min_pass_all": {"k": 2, "rate": 0.5}},
        "lenient": {"check": "right", "min": 0.5, "on_unscored": "warn"},
        "cost": {"metric": "cost_usd", "max": 1, "max_increase": "10%"},
    },
    "stages": {"pr": {"judged_sample": 5}, "release": {"repeats": 3}},
    "roles": {"a": ["kim"], "b": ["lee"]},
    "watch": ["schema.json"],
    "versions": {"index": "${INDEX:-1}"},
    "limits": {"calls": 100},
}


@pytest.fixture
def diff(tmp_path):
    def loaded(name, edits):
        files = copy.deepcopy({"": BASE, "rows": CASES, "schema": {"type": "number"}})
        for path, value in edits.items():
            *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
            place = files if path.startswith(("rows", "schema")) else files[""]
            for step in steps:
                place = place[step]
            if value is None:
                del place[last]
            else:
                place[last] = value
        project = Project(tmp_path / name)
        project.write("cases.jsonl", files["rows"])
        project.write("schema.json", files["schema"])
        return load_contract(project.contract(**files[""]))

    return lambda edits: " ".join(c.text for c in changes(loaded("a", {}), loaded("b", edits)))


@pytest.mark.parametrize(
    "edits",
    [
        {},
        {"gates.mean.min": 0.9, "gates.cost.max": 0.5, "gates.cost.max_increase": "5%"},
        {"gates.mean.min": None, "gates.drop.max_drop": 0.01},
        {"gates.mean.min_per_case": 0.5, "gates.mean.by": "lang", "gates.mean.stages": None},
        {"gates.core.tier": "hard", "gates.core.on_unscored": "block", "gates.core.repeats": 2},
        {"gates.mean.check": ["right", "shape"], "gates.tries.min_pass_all.k": 3},
        {"gates.strict.override": "a", "gates.mean.override": "never", "gates.strict.owner": "b"},
        {"gates.mean.description": "Why", "checks.close.threshold": 0.7},
        {"checks.new": {"type": "contains", "value": "{{ lang }}"}, "gates.new": {"check": "new"}},
        {"target.model": "openai:two", "target.prompt": "Say {{ input }}", "concurrency": 2},
        {"stages.release.repeats": 5, "stages.pr.judged_sample": None, "attempts": "sticky"},
        {"watch": ["schema.json", "cases.jsonl"], "versions.index": "${INDEX:-1}b"},
        {"limits": None, "stages.merge": {"cache": False}, "gates.mean.stages": ["pr", "merge"]},
        {"stages.nightly": {"attempts": "independent"}, "gates.mean.stages": None},
        {"rows.1.severity": "critical", "rows.2.tags": ["new"], "rows.2.note": "unused"},
        {"rows": [{"id": "d", "input": "?", "expected": "4", "tags": ["core"]}, *CASES[::-1]]},
    ],
)
def test_what_is_stricter_or_the_product_is_no_change(diff, edits):
    assert diff(edits) == ""


@pytest.mark.parametrize(
    ("edits", "text"),
    [
        ({"gates.strict.min": 0.99}, "allowed no failure, and now has `min` 0.99"),
        ({"gates.mean": None}, "Gate `mean` is removed"),
        ({"gates.mean.min": "${MIN:-0.8}"}, "depends on the environment"),
        ({"gates.mean.on_unscored": "warn"}, "`on_unscored` unset → warn"),
        ({"gates.mean.stages": ["release"]}, "`stages` pr → release"),
        ({"gates.mean.owner": "b"}, "`owner` a → b"),
        ({"gates.strict.override": None}, "`override` a, b → unset"),
        ({"gates.strict.where": {"id": "a"}}, "`where` changed"),
        ({"gates.core.where": None}, "joined the aggregate of gate `core`: a, c"),
        ({"gates.drop.by": None}, "`by` lang → unset"),
        ({"gates.drop.max_drop": "calibrated"}, "0.05 → calibrated"),
        ({"gates.drop.check": ["right", "shape"]}, "`check` right → right, shape"),
        ({"gates.tries.min_pass_all.k": 1}, "0.5 at k = 2 → 0.5 at k = 1"),
        ({"gates.cost.max_increase": "20%"}, "10% → 20%"),
        ({"gates.lenient.repeats": 50}, "`repeats` unset → 50"),
        ({"gates.cost.max": None}, "`max` 1 → unset"),
        ({"gates.cost.stat": "p50"}, "`stat` mean → p50"),
        (
            {"gates.critical": {"where": {"severity": "critical"}, "tier": "advisory"}},
            "`critical`: `tier` unset → advisory",
        ),
        ({"checks.close.threshold": 0.4}, "Check `close`: `threshold` changed"),
        ({"checks.right.ignore_case": True}, "Check `right`: `ignore_case` changed"),
        ({"schema.type": "string"}, "Check `shape`: its code, files"),
        ({"target.prompt": "{{ expected }}"}, "now sees the cases' `expected`"),
        ({"target.tool_error": "never"}, "target's `tool_error` changed"),
        ({"stages.release.repeats": 2}, "Stage `release`: `repeats` changed"),
        ({"stages.pr.judged_sample": 1}, "Stage `pr`: `judged_sample` changed"),
        ({"stages.release.where": {"id": "a"}}, "Stage `release`: `where` changed"),
        ({"stages.release": None}, "Stage `release` is removed"),
        ({"stages.merge": {"where": {"id": "a"}}}, "Stage `merge` is new, and sets `where`"),
        ({"stages.merge": {"judged_sample": 1}}, "is new, and sets `judged_sample`"),
        ({"stages.merge": {"attempts": "independent"}}, "is new, and sets `attempts`"),
        ({"stages.merge": {"traffic": {"recorded": "cases.jsonl"}}}, "is new, and sets `traffic`"),
        ({"stages.merge": {}}, "Stage `merge` is new, and leaves out `mean`"),
        ({"attempts": "independent"}, "`attempts` changed"),
        ({"watch": ["cases.jsonl"]}, "`watch` changed"),
        ({"versions.index": "1"}, "`versions` changed"),
        ({"limits.calls": 1}, "`limits` changed"),
        ({"false_block_rate": 0.001}, "`false_block_rate`: the default → 0.001"),
        ({"store": "history"}, "`store` changed"),
        ({"prices": {"one": {"input": 0, "output": 0}}}, "`prices` changed"),
        ({"tools": ["refund"]}, "`tools` changed"),
        ({"hooks": {"observe": "fixtures:state"}}, "`hooks` changed"),
        ({"roles.b": ["eve"]}, "Role `b`: lee removed, eve added"),
        ({"rows.0.severity": "high"}, "lower severity: a"),
        ({"rows.2.tags": ["core"]}, "joined the aggregate of gate `core`: c"),
        ({"rows.2.lang": "en"}, "left gate `drop`: c"),
        ({"rows.2.eval_methods": ["right", "close"]}, "left gate `strict` on `shape`: c"),
        ({"cases": [{"path": "cases.jsonl", "where": {"id": ["a", "b"]}}]}, "Cases removed: c"),
    ],
)
def test_anything_else_is(diff, edits, text):
    assert text in diff(edits)
