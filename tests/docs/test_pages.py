"""What any page says about contracts, commands and other pages is true."""

import re
import shlex
from functools import cache
from urllib.parse import unquote

import jsonschema_rs
import pytest
import typer

from scripts import reference
from shipworthy.checks.registry import check_classes
from shipworthy.cli.main import build
from shipworthy.contract.schema import contract_schema
from shipworthy.formats.yaml import parse_yaml
from tests.docs.pages import PAGES, ROOT, blocks, prose, read

PIPELINE_KEYS = {"steps", "jobs", "permissions", "script", "on", "include"}


@cache
def validator():
    return jsonschema_rs.validator_for(contract_schema())


@cache
def command_line():
    return typer.main.get_command(build())


def contract_faults(text, own_types=()):
    data = parse_yaml(text, "the block").data
    if not isinstance(data, dict) or PIPELINE_KEYS & data.keys():
        return []  # cases, or a CI pipeline
    faults = [f"{e.instance_path}: {e.message}" for e in validator().iter_errors(data)]
    types = {check.get("type") for check in data.get("checks", {}).values()}
    return faults + [f"unknown type {name}" for name in types - {*check_classes(), *own_types}]


def command_faults(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars="|&;<>)")
    lexer.whitespace_split = True
    command, faults = command_line(), []
    for word in list(lexer)[1:]:
        word = word.strip("[]")
        if re.fullmatch(r"[|&;<>)]+|--", word):
            break
        if re.match(r"--?[a-z]", word):
            known = {o for param in command.params for o in (*param.opts, *param.secondary_opts)}
            if word.partition("=")[0] not in {*known, "-h", "--help"}:
                faults.append(f"{line}: no option {word}")
        elif hasattr(command, "commands"):
            if word not in command.commands:
                return [f"{line}: no command {word}"]
            command = command.commands[word]
    return faults


def command_lines(page):
    yield from re.findall(r"`(shipworthy [^`]+)`", prose(page))
    for block in blocks(page):
        if block.language in ("sh", "bash", "console", "yaml"):
            start = r"\$ " if block.language == "console" else r"\s*(?:- )?(?:run: )?"
            pattern = rf"^{start}(?:.*&& )?(?:\w+=\S+ )*(shipworthy .+)"
            yield from re.findall(pattern, block.text.replace("\\\n", ""), re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_faults(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = unquote(link).partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        if not path.exists() or (anchor and path.suffix == ".md" and anchor not in anchors(path)):
            yield link


@pytest.mark.parametrize("page", PAGES)
def test_contracts_fit_the_schema(page):
    own = re.findall(r'^ +type = "(\w+)"', read(page), re.MULTILINE)
    found = {b.place: contract_faults(b.text, own) for b in blocks(page) if b.language == "yaml"}
    assert not {place: faults for place, faults in found.items() if faults}


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_their_options_exist(page):
    assert not [fault for line in command_lines(page) for fault in command_faults(line)]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert not list(link_faults(page))


def test_the_readme_lists_every_page():
    manual = [page for page in PAGES if page.startswith("docs/")]
    assert not [page for page in manual if f"]({page})" not in read("README.md")]


def test_the_reference_is_current():
    written = {path.name: read(path) for path in reference.FOLDER.iterdir()}
    assert written == reference.pages(), "Run `make docs`."


@pytest.mark.parametrize(
    "text",
    [
        "gaets: {}",
        "gates: {a: {minimum: 1}}",
        "checks: {a: {type: contians}}",
        "checks: {a: {type: regex, regex: x}}",
        "target: {python: a:b, url: x}",
    ],
)
def test_a_wrong_contract_would_be_noticed(text):
    assert contract_faults(text)


@pytest.mark.parametrize("line", ["go", "run --stag pr", "baseline record", "lint [--shadow]"])
def test_a_wrong_command_would_be_noticed(line):
    assert command_faults(f"shipworthy {line}")
