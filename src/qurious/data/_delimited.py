"""Delimited text as a grid."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from qurious.data._grid import BLOCK, Block, Grid, make_block, make_grid
from qurious.data._numbers import is_number
from qurious.errors import InputError

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ONE_COLUMN = "\x1f"
_END = "\0"  # follows the last line, where only an open quotation mark can join it to a cell
_LINE_END = re.compile(r"\r\n?|\n")
_ASCII_SPACES = np.isin(np.arange(256), list(b" \t\v\f\x1c\x1d\x1e\x1f"))
_OTHER_SPACES = "".join(filter(str.isspace, map(chr, range(128, 0x3001))))


def read_delimited(name: str, text: str, notes: list[str], delimiter: str | None) -> Grid:
    """Split text into cells."""
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    delimiter = delimiter or _choose_delimiter(text)
    if delimiter not in (",", _ONE_COLUMN):
        notes.append(f"Cells are separated by {_DELIMITERS.get(delimiter, repr(delimiter))}.")
    return make_grid(name, _blocks(name, text, delimiter), delimiter, notes)


def decode(name: str, raw: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if it was not UTF-8."""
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


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    lines = chain(lines, [_END])
    return csv.reader(
        (line.strip() for line in lines) if delimiter == " " else lines,
        delimiter=delimiter,
        skipinitialspace=True,
    )


def _choose_delimiter(text: str) -> str:
    """The delimiter that gives even rows and leaves the fewest other delimiters inside cells."""
    head = _LINE_END.split(text[:1_000_000], maxsplit=200)[:200]
    head = [line for line in head if not line.startswith("# ")] or head
    sample = [f"{line}\n" for line in head]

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


def _blocks(name: str, text: str, delimiter: str) -> Iterator[Block]:
    """The rows, from the `csv` module wherever they need more than a split."""
    at, line = 0, 1

    def read(size: int = 0) -> str:
        """The next `size` characters, and the rest of their last line."""
        nonlocal at
        end = _LINE_END.search(text, at + size)
        return text[at : (at := end.end() if end else len(text))]

    while part := read(BLOCK):
        if block := _split(part, delimiter, line):
            line += len(block.lines)
        else:
            lines = io.StringIO(part, newline="").readlines()
            reader = _reader(chain(lines, iter(read, "")), delimiter)  # a cell may run on
            block = make_block(_records(name, reader, delimiter, line, len(lines)))
            line += reader.line_num
        yield block


def _split(part: str, delimiter: str, line: int) -> Block | None:
    """The rows, if each is one line and no cell needs stripping, is too long or holds a quote."""
    if delimiter == " " or not delimiter.isascii():
        return None
    if not part.isascii() and any(space in part for space in _OTHER_SPACES):
        return None
    raw = part.encode(errors="replace")
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    letters = np.frombuffer(raw.removesuffix(b"\n") + b"\n", np.uint8).copy()
    breaks, quotes = letters == ord("\n"), np.flatnonzero(letters == ord('"'))
    ends = np.flatnonzero(breaks | (letters == ord(delimiter)))
    if len(quotes):
        ends = ends[breaks[ends] | (np.searchsorted(quotes, ends) % 2 == 0)]
    starts = np.append(0, ends[:-1] + 1)
    first, last, sizes = letters[starts], letters[ends - 1], ends - starts
    if len(quotes):
        quoted = (first == ord('"')) & (last == ord('"')) & (sizes > 1)
        if 2 * quoted.sum() != len(quotes):
            return None
        first, last = letters[starts + quoted], letters[ends - 1 - quoted]
    spaced = (_ASCII_SPACES.take(first) | _ASCII_SPACES.take(last)) & (sizes > 0)
    if spaced.any() or sizes.max() > csv.field_size_limit():
        return None
    letters[ends] = 0
    widths = np.diff(np.flatnonzero(breaks[ends]), prepend=-1)
    return Block(letters.tobytes().replace(b'"', b""), line + np.arange(len(widths)), widths)


def _records(
    name: str, reader: Any, delimiter: str, first: int, n_lines: int
) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line. A stray quote would silently swallow rows, so it raises."""
    try:
        while (done := reader.line_num) < n_lines:
            row = next(reader)
            runs_on = reader.line_num > done + 1
            if runs_on and (row[-1].endswith(_END) or _swallows_rows(row, delimiter)):
                raise csv.Error
            yield first + done, row
    except csv.Error:
        raise InputError(
            f"{name}, row {first + done}: a quotation mark is not closed, or a cell is longer than "
            f"{csv.field_size_limit():,} characters. Repair that row."
        ) from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell goes on with a line that looks like a row of the table, and not like prose."""
    later_lines = [line for cell in row for line in cell.splitlines()[1:]]
    return len(row) > 2 and any(
        line.count(delimiter) >= len(row) - 1 > line.count(" ") for line in later_lines
    )
