"""Read a table as its author saved it."""

from codecs import BOM_UTF8
from collections import Counter
from os import PathLike
from pathlib import Path

import numpy as np

from qurious.data._delimited import decode, read_delimited
from qurious.data._formats import read_text_format
from qurious.data._grid import MAX_BYTES, Grid
from qurious.data._layout import Layout
from qurious.data._table import Table, shown_marks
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
    header: bool | None = None,
    day_first: bool | None = None,
) -> Table:
    """Read delimited text or a spreadsheet. Each option that is left as None is inferred."""
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if delimiter in ("tab", "\\t"):  # hard to type in a shell
        delimiter = "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"delimiter must be one character, such as ';', but it was {delimiter!r}.")
    path = Path(path).expanduser()
    grid = _read_grid(path, sheet, encoding, delimiter)
    if isinstance(grid, Table):
        return grid
    layout = Layout(path.name, grid, header)
    rows, notes = layout.rows, [*grid.notes, *layout.notes]
    wanted = grid.filled[rows].any(axis=0) | (layout.titles != "")
    if layout.header is None:  # only its position says what an empty column is
        wanted[np.argmax(wanted) : len(wanted) - np.argmax(wanted[::-1])] = True
    names = _names([tidy(title) for title in layout.titles[wanted]], notes)
    columns = grid.cells.columns(rows, wanted)
    if decimal is None and "," in shown_marks(text for text in columns if b"," in text.packed):
        notes.append("Numbers have decimal commas.")
    return Table(
        name=path.name,
        texts=dict(zip(names, columns, strict=True)),
        lines=grid.lines[rows],
        notes=tuple(notes),
        has_header=layout.header is not None,
        delimiter=grid.delimiter,
        decimal=decimal,
        day_first=day_first,
    )


def _read_grid(
    path: Path, sheet: str | None, encoding: str | None, delimiter: str | None
) -> Grid | Table:
    raw = _read_bytes(path)
    if raw.startswith(WORKBOOK_STARTS):
        return read_workbook(path.name, raw, sheet)
    text, notes = decode(path.name, raw, encoding)
    del raw  # it is as large as the text
    return read_text_format(path.name, text) or read_delimited(path.name, text, notes, delimiter)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_BYTES
            raw = b"" if too_large else file.read(MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot read {quoted(str(path))}: {error.strerror}.") from None
    if too_large or len(raw) > MAX_BYTES:
        raise TooLargeError(f"{path.name} is over {MAX_BYTES // 10**6} MB. Use a sample of it.")
    if not raw.removeprefix(BOM_UTF8):
        raise InputError(f"{path.name} is empty: it has no rows of data.")
    return raw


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
    if renamed := [
        name for name, title in zip(names, titles, strict=True) if title not in ("", name)
    ]:
        notes.append(f"Some columns share a name, so the later ones are {listed(renamed)}.")
    return names
