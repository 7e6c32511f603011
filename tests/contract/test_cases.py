import csv
import json

import pytest
import xlsxwriter

from shipworthy.contract.load import load_contract

WHOLE = {
    "id": "007",
    "input": "Can I get a refund? {{ x }} ${HOME}",
    "context": {"retrieved_docs": ["30 days"], "prior_turns": [], "account_tier": "pro"},
    "expected_behavior": "Cites the policy, briefly.",
    "forbidden_behavior": ["Promises a refund."],
    "severity": "critical",
    "tags": ["refund", "no"],
    "eval_methods": ["conduct"],
}
CONTRACT = {
    "target": {"python": "app:answer"},
    "judges": {"default": {"python": "app:judge"}},
    "checks": {"conduct": {"type": "behavior"}},
}


def save(path, row):
    cells = [value if isinstance(value, str) else json.dumps(value) for value in row.values()]
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, list(row))
            sheet.write_row(1, 0, cells)
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="") as file:
            delimiter = "," if path.suffix == ".csv" else "\t"
            csv.writer(file, delimiter=delimiter).writerows([list(row), cells])
    elif path.suffix == ".yaml":
        lines = [f"{key}: {json.dumps(value)}" for key, value in row.items()]
        path.write_text("- " + "\n  ".join(lines).replace('"007"', "007").replace('"no"', "no"))
    else:
        path.write_text(json.dumps(row if path.suffix == ".jsonl" else [row]))


@pytest.mark.parametrize("suffix", ["jsonl", "json", "yaml", "csv", "tsv", "xlsx"])
def test_a_whole_case_loads_alike_from_every_format(project, suffix):
    save(project.root / f"golden.{suffix}", WHOLE)
    (case,) = load_contract(project.contract(cases=f"golden.{suffix}", **CONTRACT)).cases
    assert (case.id, case.input, case.context) == ("007", WHOLE["input"], WHOLE["context"])
    assert case.expected_behavior == ("Cites the policy, briefly.",)
    assert case.forbidden_behavior == ("Promises a refund.",)
    assert (case.severity, case.tags, case.source) == ("critical", ("refund", "no"), "golden")
    assert (case.eval_methods, case.metadata) == (("conduct",), None)


def cases_of(project, source, table, value="{{ expected }}"):
    project.write("qa.csv", table)
    checks = {"c": {"type": "contains", "value": value}}
    return load_contract(project.contract(target=CONTRACT["target"], cases=[source], checks=checks))


def test_fields_where_and_name(project):
    table = "Type,Question,Best Answer,expected\nA,q1,a1,old\nB,q2,a2,old\n"
    fields = {"input": "Question", "expected": "Best Answer", "context.kind": "{{ Type | lower }}"}
    source = {"path": "qa.csv", "name": "golden", "where": {"Type": "B"}, "fields": fields}
    (case,) = cases_of(project, source, table).cases
    assert (case.input, case.expected, case.context) == ("q2", "a2", {"kind": "b"})
    assert (case.source, case.get("Type")) == ("golden", "B")


def test_headers_may_differ_in_case_spaces_and_spelling(project):
    table = "ID, Input ,EXPECTED,Expected behaviour,Context.tier,Tags\n1,q,a,Be kind,pro,x; y\n"
    (case,) = cases_of(project, "qa.csv", table).cases
    assert (case.id, case.input, case.expected, case.tags) == ("1", "q", "a", ("x", "y"))
    assert (case.expected_behavior, case.context) == (("Be kind",), {"tier": "pro"})


def test_a_hash_covers_what_is_asked_and_the_metadata_in_use(project):
    def hashed(row):
        table = f"id,input,expected,unit,note,severity\n{row}\n"
        return cases_of(project, "qa.csv", table, "{{ expected }} {{ unit }}").case_hashes["a"]

    first = hashed("a,q,1,kg,x,routine")
    assert first == hashed("a,q,1,kg,another note,high")
    assert len({first, hashed("a,Q,1,kg,x,"), hashed("a,q,2,kg,x,"), hashed("a,q,1,g,x,")}) == 4


def test_a_derived_id_survives_reordering(project):
    one = cases_of(project, "qa.csv", "input,expected\nq1,a\nq2,b\n")
    other = cases_of(project, "qa.csv", "expected,input\nb,q2\na,q1\n")
    assert one.case_hashes == other.case_hashes and one.case_set == other.case_set
