from shipworthy.workflows.health.survey import survey
from shipworthy.workflows.lint import validated

RETURN = "How long do I have to send back a tent that I bought last winter?"
CASES = [
    {"id": "a", "input": RETURN, "language": "en", "severity": "high"},
    {"id": "b", "input": RETURN.lower(), "language": "en"},
    {"id": "c", "input": "Wo bleibt meine Bestellung vom letzten Montag?", "language": "de"},
    {"id": "d", "input": "Thank you", "language": "en"},
]


def health(project, cases=CASES, **keys):
    project.write("cases.jsonl", cases)
    project.write("app.py", "def answer(input):\n    return input\n")
    defaults = {
        "target": {"python": "app:answer"},
        "cases": ["cases.jsonl"],
        "checks": {"json": {"type": "json"}},
        "gates": {"valid": {"check": "json", "by": "language"}},
    }
    project.contract(**defaults | keys)
    return survey(validated(project.path), "shipworthy.yaml")


def leaks(found):
    return {leak.file: leak.cases for leak in found.leaks}


def test_composition_and_near_duplicates(project):
    found = health(project, [*CASES, {**CASES[0], "id": "e", "context": {"tier": "gold"}}])
    assert found.composition == {
        "source": {"cases": 5},
        "severity": {"routine": 3, "high": 2},
        "language": {"en": 4, "de": 1},
    }
    assert found.near_duplicates == [["a", "b"]]


def test_notes_hold_ids_only_and_keep_the_exit_code(project):
    project.write("prompts/system.txt", RETURN)
    marks = [{"synthetic": True}, {"synthetic": "Yes"}, {"tags": "synthetic"}, {"synthetic": 1}]
    health(project, [c | mark for c, mark in zip(CASES, marks, strict=True)], watch="prompts")
    text, data = project.cli("lint"), project.cli("lint", "--format", "json")
    assert (text.code, data.code, data.json["synthetic"]) == (0, 0, 4)
    assert "Every case is marked synthetic" in text.out
    assert "prompts/system.txt: a, b" in text.out
    assert "tent" not in text.out + data.out


def test_leaks_are_found_in_prompts_but_not_in_data_or_binary_files(project):
    project.write("app/few.json", {"shot": RETURN.replace(" a tent", "\na tent") + " Thank you"})
    project.write("app/part.txt", RETURN[:40])
    project.write("app/blob.bin", f"\0{RETURN}")
    project.write("app/big.txt", RETURN + " " * 1_000_000)
    project.write("replies.jsonl", [case | {"output": "{}"} for case in CASES])
    found = health(project, watch=["."], target={"recorded": "replies.jsonl"})
    assert leaks(found) == {"app/few.json": ["a", "b"]}


def test_without_watch_only_likely_prompts_are_read(project):
    project.write("docs/faq.md", RETURN)
    project.write("prompts/system.md", CASES[2]["input"])
    project.commit()
    found = health(project, target={"model": "openai:m", "system": f"Example: {RETURN}"})
    assert leaks(found) == {"shipworthy.yaml": ["a", "b"], "prompts/system.md": ["c"]}


def test_the_tuning_set_in_any_shape(project):
    chat = {"messages": [{"role": "user", "content": RETURN + " Thanks"}]}
    project.write("tune.jsonl", [chat, {"question": "thank you!"}])
    found = health(project, tuning_set=["tune.jsonl", "gone.jsonl"])
    assert leaks(found) == {"tune.jsonl": ["a", "b", "d"]}
    assert "gone.jsonl" in found.notes[-1]
