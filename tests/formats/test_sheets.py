from datetime import date, datetime, time

import pytest
import xlsxwriter

from shipworthy.core.errors import InputError
from shipworthy.formats.tables import read_table


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "t.xlsx")


def read(book):
    book.close()
    return list(read_table(book.filename, "t"))


def sheet(book, *rows, name=None):
    added = book.add_worksheet(name)
    for number, cells in enumerate(rows):
        added.write_row(number, 0, cells)
    return added


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        ("007", "@", "007"),
        (7, "General", "7"),
        (7, "000", "007"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (123456789012, "General", "123456789012"),
        (-2.5, "0.00", "-2.50"),
        (1234.5, "#,##0.00", "1234.50"),
        (0.155, "0.0%", "15.5%"),
        (True, "General", "TRUE"),
        (date(2024, 3, 1), "dd/mm/yyyy", "2024-03-01"),
        (datetime(2024, 3, 1, 9, 5, 7), "yyyy-mm-dd hh:mm:ss", "2024-03-01 09:05:07"),
        (time(12, 30), "hh:mm", "12:30"),
    ],
)
def test_cells_are_the_text_that_a_person_sees(book, value, style, text):
    added = sheet(book, ["My cases"], [], ["", "id", "value"], ["", "a"])
    added.write(3, 2, value, book.add_format({"num_format": style}))
    assert read(book) == [("row 4", {"id": "a", "value": text})]


def test_formulas(book):
    added = sheet(book, ["a", "b"])
    added.write_formula("A2", "=1+1", None, 2)
    added.write_formula("B2", "=1/0", None, "#DIV/0!")
    assert read(book) == [("row 2", {"a": "2", "b": "#DIV/0!"})]


def test_a_formula_without_a_result_is_not_a_blank(book):
    sheet(book, ["a", "b"], ["x"]).write_formula("B2", "=1+1", None, "")
    with pytest.raises(InputError, match="cell B2: has a formula"):
        read(book)


def test_a_cell_merged_down_belongs_to_each_row(book):
    sheet(book, ["id", "severity"], ["a"], ["b"]).merge_range("B2:B3", "critical")
    assert [row["severity"] for _, row in read(book)] == ["critical", "critical"]


def test_sheets_with_the_same_columns_are_all_read(book):
    sheet(book, ["id"], ["a"], name="en")
    sheet(book)
    sheet(book, ["choices"], ["x"]).hide()
    sheet(book, ["id"], ["b"], name="de")
    assert read(book) == [("sheet en, row 2", {"id": "a"}), ("sheet de, row 2", {"id": "b"})]


def test_other_sheets_are_never_dropped_silently(book):
    sheet(book, ["id"], ["a"], name="Cases")
    sheet(book, ["note"], ["b"], name="Notes")
    with pytest.raises(InputError, match="sheets `Cases` and `Notes`"):
        read(book)


def test_a_real_workbook_equals_its_csv(data):
    folder = data / "eval-tool-outputs/promptfoo/configs/simple-csv"
    xlsx, csv = (read_table(folder / name, name) for name in ("tests.xlsx", "tests.csv"))
    assert [row for _, row in xlsx] == [row for _, row in csv]
