import json
import shutil
from pathlib import Path

import pytest

from shipworthy.contract.load import load_contract
from shipworthy.core.errors import InputError
from shipworthy.workflows.promptfoo.convert import convert

FIXTURES = Path(__file__).parent / "fixtures"
GOOD = {"type": "contains", "value": "hi"}


def converted(project, *tests, **keys):
    config = {"prompts": ["{{q}}"], "providers": ["echo"], "tests": list(tests)} | keys
    result = convert(project.write("promptfooconfig.json", config), project.root)
    return result, load_contract(project.path)


def reasons(result):
    return " ".join(loss.reason for loss in result.losses)


def test_verdicts_match_those_of_promptfoo(project):
    """`parity.json` holds what promptfoo 0.126.0 said of each test of `parity.yaml`."""
    shutil.copytree(FIXTURES, project.root, dirs_exist_ok=True)
    assert project.cli("import", "promptfoo", "parity.yaml").code == 0
    result = project.cli("run", "--format", "json")
    assert (result.gate("assertions")["unscored"], result.gate("converted")["status"]) == (
        0,
        "pass",
    )
    failed = set(result.gate("assertions")["failed_cases"])
    ours = [[c.get("description"), c.id not in failed] for c in load_contract(project.path).cases]
    assert ours == json.loads((FIXTURES / "parity.json").read_text())


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ({"assert": [GOOD, {"type": "is-sql"}]}, "`is-sql` has no counterpart"),
        ({"assert": [GOOD, {"type": "javascript", "value": "f(output)"}]}, "`javascript`"),
        ({"assert": [GOOD, {"type": "python", "value": "len(output)"}]}, "`python`"),
        ({"assert": [GOOD, {"type": "regex", "value": "("}]}, "refuses"),
        ({"assert": [GOOD, {"type": "contains", "value": "file://gone.txt"}]}, "no file"),
        ({"assert": [GOOD, GOOD | {"transform": "output.x"}]}, "`transform`"),
        ({"assert": [GOOD, {"$ref": "#/nothing"}]}, "points to nothing"),
        ({"assert": [GOOD, {"$ref": "#/tests"}]}, "holds itself"),
        ({"assert": [GOOD, "contains"]}, "mapping is expected"),
        ({"assert": [GOOD], "threshold": 0.5}, "weighted score"),
        ({"assert": [GOOD], "providerOutput": "hi"}, "`providerOutput`"),
        ({"assert": [GOOD], "options": {"transform": "output.x"}}, "`transform`"),
        ({"assert": [GOOD | {"weight": 0}]}, "no assertion that can fail"),
        ({}, "no assertion that can fail"),
    ],
)
def test_a_test_that_lost_something_is_listed_and_marked(project, test, reason):
    whole = {"vars": {"q": "hi there"}, "assert": [GOOD]}
    result, contract = converted(project, whole, {"vars": {"q": "hi"}, **test})
    assert reason in reasons(result)
    assert all("promptfooconfig.json:" in loss.places[0] for loss in result.losses)
    marked = [case.id for case in contract.cases if "unconverted" in case.tags]
    assert marked == result.incomplete == [list(contract.cases.by_id)[1]]


@pytest.mark.parametrize(
    ("tests", "provider", "code"),
    [([], "echo", 0), (["file://gone.csv"], "echo", 3), ([], "exec: ./app", 4)],
)
def test_only_a_whole_conversion_can_pass(project, tests, provider, code):
    converted(project, {"vars": {"q": "hi"}, "assert": [GOOD]}, *tests, providers=[provider])
    assert project.cli("run").code == code


def test_a_model_keeps_its_prompt_but_not_its_key(project):
    chat = [
        {"role": "system", "content": "${HOME}"},
        {"role": "user", "content": "{{q|upper}}{{x}}"},
    ]
    settings = {"apiKey": "hunter2", "headers": {"X-Token": "hunter2"}, "odd": 1, "seed": 7}
    result, contract = converted(
        project,
        {"vars": {"q": "hi"}, "assert": [{"type": "latency", "threshold": 900}]},
        prompts=[json.dumps(chat), "other"],
        providers=[{"id": "openai:chat:m", "config": settings}],
        sharing=True,
    )
    target = contract.target
    assert (target.model, target.params) == ("openai:m", {"seed": 7, "temperature": 0})
    assert (target.system, target.prompt) == ("${HOME}", "{{input.q|upper}}{{input.x}}")
    assert [case.input for case in contract.cases] == [{"q": "hi", "x": ""}]
    assert contract.gates["latency-900"].max == 900
    assert "hunter2" not in project.path.read_text() + str(result)
    assert all(word in reasons(result) for word in ("`odd`", "`sharing`", "--prompt 2", "API_KEY"))


