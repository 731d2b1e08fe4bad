"""Read a table as its author saved it."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path

import numpy as np

from qurious.data._delimited import decode, read_delimited
from qurious.data._formats import read_binary_format, read_text_format
from qurious.data._grid import MAX_BYTES, Grid
from qurious.data._layout import Layout
from qurious.data._table import Table
from qurious.data._text import runs
from qurious.data._words import listed, quoted, tidy
from qurious.data._workbook import WORKBOOK_STARTS, read_workbook
from qurious.errors import InputError, TooLargeError, check_choice


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: bool | None = None,
    day_first: bool | None = None,
) -> Table:
    """Read a table as it was saved: delimited text, a workbook, Parquet, NumPy, ARFF or LIBSVM.

    The format is told by the file's content. Each option that is left as None is inferred, and the
    table's `notes` say what was. Titles, comments, units, repeated headers, totals and footers are
    skipped.

    Parameters
    ----------
    path
        The file.
    sheet
        A workbook's sheet. By default it is the first visible one that is at least a quarter the
        size of the largest. A cell that is merged downwards counts in each of its rows.
    decimal
        The decimal mark, "." or ",". By default `1.234` and `1,234` follow the other numbers in
        their column, and then those in the file. With no such evidence, a comma is a decimal mark
        between semicolons, and a point is one elsewhere.
    encoding
        The text's encoding. By default it is UTF-8, or what a byte-order mark says, or else cp1252.
    delimiter
        The character between cells, or "tab". Commas, semicolons, tabs, bars, spaces between
        numbers and a `sep=` line are recognised.
    quote
        The quotation mark around cells, double or single.
    header
        Whether the columns have names. Without any, they are `column 1`, `column 2` and so on. A
        repeated name becomes `x (2)`.
    day_first
        Whether the day comes before the month in dates such as `01/02/2024`.

    Returns
    -------
    Table
        The rows of data, with every cell still as text.

    Raises
    ------
    InputError
        If the file cannot be read, or a row has gained or lost a cell. The message gives its line.
        A row may leave off the text cells after its last number.
    TooLargeError
        If the file has over 500 MB or 60 million cells.

    Examples
    --------
    >>> from pathlib import Path
    >>> from qurious.data import read_table
    >>> _ = Path("run.csv").write_text("mass;site\\n1,5;north\\n20,25;south\\n")
    >>> table = read_table("run.csv")
    >>> table.columns, table.numbers("mass").tolist()
    (('mass', 'site'), [1.5, 20.25])
    """
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if quote is not None:
        check_choice("quote", quote, ('"', "'"))
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter  # hard to type in a shell
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"delimiter must be one character, such as ';', but it was {delimiter!r}.")
    name, content, notes = Path(path).name, _read_bytes(Path(path).expanduser()), list[str]()
    if (table := read_binary_format(name, content)) is None:
        if content.startswith(WORKBOOK_STARTS):
            grid = read_workbook(name, content, sheet, notes)
        else:
            content = decode(name, content, encoding, notes)
            if (table := read_text_format(name, content)) is None:
                grid = read_delimited(name, content, delimiter, quote, notes)
    del content  # it is as large as the table
    table = _find_table(grid, header, notes) if table is None else table
    if decimal is None and any(b"," in t.packed and t.marks == "," for t in table.texts.values()):
        notes.append("Numbers have decimal commas.")
    return replace(table, notes=(*notes, *table.notes), decimal=decimal, day_first=day_first)


def _find_table(grid: Grid, header: bool | None, notes: list[str]) -> Table:
    """The rows and columns of `grid` that hold data."""
    layout = Layout(grid, header, notes)
    wanted = grid.filled[layout.rows].any(axis=0) | np.array([*map(bool, layout.titles)])
    if layout.header is None:  # only its position says what an empty column is
        wanted[np.argmax(wanted) : len(wanted) - np.argmax(wanted[::-1])] = True
    names = _names([tidy(title) for title in compress(layout.titles, wanted)], notes)
    kept = runs(layout.rows)
    texts = (column.take_runs(*kept) for column in compress(grid.columns, wanted))
    table = Table(grid.name, dict(zip(names, texts, strict=True)), grid.lines[layout.rows])
    return replace(table, has_header=layout.header is not None, delimiter=grid.delimiter)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            fits = path.stat().st_size <= MAX_BYTES
            if fits and len(raw := file.read(MAX_BYTES + 1)) <= MAX_BYTES:  # a pipe has no size
                return raw
    except OSError as error:
        raise InputError(f"Cannot read {quoted(str(path))}: {error.strerror}.") from None
    raise TooLargeError(f"{path.name} is over {MAX_BYTES // 10**6} MB. Use a sample of it.")


def _names(titles: list[str], notes: list[str]) -> list[str]:
    """A distinct name for every column."""
    names, taken, uses = [], set(titles), Counter[str]()
    for position, title in enumerate(titles, 1):
        name = base = title or f"column {position}"
        uses[base] += 1
        if uses[base] > 1 or (not title and base in taken):
            while (name := f"{base} ({uses[base]})") in taken:
                uses[base] += 1
        taken.add(name)
        names.append(name)
    if renamed := [new for new, old in zip(names, titles, strict=True) if old not in ("", new)]:
        notes.append(f"Some columns share a name, so the later ones are {listed(renamed)}.")
    return names
