"""From a file to a grid of text, before anything is known about headers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from qurious.data._numbers import AMBIGUOUS, is_number
from qurious.data._words import quoted
from qurious.errors import InputError, TooLargeError, check_choice

MAX_BYTES = 500_000_000
MAX_CELLS = 60_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ONE_COLUMN = "\x1f"
_END = "\x1eend"


@dataclass(frozen=True, eq=False)
class Grid:
    """Stripped cells, padded to a rectangle, with each row's line and its width as written."""

    cells: np.ndarray
    lines: np.ndarray
    widths: np.ndarray
    delimiter: str | None
    notes: tuple[str, ...]


def read_grid(path: Path, sheet: str | None, encoding: str | None, delimiter: str | None) -> Grid:
    """Read a workbook or delimited text, whichever the bytes are."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_BYTES
            raw = b"" if too_large else file.read(MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot read {quoted(str(path))}: {error.strerror}.") from None
    if too_large or len(raw) > MAX_BYTES:
        raise TooLargeError(f"{path.name} is over {MAX_BYTES // 10**6} MB. Use a sample of it.")
    if raw.startswith(_WORKBOOK_STARTS):
        return _read_sheet(path.name, raw, sheet)
    text, notes = _decode(path.name, raw, encoding)
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    delimiter = delimiter or _choose_delimiter(text)
    if delimiter not in (",", _ONE_COLUMN):
        notes.append(f"Cells are separated by {_DELIMITERS.get(delimiter, repr(delimiter))}.")
    _check_size(path.name, text.count(delimiter) if delimiter != " " else 0)
    return _grid(path.name, _records(path.name, text, delimiter), delimiter, notes)


def _decode(name: str, raw: bytes, encoding: str | None) -> tuple[str, list[str]]:
    # Left to choose among all code pages, or to reject "messy" text, the detector misjudges tables.
    best = from_bytes(raw, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=9).best()
    if best is None or "\0" in (text := str(best)):
        raise InputError(
            f"{name} is neither a spreadsheet nor text in "
            f"{encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as CSV UTF-8, or set encoding."
        )
    notes = [] if best.encoding in ("utf_8", "ascii") else [f"Read the text as {best.encoding}."]
    return text.lstrip("\ufeff").rstrip("\x1a"), notes


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = chain(io.StringIO(text, newline=""), [_END])
    return csv.reader(
        (line.strip() for line in lines) if delimiter == " " else lines,
        delimiter=delimiter,
        skipinitialspace=True,
    )


def _choose_delimiter(text: str) -> str:
    """The delimiter that gives even rows and leaves the fewest other delimiters inside cells."""
    head = re.split(r"\r\n?|\n", text[:1_000_000], maxsplit=200)[:200]
    sample = "\n".join([line for line in head if not line.startswith("# ")] or head)

    def score(delimiter: str) -> float:
        try:
            rows = [row for row in _reader(sample, delimiter) if row and row != [_END]]
        except csv.Error:
            return -1
        widths = Counter(len(row) for row in rows if len(row) > 1 or delimiter == _ONE_COLUMN)
        if not widths:
            return -1
        cells = [cell for row in rows for cell in islice(row, 30)]
        if delimiter == " " and 2 * sum(map(is_number, cells)) < len(cells) - len(rows[0]):
            return -1
        others = _DELIMITERS.keys() - {delimiter, " "}
        unsplit = sum(not others.isdisjoint(cell) and not is_number(cell) for cell in cells)
        return max(widths.values()) / len(rows) + 3 * (1 - unsplit / len(cells))

    best = max([*(d for d in _DELIMITERS if d != " "), _ONE_COLUMN], key=score)
    return " " if best == _ONE_COLUMN and score(" ") > 3.5 else best


def _records(name: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line. A stray quote would silently swallow rows, so it raises."""
    reader, line = _reader(text, delimiter), 1
    try:
        for row in reader:
            last = reader.line_num  # type: ignore[attr-defined]
            if last > line and (row[-1].endswith(_END) or _swallows_rows(row, delimiter)):
                raise csv.Error
            if row != [_END]:
                yield line, row
            line = last + 1
    except csv.Error:
        raise InputError(
            f"{name}, row {line}: a quotation mark is not closed, or a cell is longer than "
            f"{csv.field_size_limit():,} characters. Repair that row."
        ) from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    later_lines = [line for cell in row for line in cell.splitlines()[1:]]
    return len(row) > 2 and any(
        line.count(delimiter) >= len(row) - 1 > line.count(" ") for line in later_lines
    )


def _read_sheet(name: str, raw: bytes, sheet: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if sheet is not None:
            check_choice("sheet", sheet, book.sheet_names)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(title) for title in ([sheet] if sheet else shown)]
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a spreadsheet ({error}). Save it again as xlsx or CSV."
        ) from None
    # A cover sheet or a summary is much smaller than the data.
    largest = max(page.height * page.width for page in sheets)
    _check_size(name, largest)
    page = next(page for page in sheets if 4 * page.height * page.width >= largest)
    notes = [f"Read sheet {quoted(page.name)} of {len(sheets)}."] if len(sheets) > 1 else []
    rows = (map(cell_text, row) for row in page.to_python())
    return _grid(name, enumerate(rows, (page.start or (0, 0))[0] + 1), None, notes)


def cell_text(value: object) -> str:
    """A typed value as text that reads back as that value in any dialect."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return text + "0" if AMBIGUOUS.fullmatch(text) else text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _grid(
    name: str, records: Iterable[tuple[int, Iterable[str]]], delimiter: str | None, notes: list[str]
) -> Grid:
    # One flat list: a million row lists would keep the garbage collector busy.
    flat: list[str] = []
    lines, ends = [], [0]
    for line, row in records:
        flat.extend(map(str.strip, row))
        if len(flat) > ends[-1]:
            lines.append(line)
            ends.append(len(flat))
    widths = np.diff(ends)
    width = int(widths.max(initial=0))
    _check_size(name, len(lines) * width)
    cells = np.full((len(lines), width), "", dtype=object)
    cells[np.arange(width) < widths[:, None]] = np.array(flat, dtype=object)
    return Grid(cells, np.array(lines, dtype=int), widths, delimiter, tuple(notes))


def _check_size(name: str, n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise TooLargeError(
            f"{name} has {n_cells:,} cells or more, and the limit is {MAX_CELLS:,}. "
            "Use a sample of its rows, or fewer columns."
        )
