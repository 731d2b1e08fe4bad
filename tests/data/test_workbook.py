from datetime import date

import numpy as np
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from qurious.data import load_dataset, read_table
from qurious.errors import InputError, TooLargeError

ROWS = [
    ["x", "seen", "wild", "kind"],
    [1.234, date(1970, 1, 2), True, 3],
    ["2,5", date(1970, 2, 1), False, 8],
    [None, date(1971, 1, 1), True, 3],
    [4.125, date(1970, 1, 1), False, 8],
]


@pytest.fixture
def book():
    book = Workbook()
    book.active.title = "About"
    book.active["A1"] = "Spring survey"
    sheet = book.create_sheet("Data")
    sheet["B2"] = "Run 7"
    for at, row in enumerate(ROWS, 4):
        for column, value in enumerate(row, 2):
            sheet.cell(at, column, value)
    return book


def saved(book, folder):
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


@pytest.mark.parametrize("decimal", [None, ","])
def test_typed_and_text_cells_below_a_title_behind_a_cover_sheet(book, tmp_path, decimal):
    data = load_dataset(saved(book, tmp_path), "kind", decimal=decimal, keep=["seen"])
    expected = [[1.234, 1, 1], [2.5, 31, 0], [2.5, 365, 1], [4.125, 0, 0]]
    np.testing.assert_array_equal(data.features()[0], expected)
    assert data.y.tolist() == [3, 8, 3, 8]
    assert data.table.lines.tolist() == [5, 6, 7, 8]
    assert "Read sheet 'Data', one of 2." in data.notes


def test_a_merged_label_belongs_to_each_of_its_rows(book, tmp_path):
    book["Data"].merge_cells("E5:E7")
    assert load_dataset(saved(book, tmp_path), "kind").y.tolist() == [3, 3, 3, 8]


def test_a_sheet_by_name(book, tmp_path):
    book["About"].append([7])
    assert read_table(saved(book, tmp_path), sheet="About").columns == ("Spring survey",)
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(saved(book, tmp_path), sheet="data")


def test_a_far_cell_is_refused_unless_it_is_only_formatted(book, tmp_path):
    book["Data"]["XFD1000000"].font = Font(bold=True)
    assert len(read_table(saved(book, tmp_path))) == 4
    book["Data"]["XFD1000000"] = "x"
    with pytest.raises(TooLargeError, match="XFD1000000"):
        read_table(saved(book, tmp_path))


def test_empty_and_cut_off_workbooks(book, tmp_path, save):
    with pytest.raises(InputError, match="cannot be read as a spreadsheet"):
        read_table(save(saved(book, tmp_path).read_bytes()[:900], "cut.xlsx"))
    with pytest.raises(InputError, match="no rows"):
        read_table(saved(Workbook(), tmp_path))
