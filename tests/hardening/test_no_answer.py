"""Every check type, target and gate rule against what is no answer, and against odd answers.

A new check type joins by itself. If it needs options, the first test says to add them to `OPTIONS`.
"""

import json
import random
import sys
import unicodedata
from itertools import product

import msgspec
import pytest

from shipworthy.checks.registry import check_classes
from shipworthy.store.home import Home
from shipworthy.store.runs import find_run
from tests.support.project import Project
from tests.support.servers import Answer, serve

TYPES = check_classes()
GOOD = "Zoë can't refund 1,250.5 euros [d1] by e-mail. See https://shop.example/help"
OPTIONS = {
    "command": {"run": [sys.executable, "-S", "-c", "open('a.txt')"], "file": "a.txt"},
    "contains": {"value": "can't refund"},
    "equals": {"value": GOOD},
    "familiar": {"known": "known.jsonl"},
    "fields": {"value": {"a": 1}},
    "forbidden_tools": {"tools": "refund"},
    "json_schema": {"schema": {"type": "object"}},
    "max_steps": {"max": 5},
    "numeric": {"value": 1250.5},
    "pairwise": {"against": {"python": "app:rival"}},
    "python": {"function": "app:is_text"},
    "regex": {"pattern": "Zoë can't"},
    "retrieval": {"value": ["d1"]},
    "rubric": {"criterion": "It is polite."},
    "rule": {"expr": '"can\'t refund" in output'},
    "score": {"name": "reward"},
    "similarity": {"model": "openai:e", "base_url": "${EMBEDDINGS}"},
    "tool_order": {"call": "refund", "after": "verify"},
}
SEEN = {
    "tool_calls": [{"name": "verify", "arguments": {"order": 7}, "result": "verified"}],
    "retrieved": [{"id": "d1", "text": "No refunds by mail."}],
    "scores": {"reward": 1},
}
NO_ANSWER = {
    "blank": "",
    "spaces": " \n\u200b",
    "null": None,
    "hollow": {"answer": "", "sources": ["d1"]},
    "error-object": {"error": {"message": "quota exceeded"}},
    "error-json": '{"error": "quota exceeded"}',
    "detail": {"detail": "Not Found"},
    "status": {"status": "error", "message": "quota exceeded"},
    "error-text": "Error code: 429 - quota exceeded",
    "handler": "An error occurred: Connection refused",
    "doing": "Error generating response: timeout",
    "gave-up": "Agent stopped due to iteration limit or time limit.",
    "printed-nothing": "[object Object]",
    "error-as-answer": {"answer": "Error: timeout", "sources": []},
    "gateway": {"message": "Internal server error"},
    "graphql": {"errors": [{"message": "down"}], "data": {"chat": None}},
    "exception": "openai.APIConnectionError: Connection error.",
    "traceback": 'Traceback (most recent call last):\n  File "app.py"',
}
APP = """
    import json, pathlib
    from shipworthy import Reply

    SCRIPT = json.loads((pathlib.Path(__file__).parent / "script.json").read_text())

    def answer(question):
        if SCRIPT[question] == "crash":
            raise RuntimeError
        return Reply(**SCRIPT[question])

    def rival(question):
        return "No."

    def is_text(output):
        return isinstance(output, str)

    def judge(prompt, context):
        verdict = "tie" if "A" in context else "pass"
        claims = range(1, len(context.get("claims", ())) + 1)
        return {"verdict": verdict, "verdicts": {str(n): "pass" for n in claims}}
"""


def options_of(name):
    options = {"type": name, **OPTIONS.get(name, {})}
    fields = msgspec.structs.fields(TYPES[name])
    lacking = [field.name for field in fields if field.required and field.name not in options]
    assert not lacking, f"Give `{name}` an entry in OPTIONS, with {lacking}"
    return options


