import pytest

from shipworthy import InputError
from shipworthy.contract.load import load_contract

CASES = [
    {"id": "a", "input": "one", "expected": "1", "severity": "critical", "tags": ["x"]},
    {"id": "b", "input": "two", "expected": "2", "language": "de"},
]
START = "target: {python: app:answer}\ncases: [cases.jsonl]\n"
CHECK = "checks: {correct: {type: contains}}\n"


def load(project, text, cases=CASES):
    project.write("cases.jsonl", cases)
    return load_contract(project.contract(text))


def problems(project, text, cases=CASES):
    with pytest.raises(InputError) as refusal:
        load(project, text, cases)
    return str(refusal.value).replace(f"{project.root}/", "").splitlines()


def test_five_lines_make_each_check_a_hard_zero_failure_gate(project):
    gates = load(project, START + CHECK).gates
    assert gates["correct"].allows_no_failure and gates["correct"].level == "hard"


def test_every_mistake_is_reported_at_once_with_its_line(project):
    found = problems(
        project,
        """
        target: {python: app:answer}
        cases: [cases.jsonl]
        concurency: 4
        checks:
          correct: {type: contians}
          shape: {type: json, negat: true}
        gates:
          one: {check: corect, min: 0.9}
          two: {check: shape, tier: advisry}
          three: {approval: legl}
        roles: {legal: [sam]}
        """,
    )
    expected = [
        (3, "`concurrency`"),
        (5, "`contains`"),
        (6, "`negate`"),
        (8, "`correct`"),
        (9, "`advisory`"),
        (10, "`legal`"),
    ]
    assert len(found) == len(expected)
    for message, (line, suggestion) in zip(found, expected, strict=True):
        assert message.startswith(f"shipworthy.yaml:{line}: ")
        assert message.endswith(f"Did you mean {suggestion}?")


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("gates: {g: {check: correct, where: {severity: critcal}}}", "Did you mean `critical`?"),
        ("gates: {g: {check: correct, where: {severity: [high, critcal]}}}", "`critical`?"),
        ("gates: {g: {check: correct, where: {tags: y}}}", "no case has that `tags`"),
        ("gates: {g: {check: correct, where: {langauge: de}}}", "Did you mean `language`?"),
        ("gates: {g: {check: correct, where: {tags: x, language: de}}}", "no case meets all"),
        ("gates: {g: {check: correct, by: langauge}}", "Did you mean `language`?"),
        ("gates: {g: {check: correct, by: input}}", "segment names are public"),
        ("gates: {g: {metric: latency_ms, max: 1}}", "checks.correct: no gate reads it"),
        ("gates: {g: {check: correct, min: 90}}", "write 90% as 0.9"),
        ("gates: {g: {check: correct, min: .nan}}", "gates.g.min"),
        ("gates: {g: {check: correct, min: nan}}", "must be a finite number"),
        ("gates: {g: {check: correct, min: }}", "has no value"),
        ("gates: {g: {check: correct, min: true}}", "gates.g.min"),
        ("gates: {g: {check: correct, min: 0.9, max: 0.1}}", "nothing could pass"),
        ("gates: {g: {check: correct, stages: [relase]}}\nstages: {release: {}}", "`release`?"),
        ("gates: {g: {check: correct, max_increase: 5%}}", "A check takes `max_drop`"),
        ("gates: {g: {check: correct, min_win_rate: 0.6}}", "needs one `pairwise` check"),
        ("gates: {g: {check: correct}, m: {metric: cost_usd}}", "give it `max`"),
        ("gates: {g: {check: correct}, m: {metric: cost_usd, max_increase: 15}}", "such as 15%"),
        ("gates: {g: {check: correct, contains: x}}", "gates.g.contains: unknown key"),
        ("gates: {g: {check: correct}, g: {check: correct}}", "`g` appears twice"),
        ("timeout: soon", "write a duration"),
        ("versions: {index: '${SHIPWORTHY_UNSET}'}", "`SHIPWORTHY_UNSET` is not set"),
        ("stages: {smoke: {where: {source: golden}}}", "no case has that `source`"),
    ],
)
def test_a_contract_that_could_mislead_is_refused(project, rest, cause):
    (message,) = problems(project, START + CHECK + rest)
    assert cause in message and message.startswith("shipworthy.yaml:")


def test_a_check_nested_under_the_wrong_key(project):
    text = "cases: [cases.jsonl]\ntarget:\n  python: app:answer\n  checks: {c: {type: contains}}"
    assert problems(project, text)[0].startswith("shipworthy.yaml:4: target.checks: unknown key")


def test_counting_failures_of_a_graded_check_needs_its_threshold(project):
    assert (
        "Give the check a `threshold`"
        in problems(project, START + "checks: {o: {type: overlap}}")[0]
    )
    assert load(project, START + "checks: {o: {type: overlap, threshold: 0.5}}").gates


def test_a_ban_on_an_undeclared_tool(project):
    text = "tools: {issue_refund: }\nchecks: {ban: {type: forbidden_tools, tools: [isue_refund]}}"
    assert "Did you mean `issue_refund`?" in problems(project, START + text)[0]


