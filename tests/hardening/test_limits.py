"""Past each stated limit comes a refusal or a gap in the evidence, in bounded memory and time."""

import json

import pytest

from tests.support.hardship import is_plain, limited
from tests.support.servers import Answer, serve
from tests.support.suite import suite

CAPS = {"DATA": 600 << 20, "CPU": 10}
DEEP = "[" * 100_000 + "]" * 100_000
ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
APP = """
    from shipworthy import Reply, ToolCall

    def nested(depth):
        value = []
        for _ in range(depth):
            value = [value]
        return value

    def endless():
        while True:
            yield "x" * 100_000

    loop = {}
    loop["self"] = loop
    deep = "[" * 100_000 + "]" * 100_000

    def answer(input):
        return ANSWER if input == "q0" else Reply('"q1"', tool_calls=[])
"""
JSON = {"type": "json"}


def run(project):
    result = limited(project, "run", "--format=json", **CAPS)
    assert is_plain(result) and result.code in (0, 1, 2, 4), result
    return result


def rule(expr):
    return {"type": "rule", "expr": f"input == 'q1' or {expr}"}


@pytest.mark.parametrize(
    ("answer", "check", "reason"),
    [
        ("'x' * 16_000_001", JSON, "reply_too_large"),
        ("endless()", JSON, "reply_too_large"),
        ("deep", JSON, "too_deep"),
        ("nested(100_000)", JSON, "bad_reply"),
        ("loop", JSON, "bad_reply"),
        ("Reply('1', tool_calls=[ToolCall('f', loop)])", JSON, "bad_reply"),
        ("Reply('1', tool_calls=[ToolCall('f', {'a': nested(100_000)})])", JSON, "bad_reply"),
        ("Reply('1', state=loop, messages=[loop], retrieved=[loop])", JSON, "bad_reply"),
        ("Reply('1', scores={'a': loop})", JSON, "bad_reply"),
        ("'a' * 5_000 + '!'", {"type": "regex", "pattern": "q1|^(a|aa)+$"}, "regex_timeout"),
        ("'a' * 50_000", rule("all(a == b for a in output for b in output)"), "rule_timeout"),
        ("'a' * 50_000", rule("len(output * 10**6) > 0"), "rule_too_large"),
        ("'a'", rule("9 ** 9 ** 9 > 0"), "rule_too_large"),
    ],
)
def test_one_reply_past_a_limit_is_unscored_and_the_run_goes_on(project, answer, check, reason):
    result = run(suite(project, APP.replace("ANSWER", answer), 2, checks={"only": check}))
    assert (result.code, result.gate("only")["unscored"]) == (4, 1), result
    assert reason in result.out


def test_deep_arguments_given_as_text_do_not_stop_the_run(project):
    app = APP.replace("ANSWER", "Reply('1', tool_calls=[ToolCall('f', deep)] * 2)")
    result = run(suite(project, app, 2, checks={"once": {"type": "no_duplicate_calls"}}))
    assert result.gate("once")["failed_cases"] == ["c0"]


@pytest.mark.parametrize(
    "answer",
    [
        Answer(body=b"x" * 17_000_000),
        Answer(body=DEEP, headers={"Content-Type": "application/json"}),
    ],
)
def test_a_response_past_a_limit_is_never_a_pass(project, answer):
    with serve(answer) as server:
        result = run(suite(project, cases=1, target={"http": server.url}))
    assert result.code in (1, 4) and result.json["verdict"] == "block"


def test_a_program_that_never_stops_writing(project):
    result = run(suite(project, cases=1, target={"command": ["yes"]}))
    assert result.code == 4 and "reply_too_large" in result.out


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cases.jsonl", f'{{"input": {DEEP}}}', "nested over 200"),
        ("cases.json", f'[{{"input": {DEEP}}}]', "nested over 200"),
        ("cases.yaml", f"- input: {DEEP}", "nested over 200"),
        ("cases.yaml", "- &a {input: *a}", "an alias holds itself"),
        ("cases.yaml", ALIASES, "aliases expand"),
        ("cases.csv", f'input,expected,context\nq,q,{{"a":{DEEP}}}', "nested over 200"),
        ("shipworthy.yaml", f"name: {DEEP}", "nested over 200"),
        ("shipworthy.yaml", ALIASES, "aliases expand"),
        ("shipworthy.yaml", "# comment\n" * 300_000, "2 MB"),
        ("schema.json", f'{{"enum": {DEEP}}}', "recursion limit"),
    ],
    ids=lambda value: value[:16],
)
def test_a_file_past_a_limit_is_refused(project, name, text, cause):
    check = {"type": "json_schema", "schema": "schema.json"}
    suite(project, checks={"shape": check}).write("schema.json", {"type": "object"})
    project.write(name, text)
    if name.startswith("cases"):
        project.contract(**json.loads(project.path.read_text()) | {"cases": name})
    result = run(project)
    assert result.code == 2 and name in result.err and cause in result.err, result
    assert len(result.err) < 1000


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ 9 ** (9 ** 9) }}", "too large"),
        ("{{ [input] * 10 ** 10 }}", "too large"),
        ("{% for a in input %}{{ input }}{% endfor %}", "too large"),
        ("{% for a in input %}{% for b in input %}{% endfor %}{% endfor %}{{ id }}", "over 1 s"),
        ("{{ " + "(" * 5_000 + "id" + ")" * 5_000 + " }}", "nested too deep"),
    ],
    ids=lambda value: value[:24],
)
def test_a_template_past_a_limit_is_refused(project, template, cause):
    checks = {"only": {"type": "contains", "value": template}}
    result = run(suite(project, cases=[{"id": "c", "input": "x" * 200_000}], checks=checks))
    assert result.code == 2 and cause in result.err, result
