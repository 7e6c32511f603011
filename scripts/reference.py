"""Writes docs/reference/ from the contract's types and the real command line: `make docs`."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
import typer
from msgspec.structs import FieldInfo, fields

from shipworthy.checks.base import Check
from shipworthy.checks.judging import Judged
from shipworthy.checks.registry import check_classes
from shipworthy.cli.main import build
from shipworthy.cli.options import help_row
from shipworthy.contract.spec import Sampling, Spec
from shipworthy.core.options import Duration, Options, Percent
from shipworthy.core.policy import TrustRule
from shipworthy.targets.base import Target
from shipworthy.targets.registry import KEYS, target_class

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by scripts/reference.py. Edit the source, then run `make docs`. -->"

FAMILIES = {
    "Structure": ("structure", "fields"),
    "Text": ("text", "numeric", "overlap", "similarity", "urls", "familiar"),
    "Rules and code": ("rules", "custom", "execution"),
    "Retrieval": ("retrieval", "citations"),
    "Tool calls": ("trajectory_choice", "trajectory_arguments", "trajectory_flow"),
    "Judged": ("judged", "grounding", "pairwise"),
    "Recorded scores": ("external",),
}
"""The modules of `shipworthy.checks` under each heading."""

WORDS = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "mapping",
    Duration: "duration",
    Percent: "percentage",
    Any: "any",
}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def pages() -> dict[str, str]:
    blocks = {"contract": contract(), "checks": checks(), "targets": targets(), "cli": cli()}
    return {
        f"{name}.md": "\n\n".join([NOTICE, *filter(None, page)]) + "\n"
        for name, page in blocks.items()
    }


def contract() -> Iterator[str]:
    yield "# Contract reference"
    yield (
        "The keys of `shipworthy.yaml`. [Targets](targets.md) and [checks](checks.md) have their "
        "own pages. `shipworthy schema` prints all three as a JSON Schema.\n\n"
        "A duration is `500ms`, `90s`, `30m`, `12h`, `3d` or a number of seconds, and a percentage "
        "is `15%`. One item can stand for a list. `${VAR}` and `${VAR:-default}` read the "
        "environment, where an empty variable is unset, and `$${VAR}` is the text `${VAR}`."
    )
    yield options([*own_fields(Spec, Sampling), *fields(Sampling)])
    owners: list[type[Options]] = [Spec, *check_classes().values()]
    records = [record for owner in owners for record in records_in(owner)]
    records.append(TrustRule)
    for record in dict.fromkeys(records):
        yield from section(f"## {title(record)}", record)


def checks() -> Iterator[str]:
    classes = {n: c for n, c in check_classes().items() if c.__module__.startswith("shipworthy.")}
    family_of = {module: family for family, modules in FAMILIES.items() for module in modules}
    families: dict[str, list[str]] = {family: [] for family in FAMILIES}
    for name, kind in classes.items():
        families[family_of[kind.__module__.rpartition(".")[2]]].append(name)
    yield "# Check reference"
    yield table(
        ("Family", "Types"),
        (
            (family, ", ".join(f"[`{name}`](#{name})" for name in names))
            for family, names in families.items()
        ),
    )
    yield "Every check takes its `type` and these. [Templates](../cases.md#templates) work in them."
    yield options(fields(Check))
    for family, names in families.items():
        yield f"## {family}"
        shared = Judged if all(issubclass(classes[name], Judged) for name in names) else Check
        if shared is Judged:
            yield "These ask a [judge](../judges.md), and all take:"
            yield options(own_fields(Judged, Check))
        for name in names:
            yield from section(f"### `{name}`", classes[name], shared)


def targets() -> Iterator[str]:
    yield "# Target reference"
    yield (
        "One key chooses the kind: see the [examples](../targets.md). A judge is a target that "
        f"also takes `calibration`, a {link(TrustRule)}. Every target takes:"
    )
    yield options(fields(Target))
    for key in KEYS:
        yield from section(f"## `{key}`", target_class([key]), Target)


def cli() -> Iterator[str]:
    root = typer.main.get_command(build())
    found = dict(commands(root))
    yield "# Command reference"
    yield prose(root.help)
    yield " · ".join(f"[`{name}`](#{name.replace(' ', '-')})" for name in found)
    yield (
        "`-c FILE` or `--contract FILE`, after a command, names the contract. The default is "
        "`./shipworthy.yaml`."
    )
    for name, command in found.items():
        context = typer.Context(command)
        shown = [param for param in command.params if "--contract" not in param.opts]
        records = filter(None, (help_row(param, context) for param in shown))
        rows = [(f"`{usage}`", text) for usage, text in records]
        yield f"## `{name}`"
        yield prose(command.help)
        yield table(("Argument or option", "Meaning"), rows)


def commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        elif not command.hidden:
            yield prefix + name, command


def section(heading: str, record: type[Options], shared: type[Options] = Options) -> Iterator[str]:
    yield heading
    yield prose(record.__doc__)
    yield options(own_fields(record, shared))


def own_fields(record: type[Options], shared: type[Options]) -> list[FieldInfo]:
    """Those that `shared` lacks, or that `record` describes anew."""
    common = fields(shared)
    return [field for field in fields(record) if field not in common]


def options(found: Iterable[FieldInfo]) -> str:
    rows = [
        (f"`{field.encode_name}`", written_as(field.type), default(field), meaning(field))
        for field in sorted(found, key=lambda field: not field.required)
    ]
    return table(("Key", "Value", "Default", "Meaning"), rows)


def meaning(field: FieldInfo) -> str:
    notes = [getattr(meta, "description", None) for meta in get_args(field.type)]
    return " ".join(filter(None, notes))


def default(field: FieldInfo) -> str:
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    if value in (None, msgspec.UNSET, "", [], {}, ()) or isinstance(value, Options):
        return ""
    if Duration in parts(field.type):
        units = {"d": 86400, "h": 3600, "m": 60, "s": 1}
        unit = next((unit for unit, size in units.items() if value % size == 0), "s")
        return f"`{value / units[unit]:g}{unit}`"
    return "`" + json.dumps(value).replace('"', "") + "`"


def written_as(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        limits = [
            f"{sign} {getattr(meta, key):g}"
            for meta in arguments[1:]
            for key, sign in BOUNDS.items()
            if getattr(meta, key) is not None
        ]
        return f"{written_as(arguments[0])} {' and '.join(limits)}".strip()
    if origin in (Union, UnionType):
        lists = [get_args(part)[0] for part in arguments if get_origin(part) is list]
        in_lists = {item for part in lists for item in parts(part)}
        forms = [part for part in arguments if part not in (NoneType, msgspec.UnsetType, *in_lists)]
        return " or ".join(map(written_as, forms))
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in arguments)
    if origin is tuple:
        return f"[{', '.join(map(written_as, arguments))}]"
    if origin is list:
        return f"list of {written_as(arguments[0])}"
    if origin is dict:
        plain = arguments[1] is Any or get_origin(arguments[1]) is dict
        return "mapping" if plain else f"mapping to {written_as(arguments[1])}"
    return WORDS[kind] if kind in WORDS else link(kind)


def parts(kind: Any) -> Iterator[Any]:
    yield kind
    for argument in get_args(kind):
        if not isinstance(argument, msgspec.Meta):
            yield from parts(argument)


def records_in(owner: type[Options]) -> Iterator[type[Options]]:
    for field in fields(owner):
        for part in parts(field.type):
            if not get_origin(part) and isinstance(part, type) and issubclass(part, Options):
                yield part
                yield from records_in(part)


def title(record: type) -> str:
    return re.sub(r"(?<=.)([A-Z])", r" \1", record.__name__).capitalize()


def link(record: type) -> str:
    name = title(record).lower()
    return f"[{name}](contract.md#{name.replace(' ', '-')})"


def prose(docstring: str | None) -> str:
    return " ".join(inspect.cleandoc(docstring or "").split())


def table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [
        "| " + " | ".join(prose(cell).replace("|", "\\|") for cell in row) + " |"
        for row in (header, *rows)
    ]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
