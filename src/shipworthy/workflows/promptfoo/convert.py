"""`import promptfoo`: writes a contract and cases, and says what did not carry over."""

from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import walk_tree

from shipworthy.contract.load import DEFAULT_PATH, load_contract
from shipworthy.core.conversion import Conversion, Loss
from shipworthy.core.encoding import to_json, to_plain
from shipworthy.core.errors import InputError, Problem
from shipworthy.workflows.new_files import write_new
from shipworthy.workflows.promptfoo.assertions import is_judged
from shipworthy.workflows.promptfoo.cases import BUDGETS, UNCONVERTED, CaseMaker
from shipworthy.workflows.promptfoo.config import Config, Lost
from shipworthy.workflows.promptfoo.suite import read_tests
from shipworthy.workflows.promptfoo.targets import MODULE, build_application, build_judge

CASES = "cases/promptfoo.jsonl"
_READ = (
    *("description", "prompts", "providers", "targets", "tests", "scenarios", "defaultTest"),
    *("assertionTemplates", "definitions", "evaluateOptions", "$schema"),
)
_SETTINGS = {"maxConcurrency": "concurrency", "repeat": "repeats"}


def convert(path: Path, out: Path, *, prompt: int = 1, provider: int = 1) -> Conversion:
    config = Config(path)
    try:
        application = build_application(config, out, prompt, provider)
        rows = list(map(CaseMaker(config, application).case, read_tests(config)))
        settings = _settings(config)
    except Lost as lost:
        raise InputError(Problem(f"is not a valid promptfoo config. {lost}", str(path))) from None
    if not rows:
        losses = (Problem(why, place) for why, places in config.losses.items() for place in places)
        raise InputError(*losses, Problem("has no test that can be read", str(path)))
    if config.tests_missing:
        reason = "Stands for the tests that could not be read. Add them, then remove it"
        rows.append(
            {**rows[0], "id": "missing-tests", "tags": [UNCONVERTED], UNCONVERTED: [reason]}
        )
    judged = any(is_judged(check) for row in rows for check in row.get("checks", ()))
    contract = {
        **settings,
        "target": application.target,
        "cases": ["cases/*.jsonl" if not (out / "cases").exists() else CASES],
        **({"judges": {"default": build_judge(config)}} if judged else {}),
        "checks": {"converted": {"type": "rule", "expr": f"'{UNCONVERTED}' not in case.tags"}},
        "gates": _gates(rows),
    }
    files = {
        out / DEFAULT_PATH: _yaml(contract).encode(),
        out / CASES: b"".join(to_json(row) + b"\n" for row in rows),
    }
    if application.module:
        files[out / f"{MODULE}.py"] = application.module.encode()
    write_new(files, "Choose another folder with --out")
    losses_found = [Loss(reason, list(places)) for reason, places in config.losses.items()]
    real = rows[: len(rows) - config.tests_missing]
    return Conversion(
        files=list(map(str, files)),
        cases=len(real),
        incomplete=[row["id"] for row in real if UNCONVERTED in row],
        judged=judged,
        losses=losses_found + _faults(out / DEFAULT_PATH),
    )


def _settings(config: Config) -> dict[str, Any]:
    options = config.root.get("evaluateOptions")
    for key, node in (*config.root.others(_READ), *options.others(_SETTINGS)):
        config.lose(node, f"The setting `{key}` has no counterpart")
    given = options.mapping
    found = {ours: given[theirs] for theirs, ours in _SETTINGS.items() if theirs in given}
    name = config.root.value.get("description")
    return ({"name": name.strip().replace("${", "$ {")} if isinstance(name, str) else {}) | found


def _gates(rows: list[dict[str, Any]]) -> dict[str, Any]:
    gates: dict[str, Any] = {}
    if any("checks" in row for row in rows):
        gates["assertions"] = {"check": "case"}
    for name, metric in BUDGETS.items():
        column = f"max_{metric}"
        for limit in sorted({row[column] for row in rows if column in row}):
            limit = int(limit) if limit == int(limit) else limit
            rule = {"metric": metric, "stat": "max", "max": limit, "where": {column: limit}}
            gates[f"{name}-{limit}"] = rule
    description = f"These cases lost something in conversion: see their `{UNCONVERTED}` field."
    return gates | {
        "converted": {"check": "converted", "tier": "review", "description": description}
    }


def _yaml(contract: dict[str, Any]) -> str:
    writer, text, data = YAML(), StringIO(), to_plain(contract)
    writer.width = 4096
    walk_tree(data)  # prompts keep their lines
    writer.dump(data, text)
    return text.getvalue()


def _faults(contract: Path) -> list[Loss]:
    """What stands between the new contract and a run, such as a variable that is not set."""
    try:
        load_contract(contract)
    except InputError as error:
        return [
            Loss(f"The contract does not load yet: {p.message}", [f"{p.file}:{p.place}"])
            for p in error.problems
        ]
    return []
