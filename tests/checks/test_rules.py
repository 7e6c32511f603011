import pytest

from shipworthy.checks.expressions import evaluate
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark, prepared

CASE = Case("a", "Refund?", {"tier": "gold"}, 5, metadata={"limit": 10, "Max Items": 2})
OUTPUT = '{"items": [{"n": 2}, {"n": 3}], "citations": ["d1"], "note": null, "_id": "x"}'


def rule(expr, reply=None, case=CASE):
    reply = reply or Reply(
        OUTPUT,
        tool_calls=[ToolCall("refund", {"amount": 5})],
        retrieved=[{"id": "d1", "text": "Policy"}],
        state={"refunds": 1},
    )
    return mark({"type": "rule", "expr": expr}, reply, case)


@pytest.mark.parametrize(
    "expr",
    [
        "all(c in retrieved_ids for c in json.citations)",
        "sum(item.n for item in json.items) == expected",
        "len(json.items) == case['Max Items'] < case.limit",
        "[k for k, v in json.items() if v is None] == ['note']",
        "json.get('gone', 1) == 1 and json._id == 'x' and case.get('gone') is None",
        "{i.n for i in json.items} == {2, 3} and {i.n: 0 for i in json.items} == {2: 0, 3: 0}",
        "tool_calls[0].name == 'refund' and tool_calls[-1].arguments.amount <= 5",
        "state.refunds == 1 and context.tier == 'gold' and input.lower().startswith('ref')",
        "retrieved[0].text[:3] == 'Pol' and case.severity == 'routine'",
        r"matches('\d', output) and f'{expected}!' == '5!'",
        "sorted(['bb', 'a'], key=len, reverse=True)[0] == '-'.join('bb').replace('-', '')",
        "round(abs(-1.26), 1) == 1.3 and int('7') % 4 == 3 and 2**3 * 2 == max(16, 1)",
        "[a * b for a in [1, 2] for b in range(a, 3)] == [1, 2, 4]",
        "all(any(x == y for y in [1, 2]) and x > 0 for x in [1, 2])",
        "any(input == 1 for input in [1, 2]) and input == 'Refund?'",
        "any(1 / x > 0 for x in [1, 0])",
        "expected > 1\nand expected < 9  # on two lines",
    ],
)
def test_true_rules_pass_and_their_opposites_fail(expr):
    assert rule(expr) is PASSED
    assert rule(f"not ({expr}\n)") == Mark(0, "rule_false")


@pytest.mark.parametrize(
    ("expr", "reason"),
    [
        ("json.total > 0", "field_missing"),
        ("json.values != 1", "field_missing"),
        ("json['total'] > 0", "field_missing"),
        ("json.items[5].n > 0", "field_missing"),
        ("all(item.price > 0 for item in json.items)", "field_missing"),
        ("json.note.text == ''", "field_missing"),
        ("tool_calls[0].arguments.order == 1", "field_missing"),
        ("json.note > 0", "wrong_type"),
        ("len(json.note) > 0", "wrong_type"),
        ("json.note.lower() == ''", "wrong_type"),
        ("all(x for x in json.note)", "wrong_type"),
    ],
)
def test_a_reply_of_the_wrong_shape_fails(expr, reason):
    assert rule(expr) == Mark(0, reason)


def test_only_what_is_read_must_be_observed():
    assert rule("json.a == 1", Reply("prose")) == Mark(0, "invalid_json")
    assert rule("output == 'prose' or state.done", Reply("prose")) is PASSED
    assert rule("len(tool_calls) == 0", Reply("prose")) == Mark(None, "no_tool_calls")
    assert rule("len(tool_calls) == 0", Reply(tool_calls=[])) is PASSED