@pytest.mark.parametrize(
    ("cases", "cause"),
    [
        ([], "cases.jsonl: has no rows"),
        ([{"input": "q", "expected": "a", "severity": "critcal"}], "Did you mean `critical`?"),
        ([{"input": "q", "expected": "a", "severty": "critical"}], "did you mean `severity`?"),
        ([{"id": "a", "input": "q", "expected": ""}], "cases.jsonl:1: case `a`: for check"),
        ([{"id": "a", "expected": "x"}], "it has no `input`"),
        ([{"question": "q", "expected": "x"}], "neither `id` nor `input`"),
        ([{"id": 1, "input": "q"}, {"id": "1", "input": "r"}], "cases.jsonl:2: id: `1` is also"),
        ([{"input": "q", "expected": "a"}] * 2, "repeats the case at cases.jsonl:1"),
        ([{"input": "q", "expected": "a", "eval_methods": ["corect"]}], "Did you mean `correct`?"),
        ([CASES[1], {"input": "q", "eval_methods": []}], "no check applies to it"),
        ([{"input": "q", "expected": "a", "forbidden_behavior": "Swear"}], "no check reads its"),
        ([{"input": "q", "expected": "a", "checks": [{"type": "regx"}]}], "Did you mean `regex`?"),
    ],
)
def test_a_faulty_case_is_named_with_its_place(project, cases, cause):
    (message,) = problems(project, START + CHECK, cases)
    assert cause in message and message.startswith("cases.jsonl")


def test_a_glob_that_matches_nothing(project):
    text = "target: {python: app:answer}\ncases: [cases/*.jsonl]\n" + CHECK
    assert "`cases/*.jsonl` matches no file" in problems(project, text)[0]


def test_a_template_that_reads_a_blank_expected(project):
    text = START + "checks: {c: {type: contains, value: '[{{ expected }}]'}}"
    assert "expected: is blank" in problems(project, text, [{"input": "q"}])[0]


def test_variables_expand_in_the_contract_and_never_in_cases(project, monkeypatch):
    monkeypatch.setenv("INDEX", "v7")
    text = "versions: {a: '${INDEX}', b: '${NOPE:-none}', c: '$${INDEX}'}\nconcurrency: ${N:-3}\n"
    contract = load(project, START + CHECK + text, [{"input": "${INDEX}", "expected": "x"}])
    assert contract.spec.versions == {"a": "v7", "b": "none", "c": "${INDEX}"}
    assert contract.spec.concurrency == 3
    assert [case.input for case in contract.cases] == ["${INDEX}"]


def test_the_hash_follows_limits_but_not_secrets_comments_or_addresses(project, monkeypatch):
    text = """
        target: {model: "openai:m", base_url: "${URL}", api_key: "${KEY}"}
        cases: cases.jsonl
        checks: {correct: {type: contains}}
        gates: {g: {check: correct, min: "${MIN}"}}
    """

    def hashed(url, key, least, comment=""):
        for name, value in (("URL", url), ("KEY", key), ("MIN", least)):
            monkeypatch.setenv(name, value)
        return load(project, text + comment).hash

    first = hashed("http://127.0.0.1:1", "one", "0.9")
    assert first == hashed("http://127.0.0.1:2", "two", "0.9", "    # a comment")
    assert first != hashed("http://127.0.0.1:1", "one", "0.5")


def test_a_byte_order_mark_and_crlf_change_nothing(project):
    clean = load(project, START + CHECK)
    for path in (project.path, project.root / "cases.jsonl"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    saved = load_contract(project.path)
    assert (saved.hash, saved.case_set) == (clean.hash, clean.case_set)


@pytest.mark.parametrize(
    ("gates", "implied"),
    [
        ("{g: {check: correct, min: 0.9}}", True),
        ("{g: {check: correct, where: {severity: routine}}}", True),
        ("{g: {check: correct}, m: {metric: ttft_ms, max: 1, where: {severity: critical}}}", True),
        ("{g: {check: correct}, own: {where: {severity: critical}, repeats: 5}}", False),
    ],
)
def test_critical_cases_get_a_gate_unless_one_already_guards_them(project, gates, implied):
    found = load(project, f"{START}{CHECK}gates: {gates}").gates
    assert ("critical" in found) is implied
    assert found["critical" if implied else "own"].checks == ["correct"]


def test_a_checks_version_follows_its_options_and_files_but_not_its_cases(project):
    def version(options, schema):
        project.write("s.json", schema)
        text = f"checks: {{s: {{type: json_schema, schema: s.json{options}}}, j: {{type: json}}}}"
        return load(project, START + text).facts["s"].version

    first = version("", {"type": "object"})
    assert first == version(", where: {tags: x}", {"type": "object"})
    assert first != version(", negate: true", {"type": "object"})
    assert first != version("", {"type": "array"})


def test_a_prompt_that_gives_the_answer_away_is_pointed_out(project):
    text = "target: {model: 'openai:m', prompt: '{{ expected }}'}\ncases: cases.jsonl\n" + CHECK
    assert "told the answer" in load(project, text).notes[0]
