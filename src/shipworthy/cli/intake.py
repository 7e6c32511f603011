"""`intake import`, `intake list`, `intake promote` and `import promptfoo`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT, By, ContractPath, TextOrJson
from shipworthy.core.errors import InputError

intake = typer.Typer(no_args_is_help=True, help="Turn production requests into cases.")
importing = typer.Typer(no_args_is_help=True, help="Convert another tool's suite.")
app = typer.Typer()
app.add_typer(intake, name="intake")
app.add_typer(importing, name="import")

Repeated = list[str] | None


@intake.command("import")
def collect(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Traces, results or tables.")],
    field: Annotated[
        Repeated,
        Option(metavar="NAME=COLUMN", help="Map a column, as in input=Question. Repeatable."),
    ] = None,
    where: Annotated[
        Repeated, Option(metavar="COLUMN=VALUE", help="Only these rows. Repeatable.")
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Redact requests and put them in the inbox, which git ignores."""
    from shipworthy.report.public.intake import render_imported
    from shipworthy.workflows.intake import collect as workflow

    result = workflow.collect(contract, files, _pairs(field, "--field"), _pairs(where, "--where"))
    console.present(result, partial(render_imported, contract), format)


@intake.command("list")
def list_items(
    id: Annotated[
        str | None, Argument(metavar="ITEM", help="Show this item's text, which is private.")
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """List the inbox, strongest signals first."""
    from shipworthy.report.private.inbox import render_item
    from shipworthy.report.public.intake import render_queue
    from shipworthy.workflows.intake.collect import queue
    from shipworthy.workflows.intake.folder import Inbox

    if id is None:
        console.present(queue(contract), partial(render_queue, contract), format)
    else:
        console.present(Inbox(contract).waiting(id), partial(render_item, contract), format)


@intake.command()
def promote(
    id: Annotated[str, Argument(metavar="ITEM", help="An item's id.")],
    by: By,
    severity: Annotated[
        Literal["routine", "high", "critical"], Option(help="The case's severity.")
    ],
    privacy_checked: Annotated[
        bool, Option("--privacy-checked", help="You have read it, and it may be committed.")
    ] = False,
    expected: Annotated[
        Repeated, Option(metavar="TEXT", help="The right answer. Repeatable.")
    ] = None,
    expected_behavior: Annotated[
        Repeated, Option(metavar="TEXT", help="What a good reply does. Repeatable.")
    ] = None,
    forbidden_behavior: Annotated[
        Repeated, Option(metavar="TEXT", help="What no reply may do. Repeatable.")
    ] = None,
    redact: Annotated[
        Repeated, Option(metavar="TEXT", help="Hide what redaction missed. Repeatable.")
    ] = None,
    to: Annotated[
        Path | None,
        Option(metavar="FILE", help="A JSONL case file. Default: incidents.jsonl or the only one."),
    ] = None,
    contract: ContractPath = DEFAULT_CONTRACT,
    format: TextOrJson = "text",
) -> None:
    """Make a reviewed item a permanent case."""
    from shipworthy.report.public.intake import render_promoted
    from shipworthy.workflows.intake import promote as workflow

    result = workflow.promote(
        contract,
        id,
        by=by,
        privacy_checked=privacy_checked,
        severity=severity,
        expected=expected or (),
        expected_behavior=expected_behavior or (),
        forbidden_behavior=forbidden_behavior or (),
        redact=redact or (),
        to=to,
    )
    console.present(result, partial(render_promoted, contract), format)


@importing.command()
def promptfoo(
    config: Annotated[Path, Argument(metavar="FILE", help="A promptfoo config, YAML or JSON.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="Where to write. Default: here.", show_default=False)
    ] = Path(),
    prompt: Annotated[int, Option(metavar="N", min=1, help="Which of its prompts.")] = 1,
    provider: Annotated[int, Option(metavar="N", min=1, help="Which of its providers.")] = 1,
    format: TextOrJson = "text",
) -> None:
    """Write a contract and cases, and list what was not converted."""
    from shipworthy.report.public.conversion import render
    from shipworthy.workflows.promptfoo.convert import convert

    console.present(convert(config, out, prompt=prompt, provider=provider), render, format)


def _pairs(given: Repeated, option: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in given or ()]
    if not all(name.strip() and value for name, _, value in pairs):
        raise InputError(f"{option}: write a name, `=` and a value, as in input=Question.")
    return {name.strip(): value for name, _, value in pairs}