@pytest.mark.parametrize(
    ("expr", "reason"),
    [
        ("context.plan == 'a'", "rule_error"),
        ("case.region == 'eu'", "rule_error"),
        ("tool_calls[0].nme == 'refund'", "rule_error"),
        ("json.items[0].n > context.tier", "rule_error"),
        ("len(output) > '5'", "rule_error"),
        ("1 / 0 > 0", "rule_error"),
        ("output.__class__ == 1 if False else input.__class__ == 1", "rule_error"),
        ("'%9d' % 1 == ''", "rule_error"),
        ("len(output)", "not_boolean"),
        ("json.note", "not_boolean"),
        ("(x > 0 for x in [0])", "not_boolean"),
        ("9**9**9 > 0", "rule_too_large"),
        ("len('a' * 10**9) > 0", "rule_too_large"),
        ("len(list(range(10**9))) > 0", "rule_too_large"),
        ("len(['a' * 10**6 for _ in range(99)]) > 0", "rule_too_large"),
        ("len(('a' * 10**5).replace('a', 'a' * 10**5)) > 0", "rule_too_large"),
    ],
)
def test_a_fault_in_the_rule_or_the_case_is_unscored(expr, reason):
    assert rule(expr) == Mark(None, reason)


def test_a_slow_rule_is_unscored(monkeypatch):
    monkeypatch.setattr(evaluate, "TIME_LIMIT", 0.02)
    expr = "all(a >= 0 for a in range(10**6) for b in range(10**6))"
    assert rule(expr) == Mark(None, "rule_timeout")


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        (" ", "is empty"),
        ("output = 1", "not a Python expression"),
        ("'a' in ouput", "Did you mean `output`"),
        ("json.ok == true", "Did you mean `True`"),
        ("all(c for c in json.a) and c", "unknown name `c`"),
        ("lenn(output) > 1", "Did you mean `len`"),
        ("output.startwith('a')", "Did you mean `startswith`"),
        ("json.items.pop() == 1", "unknown method `pop`"),
        ("max(json.a, key=lambda x: x) > 1", "cannot use `lambda"),
        ("f'{output:>9}' == ''", "cannot use"),
        ("not " * 5000 + "output", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_rule_is_refused_before_the_run(expr, message):
    with pytest.raises(FieldError, match=message):
        prepared({"type": "rule", "expr": expr})


def test_reads_names_the_columns():
    expr = "case.limit > 1 and case['Max Items'] > case.get('floor') and json.total > 0"
    assert prepared({"type": "rule", "expr": expr}).reads() == {"limit", "Max Items", "floor"}


def test_a_blank_expected_is_refused_unless_the_rule_allows_it():
    with pytest.raises(FieldError, match="expected: is blank"):
        rule("expected in output", case=Case("a", expected=""))
    assert rule("expected is None or expected in output", case=Case("a")) is PASSED


@pytest.mark.parametrize(
    "expr",
    [
        "'hunter2' not in output",
        "output.count('hunter2') == 0",
        "not any(word in output.lower() for word in ['hunter2', 'ssn'])",
        "len(input) > 0 and not matches('hunter\\d', output)",
    ],
)
def test_a_ban_in_a_rule_reads_every_turn_and_all_of_an_object(expr):
    replies = [
        {"a": ["It is hunter2."]},
        "hun\u200bter2",
        Reply("Bye", earlier_outputs=["hunter2"]),
    ]
    assert [mark({"type": "rule", "expr": expr}, reply).value for reply in replies] == [0, 0, 0]
    assert mark({"type": "rule", "expr": expr}, Reply("Bye", earlier_outputs=["Hi"])).value == 1


def test_the_length_of_an_object_is_not_that_of_its_text():
    brief = mark({"type": "rule", "expr": "len(output) < 9"}, {"answer": "Far too long."})
    assert brief == Mark(None, "object_output")


def test_what_only_looks_like_a_ban_keeps_its_meaning():
    assert mark({"type": "rule", "expr": "'spam' not in output"}, ["not_spam"]).value == 1
    reply = Reply("Refund sent.", earlier_outputs=["Sorry, call 555."])
    assert mark({"type": "rule", "expr": "'Sorry' not in output or '555' in output"}, reply).value
