"""Long files take short cuts, which must give what short files give."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from qurious.data import Table, load_dataset, read_table, write_csv
from qurious.errors import InputError

N = 12_000
VALUES = np.random.default_rng(0).normal(size=N)


def long_file(save, cells, delimiter=","):
    rows = (f"{cell}{delimiter}{'ab'[at % 2]}\n" for at, cell in enumerate(cells))
    return save(f"x{delimiter}kind\n" + "".join(rows))


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_a_long_column_gives_its_values_and_gaps(save, delimiter, mark):
    cells = [str(value).replace(".", mark) for value in VALUES]
    cells[0], cells[7], cells[-1] = "", "NA", "#DIV/0!"
    expected = VALUES.copy()
    expected[[0, 7, -1]] = np.median(np.delete(VALUES, [0, 7, -1]))
    X, _ = load_dataset(long_file(save, cells, delimiter), "kind").features()
    np.testing.assert_allclose(X[:, 0], expected, rtol=1e-12)


@pytest.mark.parametrize("slip", ["oops", "True", "1_0", "1.2.3", "inf", '"1\n2"', '"1\r2"'])
def test_a_slip_far_down_is_named(save, slip):
    path = long_file(save, [*VALUES[:11_000], slip, *VALUES[11_000:]])
    with pytest.raises(InputError, match="row 11002, column 'x'"):
        load_dataset(path, "kind").features()


@pytest.mark.parametrize(
    ("cell", "note"),
    [
        (
            lambda at: f"remark {at}",
            "Left out as an identifier or free text (--keep COLUMN uses one)",
        ),
        (lambda at: f"site {at // 2}", "Read as categories"),
        (lambda at: f"site {at % 6000}", "Read as categories"),
        (
            lambda at: np.datetime64("2024-01-01T00:00") + at,
            "Left out as a time stamp (--keep COLUMN uses one)",
        ),
        (lambda at: at % 3 == 0, "Read as yes or no"),
    ],
)
def test_the_kind_of_a_long_text_column(save, cell, note):
    path = long_file(save, (f"{cell(at)},{VALUES[at]}" for at in range(N)))
    path.write_text("first," + path.read_text())
    assert load_dataset(path, "kind").features()[1].notes[0] == f"{note}: 'first'."


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.text('ab1,"\n é\u00a0', max_size=3), min_size=1, max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from([1, 30]),
)
def test_cells_are_what_the_csv_module_wrote(tmp_path_factory, cells, end, quoting, n_before):
    cells, out = ["a"] * n_before + cells, io.StringIO()
    writer = csv.writer(out, lineterminator=end, quoting=quoting)
    writer.writerows([("x", "note"), *enumerate(cells)])
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_bytes(out.getvalue().encode())
    table = read_table(path, delimiter=",", header=True)
    assert table.text("note").tolist() == [cell.strip() for cell in cells]
    assert np.diff(table.lines).tolist() == [1 + cell.count("\n") for cell in cells[:-1]]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.text('aaa;" \u00e9\u00a0\u2003', max_size=4), min_size=1, max_size=2),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([";", "\t"]),
)
def test_lines_that_no_program_wrote_are_split_as_by_the_csv_module(
    tmp_path_factory, cells, end, delimiter
):
    lines = ["x", "a", *cells]
    lines = [f"{delimiter.join(['1', cell, '2'])}{end}" for cell in lines]
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    assume([len(row) for row in rows] == [3] * len(lines) and rows[-1][2] == "2")
    path = tmp_path_factory.getbasetemp() / "lines.csv"
    path.write_bytes("".join(lines).encode())
    table = read_table(path, delimiter=delimiter, header=True)
    assert table.text("x").tolist() == [row[1].strip() for row in rows[1:]]


@pytest.mark.parametrize("dtype", ["f8", ">f4", "i2"])
def test_an_array_gives_the_text_that_its_values_give_one_by_one(dtype):
    sizes = 10.0 ** (np.arange(N) % 27 - 8)
    odd = [1.5, 2, 1.577, -999.999, 1000.125, 1e-4, -0.0, np.nan, np.inf]
    values = np.concatenate([VALUES * sizes, (VALUES * 300).round(3), odd])
    values = (VALUES * 300 if dtype == "i2" else values).astype(dtype)
    table = Table.of("t", {"array": values, "list": values.tolist()})
    assert table.text("array").tolist() == table.text("list").tolist()
    np.testing.assert_array_equal(table.numbers("array"), values)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_cells_of_several_lines_may_lie_anywhere_in_a_long_file(save, end):
    cells = ["one, two" if 9000 < at < 29_000 else "one\n" * 9 + "two" for at in range(32_000)]
    csv.writer(out := io.StringIO(), lineterminator=end).writerows([("x", "y"), *enumerate(cells)])
    table = read_table(save(out.getvalue()))
    assert table.text("y").tolist() == cells
    assert np.diff(table.lines).tolist() == [1 + cell.count("\n") for cell in cells[:-1]]


def test_a_table_is_written_the_same_in_parts(save):
    content = "x,note\n" + "".join(f"-{at}.5,{'long ' * 20 * at}end\n" for at in range(10))
    table = read_table(save(content))
    assert [len(frame) for frame in table.frames(4)] == [4, 4, 2]
    pd.testing.assert_frame_equal(pd.concat(table.frames(4)), table.cells)
    write_csv(table.frames(4), out := io.StringIO())
    assert out.getvalue() == content


def test_short_floats_are_written_with_their_own_digits():
    write_csv(pd.DataFrame({"a": np.float32([0.1, np.nan]), "b": 1}), file := io.StringIO())
    assert file.getvalue() == "a,b\n0.1,1\n,1\n"
