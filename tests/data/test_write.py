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


def test_the_file_is_as_pandas_writes_it():
    frame = pd.DataFrame(
        {
            "a, b": ["1,5", 'say "no"', "two\nlines", None],
            "x": [0.1, 1e-20, float("nan"), float("inf")],
            "n": pd.array([1, None, 3, 4], "Int64"),
            "cell": ["-1.5", "", "2e3", "7"],
        }
    )
    for part in (frame, frame[["cell"]], frame[:0]):
        write_csv(part, out := io.StringIO())
        assert out.getvalue() == part.to_csv(index=False, lineterminator="\n")
