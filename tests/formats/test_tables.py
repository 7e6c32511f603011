import json
import tracemalloc

import pytest

from shipworthy.core.errors import InputError
from shipworthy.formats.json import MAX_DEPTH
from shipworthy.formats.tables import read_table

ROWS = [{"id": "007", "input": "no, é"}, {"id": "12:30", "input": "a; b"}]
LINES = [json.dumps(row) for row in ROWS]
CSV = 'id,input\n007,"no, é"\n12:30,a; b\n'


@pytest.fixture
def read(tmp_path):
    def read(suffix, content):
        path = tmp_path / f"t.{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_table(path, "t"))

    return read


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("jsonl", f"{LINES[0]}\n\n  \n{LINES[1]}"),
        ("json", json.dumps(ROWS, indent=1)),
        ("json", json.dumps({"name": "x", "authors": [{"a": 1}], "cases": ROWS})),
        ("YML", "cases:\n- {id: 007, input: 'no, é'}\n- id: 12:30\n  input: a; b\n"),
        ("csv", CSV),
        ("csv", f"Support cases\n\n{CSV}\n,\n"),
        ("csv", f"Support cases,\n{CSV}"),
        ("csv", f"Cases, March, final\n\n{CSV}"),
        ("csv", 'id;input\n007;no, é\n12:30;"a; b"\n'),
        ("csv", 'Cases, March\nid;input\n007;no, é\n12:30;"a; b"\n'),
        ("csv", "sep=|\n id | input\n007|no, é\n12:30|a; b\n"),
        ("csv", 'id, input\n007, "no, é"\n12:30, a; b\n'),
        ("csv", ',id,input,\n,007,"no, é",\n,id,input,\n,12:30,a; b\n'),
        ("tsv", 'id\tinput\n007\t"no, é"\n12:30\ta; b\n'),
    ],
)
def test_files_as_people_save_them(read, suffix, text, windows):
    text = "\ufeff" + text.replace("\n", "\r\n") if windows else text
    assert [row for _, row in read(suffix, text)] == ROWS


def test_places(read):
    assert read("csv", 'a,b\r\n"x\r\ny",\r\n\r\n1,2') == [
        (2, {"a": "x\ny", "b": ""}),
        (5, {"a": "1", "b": "2"}),
    ]
    assert read("jsonl", "\n{}\n") == [(2, {})]
    assert read("json", "[{}]") == [("row 1", {})]
    assert read("yaml", "# note\n- a: 1\n") == [(2, {"a": 1})]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "yaml", "csv", "tsv"])
def test_an_empty_file_has_no_rows(read, suffix):
    assert read(suffix, "") == read(suffix, "\ufeff\n") == []


def test_a_single_object_is_one_row(read):
    row = {"input": "q", "items": [{"a": 1}]}
    assert read("json", json.dumps(row)) == [(1, row)]


def test_what_python_writes_as_json(read):
    assert read("jsonl", json.dumps({"a": float("nan"), "b": "NaN\ud800"})) == [
        (1, {"a": None, "b": "NaN\ufffd"})
    ]


def test_an_unnamed_first_column_and_a_large_cell(read):
    assert read("csv", f",Q\n0,{'x' * 200_000}\n") == [(2, {"column 1": "0", "Q": "x" * 200_000})]


def test_one_column_is_not_split(read):
    assert [row for _, row in read("csv", "input\na; b\nc; d\n")] == [
        {"input": "a; b"},
        {"input": "c; d"},
    ]


def test_quotes_in_tsv(read):
    assert read("tsv", 'a\tb\n"x ""y""\nz"\t1\n') == [(2, {"a": 'x "y"\nz', "b": "1"})]
    assert [row["a"] for _, row in read("tsv", 'a\tb\n"x\t1\n"y" z\t2\n')] == ['"x', '"y" z']


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("csv", "a,b,a \n1,2,3\n", "t:1: columns 1 and 3 have the same name"),
        ("csv", "a,b\n1,2\nsecret\n", "t:3: has 1 of the 2 cells of the header in line 1"),
        ("csv", "id,q,cost\na,x,1\nTotal,,1\n", "t:3: looks like a row of totals"),
        ("csv", "id,q,latency\n,,(s)\na,x,1\n", "t:2: looks like a row of units"),
        ("csv", "a,b\n1,secret,3\n", "t:2: has a value in column 3"),
        ("csv", "input\nsecret, one\nsecret, two\n", "t:2: has a value in column 2"),
        ("csv", 'a,b\n1,"secret\n2,x\n', "t:2: has an unclosed quote"),
        ("csv", 'a;b\n1;"secret\n2;"x"\n', "t:2: has an unclosed quote"),
        ("tsv", 'a\tb\n1\t"secret\n2\t12"\n', "if quotes enclose cells"),
        ("csv", CSV.encode("cp1252"), "not UTF-8"),
        ("csv", "a,b\n1,2\n".encode("utf-16-le"), "not UTF-8"),
        ("jsonl", '{"a": "é"}'.encode("cp1252"), "not UTF-8"),
        ("jsonl", '{}\n{"a": secret}', "t:2: is not valid JSON"),
        ("jsonl", '{"a": 1, "a": 2}', "t:1: has the same key twice"),
        ("jsonl", '"secret"', "t:1: is not an object"),
        ("jsonl", '{"a":' * 300 + "1" + "}" * 300, f"t:1: is nested over {MAX_DEPTH}"),
        ("json", "[" * 50_000, f"nested over {MAX_DEPTH}"),
        ("json", "{}\n{}", "t:2: .* name the file .jsonl"),
        ("json", '{"cases": [{}], "rows": [{}]}', "both `cases` and `rows`"),
        ("yaml", "- a: 1\n- secret\n", "t:2: is not an object"),
        ("xlsx", CSV, "not an XLSX workbook"),
        ("txt", CSV, "Save it as one of"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_are_named_without_content(read, suffix, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(suffix, content)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("suffix", "head", "line"),
    [("jsonl", "", '{"a": "%s"}\n'), ("csv", "a,b\n", "1,%s\n"), ("tsv", "a\tb\n", "1\t%s\n")],
)
def test_large_files_are_streamed(tmp_path, suffix, head, line):
    path = tmp_path / f"t.{suffix}"
    path.write_text(head + line % ("x" * 1000) * 4000)
    tracemalloc.start()
    count = sum(1 for _ in read_table(path, "t"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 4000 and peak < 1_000_000


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("begin/begin_dev_cmu.tsv", 416),
        ("begin/begin_dev_wow.tsv", 430),
        ("datasets/azure/qa.jsonl", 201),
        ("datasets/deepeval/goldens.csv", 15),
        ("datasets/deepeval/goldens.json", 15),
        ("datasets/quality-gate/qna_data.csv", 195),
        ("datasets/truthfulqa/TruthfulQA.csv", 437),
        ("llmdrift/prime_gpt-4.csv", 2000),
    ],
)
def test_real_tables(data, name, rows):
    assert len(list(read_table(data / name, name))) == rows
