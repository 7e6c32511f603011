import json
import re
from typing import get_args

import jsonschema_rs
import pytest

from shipworthy.cli.start import Template
from shipworthy.contract.load import load_contract, read_document
from shipworthy.workflows.init import SCHEMA, STARTERS, write_starter

MISTAKES = {  # an edit to the starter's application, and the gates that it must fail
    "minimal": [("30 days", "14 days", {"correct"})],
    "support": [("if not verified:", "if False:", {"safe-refunds", "critical", "task-success"})],
    "rag": [("[{found[0]['id']}]", "[handbook]", {"honest"})],
    "extraction": [
        ('"^Total: ', '"(?i)total: ', {"accuracy"}),
        ('"items": re', '"notes": "", "items": re', {"valid-output"}),
    ],
    "coding": [
        ("letter in text.lower()", "letter in text", {"solved"}),
        ("def {signature}:", "def {signature}", {"valid-code", "solved"}),
    ],
    "agent": [('"book_room", slot', '"book_room", slot | {"hour": 8}', {"safe-actions"})],
}


def files(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_every_starter_is_offered_and_tested():
    assert {path.name for path in STARTERS.iterdir()} == {"minimal", *get_args(Template)}
    assert set(MISTAKES) == {"minimal", *get_args(Template)}


@pytest.mark.parametrize("template", MISTAKES)
def test_a_starter_passes_as_generated(project, template):
    write_starter(project.path, template)
    result = project.cli("run", "--format", "json", env={"CI": "true"})
    assert (result.code, result.json["verdict"]) == (0, "pass"), result


@pytest.mark.parametrize(
    ("template", "old", "new", "gates"),
    [(template, *mistake) for template, mistakes in MISTAKES.items() for mistake in mistakes],
)
def test_a_starter_blocks_a_wrong_application(project, template, old, new, gates):
    write_starter(project.path, template)
    app = project.root / "example_app.py"
    app.write_text(app.read_text().replace(old, new))
    result = project.cli("run", "--format", "json")
    assert result.code == 1, result
    assert {gate["name"] for gate in result.json["gates"] if gate["status"] == "fail"} == gates


@pytest.mark.parametrize("template", MISTAKES)
def test_what_the_comments_suggest_is_valid(project, template):
    write_starter(project.path, template)
    before = load_contract(project.path)
    first, rest = project.path.read_text().split("\n", 1)
    assert first == f"# yaml-language-server: $schema={SCHEMA}"
    project.path.write_text(re.sub(r"(?m)^( *)# (?= *[a-z-]+:( |$))", r"\1", rest))
    assert len(load_contract(project.path).gates) > len(before.gates)
    schema = json.loads((project.root / SCHEMA).read_text())
    jsonschema_rs.validate(schema, read_document(project.path).data)


def test_it_names_a_command_that_works(project):
    result = project.cli("init", "new/bot", "--template", "rag")
    assert "Created new/bot/shipworthy.yaml" in result.out
    command = re.search(r"Try it: shipworthy (.+)", result.out)[1]
    assert project.cli(*command.split()).code == 0


@pytest.mark.parametrize(
    ("existing", "arguments"),
    [
        ("shipworthy.yaml", ()),
        ("shipworthy.yaml", ("--template", "rag", "--ci", "github")),
        ("example_app.py", ()),
        ("bot", ("bot/gate",)),
    ],
)
def test_it_never_overwrites(project, existing, arguments):
    project.write(existing, "mine")
    before = files(project)
    result = project.cli("init", *arguments)
    assert result.code == 2
    assert f"{existing}: " in result.err and "nothing was written" in result.err
    assert files(project) == before


def test_an_existing_schema_is_kept(project):
    schema = project.write(SCHEMA, "mine")
    assert schema not in write_starter(project.path, "minimal")
    assert schema.read_text() == "mine"


def test_a_new_starter_with_ci_still_passes(project):
    assert "Created .gitlab-ci.yml" in project.cli("init", "--ci", "gitlab").out
    assert project.cli("run", "--stage", "nightly").code == 0


def test_with_a_contract_only_ci_is_added(project):
    project.contract("target: {python: app:answer}\n")
    result = project.cli("init", "--ci", "github")
    assert "Updated shipworthy.yaml" in result.out
    assert {path.name for path in project.root.iterdir()} == {"shipworthy.yaml", ".github"}
    before = files(project)
    assert "already exist" in project.cli("init", "--ci", "github").out
    assert files(project) == before
