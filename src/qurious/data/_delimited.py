"""Delimited text as a grid."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from qurious.data._grid import Grid, check_size, make_grid
from qurious.data._numbers import is_number
from qurious.errors import InputError

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ONE_COLUMN = "\x1f"
_END = "\0"  # follows the last line, where only an open quotation mark can join it to a cell


def read_delimited(name: str, raw: bytes, encoding: str | None, delimiter: str | None) -> Grid:
    """Split text into cells."""
    text, notes = _decode(name, raw, encoding)
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    delimiter = delimiter or _choose_delimiter(text)
    if delimiter not in (",", _ONE_COLUMN):
        notes.append(f"Cells are separated by {_DELIMITERS.get(delimiter, repr(delimiter))}.")
    check_size(name, text.count(delimiter) if delimiter != " " else 0)
    return make_grid(name, _records(name, text, delimiter), delimiter, notes)


def _decode(name: str, raw: bytes, encoding: str | None) -> tuple[str, list[str]]:
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # the error below says it better
    # It tries these in order. Statistical detectors take some short UTF-8 files for cp1252.
    given = [encoding.lower()] if encoding else []
    decoded = UnicodeDammit(raw, known_definite_encodings=given, user_encodings=["utf-8", "cp1252"])
    text, used = decoded.unicode_markup or "", decoded.original_encoding
    tried = [codec for codec, _ in decoded.tried_encodings]
    if "\0" in text or len(tried) > (1 if encoding else 2):
        raise InputError(
            f"{name} is neither a spreadsheet nor text in the encoding "
            f"{encoding or 'UTF-8, UTF-16 or cp1252'}. Save it as CSV UTF-8, or set encoding."
        )
    notes = [] if used in ("utf-8", None) else [f"Read the text as {used}."]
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
    """Whether a cell goes on with a line that looks like a row of the table, and not like prose."""
    later_lines = [line for cell in row for line in cell.splitlines()[1:]]
    return len(row) > 2 and any(
        line.count(delimiter) >= len(row) - 1 > line.count(" ") for line in later_lines
    )
