import csv
import io

import pandas as pd
import pytest

from qurious.data import write_csv


def written(frame):
    out = io.StringIO()
    write_csv(frame, out)
    return list(csv.reader(io.StringIO(out.getvalue())))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-inf+A1"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_formula_stays_text_in_cells_and_headers(text, dtype):
    assert written(pd.DataFrame({text: [text]}, dtype=dtype)) == [["'" + text]] * 2


def test_no_formula_appears_when_cells_are_split_at_semicolons():
    assert written(pd.DataFrame({"a": ["x;=1+1"]}))[1] == ["x;'=1+1"]


def test_control_characters_are_shown():
    assert written(pd.DataFrame({"a": ["\x1b[2J\r=1"]}))[1] == [r"\x1b[2J\r=1"]


def test_numbers_and_plain_text_are_unchanged_and_so_is_the_frame():
    frame = pd.DataFrame([[-1.5, -2, "-3e-2", 'a, "b"', "-", "=1"]], columns=list("aabcde"))
    before = frame.copy()
    assert written(frame)[1][:5] == ["-1.5", "-2", "-3e-2", 'a, "b"', "-"]
    pd.testing.assert_frame_equal(frame, before)
