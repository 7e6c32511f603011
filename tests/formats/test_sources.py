import json

import pytest

from shipworthy.core.errors import FieldError, InputError
from shipworthy.formats.cases import CASE_COLUMNS, case_from
from shipworthy.formats.folder import Folder
from shipworthy.formats.sources import Source, read_source
from tests.support.records import RESULTS, saved


def rows(project, table, **options):
    project.write("rows.csv", table)
    files = read_source(Source(path="rows.csv", **options), Folder(project.root), CASE_COLUMNS)
    return [row for file in files for _, row in file.rows]


def test_a_mapped_column_loses_its_default_meaning(project):
    found = rows(project, "input,expected\nq,a\n", fields={"input": "expected"})
    assert found == [{"input": "a"}]


@pytest.mark.parametrize(
    ("table", "milliseconds"), [("a,s\nx,1.5\n", 1500), ("a;s\nx;1,5\n", 1500)]
)
def test_arithmetic_on_a_text_cell_is_arithmetic(project, table, milliseconds):
    (row,) = rows(project, table, fields={"latency_ms": "{{ s * 1000 }}"})
    assert row["latency_ms"] == milliseconds


def test_where_reads_a_column_or_a_mapped_field(project):
    table = "Task Id,kind\n1,a\n2,a\n3,b\n"
    found = rows(project, table, fields={"id": "task_id"}, where={"kind": "a", "id": {"not": 1}})
    assert [row["id"] for row in found] == ["2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fields": {"input": "Qestion"}}, "Did you mean `Question`?"),
        ({"fields": {"input": "{{ Qestion }}"}}, "Did you mean `Question`?"),
        ({"where": {"knd": "a"}}, "Did you mean `kind`?"),
        ({"where": {"knd": {"not": "a"}}}, "Did you mean `kind`?"),
        ({"where": {"kind": "z"}}, "matches no row"),
    ],
)
def test_a_name_that_matches_nothing_is_refused(project, options, cause):
    with pytest.raises((FieldError, InputError)) as refusal:
        rows(project, "Question,kind\nq,a\n", **options)
    assert cause in str(refusal.value)


def test_a_template_over_a_blank_cell_gives_nothing(project):
    found = rows(project, "id,s\n1,2\n2,\n", fields={"latency_ms": "{{ s * 1000 }}"})
    assert [row.get("latency_ms") for row in found] == [2000, None]


def test_a_first_row_of_content_is_not_offered_as_headers(project):
    with pytest.raises(FieldError) as refusal:
        rows(project, "What is my PRIVATE balance?,It is 12\nAnd now?,13\n", fields={"input": "Q"})
    assert "PRIVATE" not in str(refusal.value)


def results(path, **options):
    files = read_source(Source(path=path.name, **options), Folder(path.parent), CASE_COLUMNS)
    return [row for file in files for _, row in file.rows]


def test_every_promptfoo_column_is_offered(tmp_path):
    result = json.loads((RESULTS / "promptfoo.json").read_text())["results"]["results"][0]
    path = saved(tmp_path, [result | {"provider": {"id": name}, "testIdx": 0} for name in "abc"])
    with pytest.raises(InputError, match=r"^file.json: .*`a / plain`, `b / plain`, `c / plain`"):
        results(path)
    assert [row["provider"] for row in results(path, where={"column": "c / plain"})] == ["c"]


def test_an_old_promptfoo_file_with_two_prompts_needs_a_choice(data):
    path = data / "eval-tool-outputs/promptfoo/outputs/replicate-llama4-scout.json"
    with pytest.raises(InputError, match="`prompt-1`, `prompt-2`"):
        results(path)
    chosen = results(path, where={"column": "prompt-2"})
    assert len(chosen) == len({row["id"] for row in chosen}) == 5


def test_json_in_a_cell_is_read_as_in_a_json_file():
    assert case_from({"id": "a", "context": '{"n": NaN}'}, "").context == {"n": None}
    assert case_from({"id": "a", "context": "{not json}"}, "").context == "{not json}"
    with pytest.raises(FieldError, match="same key twice"):
        case_from({"id": "a", "context": '{"n": 1, "n": 2}'}, "")