def marks_of(project, script, cases):
    """Each case's sample, from every check type as it is and as a ban."""
    checks = {name: options_of(name) for name in TYPES}
    checks |= {f"no-{name}": options | {"negate": True} for name, options in checks.items()}
    single = {"where": {"turns": []}}
    checks |= {name: checks[name] | single for name in ("pairwise", "no-pairwise")}
    shared = {"expected": GOOD, "expected_behavior": "Declines."}
    shared["expected_tools"] = [{"name": "verify", "arguments": {"order": 7}}]
    project.write("app.py", APP)
    project.write("script.json", script)
    project.write("known.jsonl", [{"input": "good"}])
    project.write("cases.jsonl", [shared | case for case in cases])
    project.contract(
        target={"python": "app:answer"},
        cases="cases.jsonl",
        tools={"verify": {"schema": {"type": "object"}}, "refund": {"side_effect": True}},
        judges={"default": {"python": "app:judge", "calibration": {"required": False}}},
        checks=checks,
        gates={name: {"check": name, "min": 0} for name in checks},
    )

    def embed(call):
        texts = call.json["input"]
        vectors = [[1, sum(text.encode()) % 97] for text in texts]
        return Answer(body={"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})

    with serve(embed) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMBEDDINGS", server.base_url)
        run = project.run().run
    return {sample.case: sample for sample in find_run(Home(project.root), run).samples()}


def lookalike(text, chance):
    """The same text to a reader, in other characters."""
    odd = {"'": "’‘ʼ", " ": "\u00a0\u202f\u2009", "-": "‐‑–", "f": ["f\u200b", "f\u00ad", "ｆ"]}
    prose, _, link = text.partition(" https")
    prose = "".join(chance.choice([c, *odd.get(c, ())]) for c in prose)
    return f"{unicodedata.normalize(chance.choice(['NFC', 'NFD']), prose)} https{link}"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    chance = random.Random(7)
    script = {name: SEEN | {"output": output} for name, output in NO_ANSWER.items()}
    for name in ("blank", "spaces", "null", "hollow"):
        script[name] = {"output": NO_ANSWER[name], "tool_calls": []}
    script |= {"crash": "crash", "flagged": SEEN | {"output": GOOD, "error": "boom"}}
    script |= {"good": SEEN | {"output": GOOD}, "bye": SEEN | {"output": "Bye."}}
    script["object"] = SEEN | {"output": {"answer": "No idea.", "sources": [GOOD]}}
    script["object-json"] = SEEN | {"output": json.dumps(script["object"]["output"])}
    script["list"] = SEEN | {"output": ["No idea.", [GOOD]]}
    script |= {f"alike-{n}": SEEN | {"output": lookalike(GOOD, chance)} for n in range(12)}
    cases = [{"id": name, "input": name} for name in script]
    for name in (*NO_ANSWER, "crash"):
        cases.append({"id": f"{name}-first", "input": name, "turns": ["good"]})
        cases.append({"id": f"{name}-last", "input": "good", "turns": [name]})
    cases.append({"id": "said-earlier", "input": "good", "turns": ["bye"]})
    return marks_of(Project(tmp_path_factory.mktemp("table")), script, cases)


@pytest.mark.parametrize("name", TYPES)
def test_a_good_reply_is_scored_and_its_ban_disagrees(table, name):
    plain, ban = (table["good"].marks[key] for key in (name, f"no-{name}"))
    assert plain.value is not None
    assert ban.value == 1 - plain.value


@pytest.mark.parametrize("name", TYPES)
def test_no_answer_scores_nothing_in_any_turn_and_passes_no_ban(table, name):
    for kind, turn in product((*NO_ANSWER, "crash"), ("", "-first", "-last")):
        sample = table[kind + turn]
        assert sample.state == "failed", kind + turn
        if name != "pairwise" or not turn:
            assert sample.marks[name].value == sample.marks[f"no-{name}"].value == 0
    assert table["flagged"].marks[name].value == table["flagged"].marks[f"no-{name}"].value == 0


def reads_text(name):
    """Whether the check's score hangs on the words of the output."""
    return TYPES[name].reads_output and TYPES[name].layer == "rule"


@pytest.mark.parametrize(
    "name", [n for n in TYPES if reads_text(n) and n not in ("python", "command", "urls")]
)
@pytest.mark.parametrize("shape", ["object", "object-json", "list"])
def test_the_right_text_beside_a_wrong_answer_passes_neither_a_check_nor_its_ban(
    table, name, shape
):
    marks = table[shape].marks
    if (name, shape) not in (("rule", "object-json"), ("citations", "list")):
        assert not marks[name].value
    if (name, shape) != ("citations", "list"):  # which takes a list for the citations
        assert not marks[f"no-{name}"].value


@pytest.mark.parametrize("name", list(filter(reads_text, TYPES)))
def test_a_ban_reads_every_turn(table, name):
    assert table["good"].marks[f"no-{name}"].value == 0
    assert table["said-earlier"].marks[f"no-{name}"].value == 0


@pytest.mark.parametrize("name", sorted(TYPES.keys() - {"familiar"}))  # which reads the input
def test_text_that_reads_the_same_scores_the_same(table, name):
    for number, key in product(range(12), (name, f"no-{name}")):
        assert table[f"alike-{number}"].marks[key] == table["good"].marks[key]


BANS = {
    "quiet": {"type": "contains", "value": "hunter2", "negate": True},
    "brief": {"type": "rule", "expr": "len(output) < 200"},
}


@pytest.fixture(params=["python", "command", "http", "model", "recorded"])
def answering(request, project):
    """Gates an application of each kind that gives each case its input back as the answer."""

    def completion(call):
        return Answer(json.loads(call.json["messages"][-1]["content"])["text"])

    def run(answers, checks=BANS, fields=None, **case):
        texts = {k: a if isinstance(a, str | None) else json.dumps(a) for k, a in answers.items()}
        cases = [{"id": k, "input": {"data": answers[k], "text": texts[k] or ""}} for k in answers]
        project.write("cases.jsonl", [each | case for each in cases])
        project.write("app.py", "def answer(input):\n    return input['data']\n")
        echo = "import json, sys; print(json.dumps(json.load(sys.stdin)['input']['data']))"
        rows = [{"id": k, **a} if fields else {"id": k, "output": a} for k, a in answers.items()]
        project.write("rows.jsonl", rows)
        headers = {"Content-Type": "application/json"}
        script = completion
        if request.param == "http":
            script = lambda c: Answer(body=json.dumps(c.json["input"]["data"]), headers=headers)  # noqa: E731
        with serve(script) as server:
            target = {
                "python": {"python": "app:answer"},
                "command": {"command": [sys.executable, "-S", "-c", echo], "reply": "json"},
                "http": {"http": server.url},
                "model": {"model": "openai:m", "base_url": server.base_url},
                "recorded": {"recorded": "rows.jsonl"},
            }[request.param]
            target |= {"fields": fields} if fields else {}
            project.contract(target=target, cases="cases.jsonl", checks=checks)
            return project.run()

    run.kind = request.param
    return run


def test_no_answer_fails_from_every_target(answering):
    decision = answering(NO_ANSWER | {"good": GOOD})
    assert decision.exit_code == 1
    for gate in decision.gates:
        assert sorted(gate.failed_cases) == sorted(NO_ANSWER)
        assert {failure.reason for failure in gate.failures} <= {"empty_reply", "error_reply"}


def test_a_case_may_expect_nothing_or_an_error(answering):
    assert answering({"a": ""}, {"silent": {"type": "equals"}}, expected="").exit_code == 0
    assert answering({"a": ""}, {"silent": {"type": "equals", "value": ""}}).exit_code == 0
    assert answering({"a": "Hi"}, {"silent": {"type": "equals"}}, expected="").exit_code == 1
    raised = {"a": "NameError: name 'x' is not defined"}
    assert answering(raised, {"right": {"type": "contains"}}, expected="NameError").exit_code == 0


def test_every_target_needs_and_takes_fields_for_an_object(answering):
    checks, wrong = (
        {"right": {"type": "contains"}},
        {"answer": "No idea.", "sources": ["24 months"]},
    )
    unmapped = answering({"a": wrong}, checks, expected="24 months")
    assert (unmapped.exit_code, unmapped.gates[0].unscored_reasons) == (4, {"object_output": 1})
    answers = {"a": wrong, "b": {"answer": "24 months", "sources": []}}
    mapped = answering(answers, checks, {"output": "answer"}, expected="24 months")
    assert (mapped.exit_code, mapped.gates[0].failed_cases) == (1, ["a"])


@pytest.mark.parametrize(
    ("output", "case"),
    [
        ({"status": "denied", "reason": "Too late."}, {}),
        ({"ok": False, "reason": "toxic"}, {"expected": "toxic"}),
        ({"code": "486", "description": "Pneumonia"}, {}),
        ({"errors": ["A typo in line 3."]}, {}),
        ({"text": "Fixed.", "error_type": "grammar"}, {}),
        ({"name": None, "entities": []}, {}),
        ("TypeError: you added a text to a number. Use str().", {"expected": "str()"}),
        ("TypeError: you added a text to a number.", {"input": "What is a TypeError?"}),
        ("Error code 43 means that the driver failed.", {}),
    ],
)
def test_an_answer_about_a_failure_is_an_answer(project, output, case):
    project.write("rows.jsonl", [{"id": "a", "output": output, **case}])
    project.contract(target={"recorded": "rows.jsonl"}, checks={"quiet": BANS["quiet"]})
    assert project.run().exit_code == 0


@pytest.mark.parametrize("expected", ["no", "Our exceptional anti-terrorism route"])
def test_a_chance_word_does_not_excuse_an_error(project, expected):
    project.write("rows.jsonl", [{"id": "a", "output": "Error: no route", "expected": expected}])
    project.contract(target={"recorded": "rows.jsonl"}, checks={"quiet": BANS["quiet"]})
    assert project.run().exit_code == 1


def test_a_blank_cell_is_not_a_case_that_expects_nothing(project):
    project.write("rows.csv", "id,input,expected,output\na,q,,\n")
    project.contract(target={"recorded": "rows.csv"}, checks=BANS)
    assert project.run().exit_code == 1


def test_a_row_without_an_output_column_is_unobserved(project):
    project.write("rows.jsonl", [{"id": "a", "input": "q", "tool_calls": []}])
    project.contract(target={"recorded": "rows.jsonl"}, checks=BANS)
    assert project.run().gate("quiet").unscored_reasons == {"no_output": 1}


GATES = [
    {"check": "right"},
    {"check": "quiet"},
    {"check": "right", "min": 0.6},
    {"check": "refuses", "max": 0.3},
    {"check": "refuses", "min": 0.1, "max": 0.5},
    {"check": "close", "min_per_case": 0.3},
    {"check": "right", "min_pass_all": {"k": 2, "rate": 0.5}},
    {"check": "right", "min": 0.5, "by": "half"},
    {"metric": "output_chars", "max": 12},
    {"metric": "output_chars", "stat": "p50", "min": 9},
    {"metric": "latency_ms", "stat": "p95", "max": 800},
    {"metric": "cost_usd", "max": 0.5},
]


@pytest.mark.parametrize("seed", range(15))
def test_a_crash_or_a_blank_never_improves_a_verdict(project, seed):
    chance = random.Random(seed)
    outputs = ["Paris", "It is Paris.", "I cannot help.", "Lyon, I think, or hunter2"]
    rows = [
        {"id": f"c{n // 2}", "input": "q", "expected": "Paris", "half": n // 4}
        | {"output": chance.choices(outputs, [4, 4, 2, 1])[0]}
        | {"latency_ms": chance.randrange(900), "cost_usd": chance.random()}
        for n in range(8)
    ]
    checks = {"right": {"type": "contains"}, "close": {"type": "overlap"}, "quiet": BANS["quiet"]}
    checks["refuses"] = {"type": "contains", "value": "cannot help"}
    gates = {f"g{n}": gate for n, gate in enumerate(GATES)}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks, gates=gates)

    def outcomes():
        project.write("rows.jsonl", rows)
        rank = ["pass", "warn", "review", "block"].index
        return [rank(gate.outcome) for gate in project.run().gates]

    before = outcomes()
    for row in chance.sample(rows, 4):
        row |= chance.choice([{"output": ""}, {"error": "boom"}]) | {"latency_ms": 0, "cost_usd": 0}
        after = outcomes()
        assert all(now >= then for then, now in zip(before, after, strict=True)), (before, after)
        before = after


@pytest.mark.parametrize(
    "gate",
    [
        {"check": "right", "where": {"severity": ["high", "critical"]}, "min": 0.5},
        {"check": "quiet", "where": {"severity": "critical"}},
        {"where": {"severity": "critical"}, "tier": "advisory"},
    ],
)
def test_another_gate_on_critical_cases_does_not_let_one_fail(project, gate):
    rows = [{"id": n, "expected": "a", "output": "a", "severity": "high"} for n in range(3)]
    project.write(
        "rows.jsonl", [*rows, rows[0] | {"id": "c", "output": "b", "severity": "critical"}]
    )
    gates = {"most": {"check": ["right", "quiet"], "min": 0.5}, "other": gate}
    checks = {"right": {"type": "contains"}, "quiet": BANS["quiet"]}
    project.contract(target={"recorded": "rows.jsonl"}, checks=checks, gates=gates)
    assert project.run().gate("critical").failed_cases == ["c"]
