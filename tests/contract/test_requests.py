import pytest

from shipworthy.contract.load import load_contract
from shipworthy.core.errors import InputError

CASES = [
    {"id": "a", "input": "Hello", "context": {"user": "kim"}, "team": "red"},
    {"id": "b", "input": "Bye"},
]
URL = "http://127.0.0.1:9/chat"


def load(project, target, cases=CASES, **keys):
    project.write("cases.jsonl", cases)
    project.write("app.py", "def answer(input): ...")
    checks = {"kind": {"type": "contains", "value": "thanks"}}
    project.contract(**{"target": target, "cases": "cases.jsonl", "checks": checks} | keys)
    return load_contract(project.path)


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ({"http": URL, "body": {"a": ["{{ teem }}"]}}, r"target\.body: reads `teem`.*`team`"),
        ({"http": URL, "headers": {"X-User": "{{ who }}"}}, r"target\.headers: reads `who`"),
        ({"http": URL + "/{{ room }}"}, r"target\.http: reads `room`"),
        ({"http": URL, "body": "{{ context.usr }}"}, r"`context\.usr`.*`context\.user`"),
        ({"http": URL, "body": "{{ context['usr'] }}"}, r"`context\.usr`"),
        ({"http": URL, "body": "{{ a | default(1) }} {{ b.upper() }}"}, "reads `b`"),
        ({"model": "openai:m", "prompt": "{{ question }}"}, r"target\.prompt: reads `question`"),
        ({"model": "openai:m", "system": "{% if team is defined %}{{ x }}{% endif %}"}, "`x`"),
    ],
)
def test_a_name_that_no_case_has_is_refused_at_its_line(project, target, said):
    with pytest.raises(InputError, match=r"shipworthy\.yaml:\d+: .*" + said):
        load(project, target)


@pytest.mark.parametrize(
    "body",
    [
        "{{ team }} {{ context.user }} {{ id }}",
        "{{ session | default('new') }} {{ context.plan | default('') }}",
        "{% if session is defined %}{{ session }} {{ token }}{% endif %}",
        "{% for word in input.split() %}{{ word }}{{ loop.index }}{% endfor %}",
        "{{ context.get('plan') }}",
    ],
)
def test_a_name_that_some_case_has_or_that_has_a_fallback_is_accepted(project, body):
    assert load(project, {"http": URL, "body": body}).target.reads()


def test_a_hook_or_a_conversation_adds_to_the_context_but_no_names(project):
    hooks = {"setup": "app:answer"}
    assert load(project, {"http": URL, "body": "{{ context.token }}"}, hooks=hooks)
    with pytest.raises(InputError, match="reads `token`"):
        load(project, {"http": URL, "body": "{{ token }}"}, hooks=hooks)
    talk = [{"id": "a", "input": "Hello", "turns": ["And?"]}]
    assert load(project, {"http": URL, "body": "{{ context.prior_turns }}"}, talk)


def test_judges_and_rivals_are_read_too(project):
    judges = {"default": {"http": URL, "body": "{{ input }} {{ context.output }} {{ team }}"}}
    rival = {"http": URL, "body": "{{ team }} {{ side }}"}
    with pytest.raises(InputError) as raised:
        load(
            project,
            {"python": "app:answer"},
            judges=judges,
            checks={"better": {"type": "pairwise", "against": rival}},
            gates={"wins": {"check": "better", "max_losses": 0}},
        )
    against, judge = sorted(problem.message for problem in raised.value.problems)
    assert judge.startswith("judges.default.body: reads `team`")
    assert against.startswith("checks.better.against.body: reads `side`")
