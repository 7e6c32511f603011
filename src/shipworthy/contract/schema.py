"""The contract's JSON Schema, for editors. It is made from the same types that load a contract."""

from typing import Any

import msgspec

from shipworthy.checks.registry import check_classes
from shipworthy.contract.spec import Spec
from shipworthy.core.options import Duration, Percent
from shipworthy.core.policy import TrustRule
from shipworthy.targets.registry import KEYS, target_class

_WRITTEN_AS: dict[type, dict[str, Any]] = {
    Duration: {"type": ["string", "number"], "examples": ["90s", "30m", "3d"]},
    Percent: {"type": ["string", "number"], "examples": ["15%"]},
}
_FILLED_IN_LATER = {"type": "string", "pattern": r"\$\{|\{\{"}


def contract_schema() -> dict[str, Any]:
    checks, targets = check_classes(), {key: target_class([key]) for key in KEYS}
    kinds = [Spec, TrustRule, *targets.values(), *checks.values()]
    found, definitions = msgspec.json.schema_components(
        kinds, ref_template="#/definitions/{name}", schema_hook=lambda kind: _WRITTEN_AS[kind]
    )
    names = {kind: ref["$ref"].rpartition("/")[2] for kind, ref in zip(kinds, found, strict=True)}
    for definition in definitions.values():
        definition["properties"] = {k: _lenient(v) for k, v in definition["properties"].items()}
    for name, kind in checks.items():
        definitions[names[kind]]["properties"]["type"] = {"const": name}

    def one_of(extra: dict[str, Any]) -> dict[str, Any]:
        shapes = (definitions[names[kind]] for kind in targets.values())
        return {"anyOf": [shape | {"properties": shape["properties"] | extra} for shape in shapes]}

    contract = definitions.pop(names[Spec])
    keys = contract["properties"]
    keys["target"] |= one_of({})
    keys["judges"]["additionalProperties"] = one_of({"calibration": found[1]})
    keys["checks"]["additionalProperties"] = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"anyOf": [{"enum": sorted(checks)}, {"type": "string"}]}},
        "allOf": [
            {
                "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
                "then": {"$ref": f"#/definitions/{names[kind]}"},
            }
            for name, kind in checks.items()
        ],
    }
    for target in targets.values():
        del definitions[names[target]]
    header = {"$schema": "http://json-schema.org/draft-07/schema#"}
    schema: dict[str, Any] = msgspec.to_builtins(
        header | contract | {"title": "Shipworthy contract", "definitions": definitions},
        enc_hook=float,
    )
    return schema


def _lenient(option: dict[str, Any]) -> dict[str, Any]:
    """An option may also be a `${VAR}` or a template, and one item may stand for a list."""
    notes = {key: option[key] for key in ("description", "default") if option.get(key) is not None}
    shape = {key: item for key, item in option.items() if key not in ("description", "default")}
    if not shape or shape.get("type") in ("string", "object"):
        return shape | notes
    forms = [form for form in shape.get("anyOf", [shape]) if form != {"type": "null"}]
    single = [form["items"] for form in forms if "items" in form and form["items"] not in forms]
    return {"anyOf": [*forms, *single, _FILLED_IN_LATER], **notes}