def test_values_come_from_files_and_references(project):
    project.write("word.txt", "hi\n")
    value = ["file://word.txt", {"$ref": "#/definitions/word"}]
    test = {"vars": {"q": "file://word.txt"}, "assert": [{"type": "contains-all", "value": value}]}
    _, contract = converted(project, test, definitions={"word": "ho"})
    assert [(c.input, c.checks[0]["value"]) for c in contract.cases] == [("hi", ["hi", "ho"])]


def test_an_http_provider(project):
    body = {"ask": "{{prompt}}", "user": "{{ q }}"}
    settings = {"method": "post", "body": body, "transformResponse": "json.data[0].text"}
    provider = {"id": "https://example.com/ask", "config": settings}
    _, contract = converted(project, {"vars": {"q": "hi"}, "assert": [GOOD]}, providers=[provider])
    assert contract.target.body == {"ask": "{{ input}}", "user": "{{ context.vars.q }}"}
    assert (contract.target.method, contract.target.fields) == ("POST", {"output": "data[0].text"})


def test_it_never_overwrites(project):
    project.contract("mine")
    with pytest.raises(InputError, match="is in the way, so nothing was written"):
        converted(project, {"vars": {"q": "hi"}})
    assert project.path.read_text() == "mine"
    assert not (project.root / "cases").exists()


def test_every_real_config_gives_a_contract_that_loads(data, tmp_path):
    configs = [
        *(data / "eval-tool-outputs/promptfoo/configs").glob("*/promptfooconfig*.yaml"),
        *(data / "datasets/quality-gate").glob("*.yaml"),
    ]
    assert len(configs) == 11
    for number, config in enumerate(configs):
        result = convert(config, tmp_path / str(number))
        assert len(load_contract(result.files[0]).cases) == result.cases > 0


VARIABLES = {"names": ["Ann", "Bo"], "empty": [], "one": 1.0, "user": {"items": "pen"}}


def one_test(project, assertion, reply="x", **keys):
    test = {"vars": VARIABLES | {"q": reply}, "assert": [assertion]}
    return converted(project, test | {"options": {"disableVarExpansion": True}}, **keys)[0]


@pytest.mark.parametrize(
    ("kind", "value", "reply", "passes"),
    [
        ("not-contains-any", "{{ names }}", "Ask Bo.", False),
        ("not-contains-all", "{{ names }}", "Ask Bo.", True),
        ("not-icontains-all", ["ann", "bo"], "Ann and Bo", False),
        ("contains", "{{ names }}", "Ann,Bo", True),
        ("contains", '["a", "b"]', "a b", False),
        ("not-contains-any", r'"say \"no\", Bo", z', 'I say "no", Bo', False),
        ("contains", "it's", "it\u2019s", False),
        ("not-regex", "a b", "a\xa0b", True),
        ("equals", {"a": "it's"}, '{"a": "it\u2019s"}', False),
        ("equals", "it's", "it\u2019s", False),
        ("equals", 1.0, "1", True),
        ("equals", "{{ one }} {{ names.length }} {{ user.items }}", "1 2 pen", True),
        ("equals", "{% if empty %}a{% endif %}{# note #}", "a", True),
        ("equals", {"a": "{{ one }}"}, '{"a": "1"}', False),
        ("contains", "{{ q }}", "Dear {{ stranger }}", True),
        ("contains", "stranger", "Dear {{ stranger }}", True),
        ("not-regex", r"\d\s€", "5\xa0€", False),
        ("javascript", "output.length === 2", "😀", True),
    ],
)
def test_a_value_means_what_it_meant_in_promptfoo(project, kind, value, reply, passes):
    assert one_test(project, {"type": kind, "value": value}, reply).incomplete == []
    assert project.cli("run").code == (0 if passes else 1)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("not-contains", "{{ user }}"),
        ("not-contains", "{{ missing }}"),
        ("not-contains", "{{ one + '1' }}"),
        ("not-contains", "a{% if one == '1' %}b{% endif %}"),
        ("not-contains", True),
        ("not-contains", ["a"]),
        ("not-contains", "package:words:banned"),
        ("not-contains-any", "{{ empty }}"),
        ("not-contains-any", '"open'),
        ("not-regex", 7),
        ("not-word-count", {"min": 3, "max": 1}),
        ("not-python", "'a' in output\n"),
        ("equals", ""),
        ("is-json", {"type": "string", "nullable": True}),
    ],
)
def test_a_value_without_the_same_meaning_is_unconverted(project, kind, value):
    assert len(one_test(project, {"type": kind, "value": value}).incomplete) == 1


@pytest.mark.parametrize(("prompt", "lost"), [("To {{ names }}", 1), ("To {{ names|join }}", 0)])
def test_a_prompt_that_the_contract_would_print_differently(project, prompt, lost):
    result = one_test(project, GOOD, prompts=[prompt], providers=["openai:chat:m"])
    assert len(result.incomplete) == lost
