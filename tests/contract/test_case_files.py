import pytest

from shipworthy.contract.load import load_contract
from shipworthy.workflows import baseline
from shipworthy.workflows.contracts import list_contracts
from shipworthy.workflows.loop import run_to_end
from shipworthy.workflows.verify import verify
from tests.support.suite import suite

READER = """
    from pathlib import Path

    def answer(input):
        file = Path(__file__).parent / input
        return file.read_text() if file.exists() else "total unknown"
"""
CASES = [{"id": name, "input": f"bills/{name}.txt", "expected": "total"} for name in "abc"]


def hashes(project):
    return load_contract(project.path).case_hashes


@pytest.fixture
def bills(project, monkeypatch):
    """Case `a` fails."""
    monkeypatch.chdir(project.root)
    for name in "abc":
        project.write(f"bills/{name}.txt", "smudged" if name == "a" else f"total of {name}")
    suite(project, READER, CASES, watch=["app.py"], roles={"maintainers": ["ana"]}).commit()
    return project


@pytest.mark.parametrize("how", ["replaced", "deleted", "linked"])
def test_another_document_is_a_contract_change(bills, how):
    assert bills.run(base="main").verdict == "block"
    assert list_contracts([], "main", None)[0].status == "unaffected"
    (file := bills.root / "bills/a.txt").unlink()
    if how == "replaced":
        file.write_text("total of a")
    elif how == "linked":
        file.symlink_to("b.txt")
    decision = bills.run(base="main")
    assert decision.verdict == "review"
    assert "Cases that name a file which changed: a." in decision.gate("contract-change").notes
    assert list_contracts([], "main", None)[0].status == "affected"


def test_an_approval_is_for_one_content_and_a_new_case_needs_none(bills):
    subjects = set()
    for text in ("total of a", "another total"):
        bills.write("bills/a.txt", text)
        subjects.add(bills.run(base="main").gate("contract-change").subject)
    assert len(subjects) == 2
    bills.commit()
    bills.write("bills/d.txt", "total of d")
    bills.write("cases.jsonl", [*CASES, {"id": "d", "input": "bills/d.txt", "expected": "total"}])
    bills.git("add", "-A")
    assert bills.run(base="main").verdict == "pass"


def test_the_baseline_and_a_release_know_it_for_another_case(bills):
    bills.write("bills/a.txt", "total of a")
    run_to_end(baseline.update(bills.path, by="ana", reason="Start", repeats=2))
    recorded = hashes(bills)
    bills.run()
    assert verify(bills.path).exit_code == 0
    bills.write("bills/a.txt", "smudged")
    assert [case for case, now in hashes(bills).items() if now != recorded[case]] == ["a"]
    assert verify(bills.path).exit_code == 4


@pytest.mark.parametrize(
    ("fields", "name", "counts"),
    [
        ({"input": "scan.png"}, "scan.png", True),
        ({"input": "scan.png"}, "sets/scan.png", True),
        ({"input": "../bills/März 2024.pdf"}, "bills/März 2024.pdf", True),
        ({"input": "file://bills/a"}, "bills/a", True),
        ({"input": "Summarise bills/a.txt, please."}, "bills/a.txt", True),
        ({"input": "What is the total of a.pdf?"}, "a.pdf", True),
        ({"context": {"pages": [{"path": "./bills/a.txt"}]}}, "bills/a.txt", True),
        ({"turns": ["bills/a.txt"]}, "bills/a.txt", True),
        ({"expected": {"output": "golden/a.json"}}, "golden/a.json", True),
        ({"wanted": "bills/a.txt"}, "bills/a.txt", True),
        ({"note": "bills/a.txt"}, "bills/a.txt", False),
        ({"input": "How do I edit requirements.txt?"}, "requirements.txt", False),
        ({"input": "app.py"}, "app.py", False),
        ({"input": "./.env"}, ".env", False),
        ({"input": {"output_path": "made/a.png"}}, "made/a.png", False),
        ({"input": "Draw it in out/a.png"}, "out/a.png", False),
    ],
)
def test_which_files_are_part_of_a_case(project, fields, name, counts):
    case = {"id": "a", "input": "q", "wanted": "w", **fields}
    project.write("sets/cases.jsonl", [case, {"id": "plain", "input": "e.g. 1/2", "wanted": "w"}])
    project.write("app.py", "answer = str")
    check = {"type": "contains", "value": "{{ wanted }}"}
    project.contract(target={"python": "app:answer"}, cases="sets/cases.jsonl", checks={"c": check})
    found = set()
    for text in ("answer = str", "answer = repr"):
        project.write(name, text)
        found.add(hashes(project)["a"])
    assert len(found) == 1 + counts
    contract = load_contract(project.path)
    assert contract.case_hashes["plain"] == contract.cases.hashes(contract.reads())["plain"]
