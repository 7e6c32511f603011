"""Values in cases and recorded replies mean what their author meant, or are refused."""

import pytest

from shipworthy import InputError

CORRECT = {"correct": {"type": "contains"}}


def recorded(project, name, text, checks=CORRECT, **keys):
    project.write(name, text)
    project.contract(target={"recorded": name}, checks=checks, **keys)
    return project.run()


def test_a_yaml_decimal_stays_as_typed_for_text_and_a_number_for_the_rest(project):
    rows = """
        - {id: price, input: q, expected: 19.90, output: It costs 19.95}
        - {id: version, input: q, expected: 3.10, output: Use Python 3.1}
        - {id: right, input: q, expected: 3.10, output: "3.10"}
    """
    checks = CORRECT | {
        "templated": {"type": "contains", "value": "{{ expected }}"},
        "number": {"type": "rule", "expr": "expected in (3.1, 19.9)"},
    }
    decision = recorded(project, "rows.yaml", rows, checks)
    assert [gate.failed_cases for gate in decision.gates] == [["price", "version"]] * 2 + [[]]


def test_a_column_called_source_wins_and_is_not_made_public(project):
    rows = "id,input,expected,output,source\na,q,ok,ok,webmarker\nb,q,ok,no,phone\n"
    recorded(project, "rows.csv", rows)
    assert "webmarker" not in project.cli("lint").out
    gates = {"each": {"check": "correct", "by": "source", "min": 0.5}}
    assert recorded(project, "rows.csv", rows, gates=gates).gate("each", "phone").status == "fail"
    with pytest.raises(InputError, match="could mean the column `Source`"):
        recorded(project, "rows.csv", rows.replace("source", "Source"), gates=gates)


def test_two_ways_to_write_an_accent_are_one_segment(project):
    rows = "id,input,expected,output,city\na,q,ok,ok,Z\u00fcrich\nb,q,ok,no,Zu\u0308rich\n"
    gates = {"swiss": {"check": "correct", "where": {"city": "Zürich"}}}
    assert recorded(project, "rows.csv", rows, gates=gates).gate("swiss").failed_cases == ["b"]


@pytest.mark.parametrize("cells", [("1.250,5", "9.400"), ("9.412", "910,25"), ("850", "9.400")])
def test_a_point_that_may_mark_thousands_is_refused(project, cells):
    rows = "id;input;expected;output;latency_ms\n" + "".join(f"{c};q;a;a;{c}\n" for c in cells)
    with pytest.raises(InputError, match=r"rows.csv:3: latency_ms: is ambiguous.*thousands"):
        recorded(project, "rows.csv", rows)


def test_points_alone_between_semicolons_are_refused(project):
    with pytest.raises(InputError, match=r"latency_ms: the point in 8\.200 could mark thousands"):
        recorded(project, "rows.csv", "id;expected;output;latency_ms\na;a;a;9.400\nb;a;a;8.200\n")


def test_decimals_to_three_places_are_read(project):
    rows = "id,input,expected,output,latency_ms\na,q,a,a,912.345\nb,q,a,a,850\n"
    gates = {"c": {"check": "correct"}, "slow": {"metric": "latency_ms", "stat": "max", "max": 999}}
    assert recorded(project, "rows.csv", rows, gates=gates).gate("slow").value == 912.345


def test_the_ways_to_write_that_there_was_no_error(project):
    cells = ["0", "None", "null", "N/A", "#N/A", "no", "FALSE", "nan", "-", "timeout", "1"]
    rows = "id,input,expected,output,error\n" + "".join(f"c{c},q,a,a,{c}\n" for c in cells)
    assert sorted(recorded(project, "rows.csv", rows).gates[0].failed_cases) == ["c1", "ctimeout"]


@pytest.mark.parametrize(
    "cell", ['"[""red"", ""dark blue""]"', "\"['red', 'dark blue']\"", "['red' 'dark blue']"]
)
def test_a_list_in_a_cell_is_that_list_everywhere(project, cell):
    rows = f"id,input,expected,output,colors,retrieved\na,q,{cell},dark blue,{cell},{cell}\n"
    checks = {
        "contains": {"type": "contains", "mode": "any"},
        "equals": {"type": "equals", "mode": "any"},
        "overlap": {"type": "overlap", "threshold": 1},
        "retrieval": {"type": "retrieval", "threshold": 1},
        "rule": {"type": "rule", "expr": "expected == ['red', 'dark blue']"},
        "where": {"type": "contains", "value": "blue", "where": {"colors": "red"}},
        "ban": {"type": "contains", "value": "{{ colors }}", "negate": True},
    }
    decision = recorded(project, "rows.csv", rows, checks)
    assert [gate.name for gate in decision.gates if gate.status != "pass"] == ["ban"]


def test_the_application_gets_a_plain_float(project):
    project.write("app.py", "def answer(order):\n    return type(order['price']).__name__")
    project.write("cases.yaml", "- {id: a, input: {price: 19.90}, expected: float}")
    project.contract(target={"python": "app:answer"}, cases="cases.yaml", checks=CORRECT)
    assert project.run().exit_code == 0


def test_files_that_the_application_writes_do_not_stop_a_release(project):
    project.write(
        "app.py",
        """
        import json, os, pathlib
        def keep(name): pathlib.Path(__file__).with_name(name).write_text(str(list(os.urandom(8))))
        def load(name): return name
        def answer(input):
            load("memory.json")
            keep("memory.json"), keep(input)
            return input
    """,
    )
    project.write("cases.jsonl", [{"id": "a", "input": "sales.png", "expected": "sales.png"}])
    project.write(".gitignore", "*.png\n__pycache__/\n")
    project.contract(target={"python": "app:answer"}, cases="cases.jsonl", checks=CORRECT)
    project.commit()
    assert [project.cli(step).code for step in ("run", "run", "verify")] == [0, 0, 0]
