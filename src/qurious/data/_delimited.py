"""Delimited text as a grid. The `csv` module splits whatever `split_even` leaves."""

import csv
import io
import logging
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice
from typing import Any, TextIO

from qurious.data._even import split_even
from qurious.data._grid import Block, Grid
from qurious.data._numbers import is_number
from qurious.errors import InputError

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_ONE_COLUMN = "\x1f"
_END = "\0"  # follows the last line, where only an open quotation mark can join it to a cell
_LINE_END = re.compile(r"\r\n?|\n")
_QUOTED_LINE = re.compile(r'"((?:[^"]|"")*)"[,;\s]*')
# A block's cells should stay in the processor's cache, but each column of it costs a call.
_BLOCK_CHARACTERS, _MIN_BLOCK_ROWS = 100_000, 50


def decode(name: str, raw: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text as UTF-8, with a note if it was not."""
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # the error below says it better
    # It tries these in order. Statistical detectors take some short UTF-8 files for cp1252.
    given = [encoding.lower()] if encoding else []
    decoded = UnicodeDammit(raw, known_definite_encodings=given, user_encodings=["utf-8", "cp1252"])
    text, used = decoded.unicode_markup or "", decoded.original_encoding
    if "\0" in text and 2 * text.count("\0") < text.count("\n"):  # too few for a binary file
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, row {row}: it holds a NUL character. Delete it.")
    if "\0" in text or (text and len(decoded.tried_encodings) > (1 if encoding else 2)):
        raise InputError(
            f"{name} is neither a spreadsheet nor text in the encoding "
            f"{encoding or 'UTF-8, UTF-16 or cp1252'}. Save it as CSV UTF-8, or set encoding."
        )
    notes += [] if used in ("utf-8", None) else [f"Read the text as {used}."]
    utf8 = raw if used == "utf-8" else text.encode(errors="replace")
    return utf8.removeprefix(BOM_UTF8).rstrip(b"\x1a")


def read_delimited(
    name: str, text: bytes, delimiter: str | None, quote: str | None, notes: list[str]
) -> Grid:
    """Split UTF-8 text into cells."""
    head = list(islice(_lines(text), 200))
    if head and (declared := re.match(r'"?sep=(.)"?[\r\n]', head[0])):
        text = b"\n" + text.removeprefix(head[0].encode())
        delimiter, head[0] = delimiter or declared[1], "\n"
    if _are_quoted_whole(head):
        head, text = list(map(_unquoted, head)), "".join(map(_unquoted, _lines(text))).encode()
        notes.append("Each line is in quotation marks, so its cells were taken from inside them.")
    quote = quote or (_choose_quote("".join(head)) if b"'" in text else '"')
    delimiter = delimiter or _choose_delimiter(head, quote)
    if delimiter not in (",", _ONE_COLUMN):
        notes.append(f"Cells are separated by {_DELIMITERS.get(delimiter, repr(delimiter))}.")
    size = max(_BLOCK_CHARACTERS, _MIN_BLOCK_ROWS * max(map(len, head), default=0))
    return Grid(name, _blocks(name, _lines(text), size, delimiter, quote), delimiter)


def _lines(text: bytes) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def _reader(lines: Iterable[str], delimiter: str, quote: str) -> Any:
    lines = chain(map(str.strip, lines) if delimiter == " " else lines, [_END])
    return csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)


def _unquoted(line: str) -> str:
    whole = _QUOTED_LINE.fullmatch(line)
    return whole[1].replace('""', '"') + "\n" if whole else line


def _are_quoted_whole(head: list[str]) -> bool:
    """Whether a spreadsheet took each line for one cell, and saved it so."""
    inner = [_unquoted(line) for line in head if _QUOTED_LINE.fullmatch(line)]
    if 2 * len(inner) <= sum(map(bool, map(str.strip, head))):
        return False
    delimiter = _choose_delimiter(inner, '"')
    # One column of text or of decimal commas is quoted too, but its name has no delimiter.
    return delimiter != " " and all(delimiter in line for line in [inner[0], *head[:1]])


def _choose_quote(head: str) -> str:
    """The apostrophe, if it closes the cells that it opens and is commoner than the other mark."""
    opened = len(re.findall(r"(?m)(?:^|[,;|\t]) *'", head))
    closed = len(re.findall(r"(?m)(?:^|[,;|\t]) *'(?:[^'\n]|'\w|'')*?' *(?=[,;|\t\r]|$)", head))
    return "'" if opened == closed > head.count('"') else '"'


def _choose_delimiter(head: list[str], quote: str) -> str:
    """The delimiter that gives even rows and leaves the fewest other delimiters inside cells."""
    sample = [line[:5000] for line in head if not line.startswith("# ")] or head

    def score(delimiter: str) -> float:
        rows, is_split = [], delimiter != _ONE_COLUMN
        with suppress(csv.Error):
            rows = [row for row in _reader(sample, delimiter, quote) if row and row != [_END]]
        if not (widths := Counter(len(row) for row in rows if len(row) > is_split)):
            return -1
        cells = [cell for row in rows for cell in row[:30]]
        if delimiter == " " and 2 * sum(map(is_number, cells)) < len(cells) - len(rows[0]):
            return -1
        others = _DELIMITERS.keys() - {delimiter, " "}
        unsplit = sum(not others.isdisjoint(cell) and not is_number(cell) for cell in cells)
        return max(widths.values()) / len(rows) + 3 * (1 - unsplit / len(cells))

    best = max([*(d for d in _DELIMITERS if d != " "), _ONE_COLUMN], key=score)
    # Text has spaces too, so they separate cells only if they come close to the top score of 4.
    return " " if best == _ONE_COLUMN and score(" ") > 3.5 else best


def _blocks(name: str, source: TextIO, size: int, delimiter: str, quote: str) -> Iterator[Block]:
    """The rows in `source`, about `size` characters at a time."""
    first = 1
    while text := (source.read(size) + source.readline()).encode():
        if block := split_even(text, first, delimiter, quote):
            yield block
            first += len(block.lines)
        else:  # a cell may run on past these lines
            reader = _reader(chain(lines := list(_lines(text)), source), delimiter, quote)
            yield _read_rows(name, reader, first, len(lines))
            first += reader.line_num


def _read_rows(name: str, reader: Any, first: int, n_rows: int) -> Block:
    """The rows from line `first`. A stray quotation mark would swallow some, so it raises."""
    rows = list[list[str]]()
    with suppress(csv.Error):  # which leaves the block short
        rows.extend(islice(reader, n_rows))
    lines: Sequence[int] = range(first, first + len(rows) + 1)
    is_last, broken = rows[-1:] == [[_END]], []
    if reader.line_num > len(rows):  # some row takes several lines
        heights = (len(_LINE_END.split(",".join(row))) for row in rows)
        lines = list(accumulate(heights, initial=first))
        broken = [at for at, row in enumerate(rows) if _swallows_rows(row, reader.dialect)]
    if broken or (len(rows) < n_rows and not is_last):
        raise InputError(
            f"{name}, row {lines[broken[0] if broken else -1]}: a quotation mark is not "
            f"closed, or a cell is over {csv.field_size_limit():,} characters. Repair that row."
        )
    return Block.of(name, lines, rows[:-1] if is_last else rows)


def _swallows_rows(row: list[str], dialect: csv.Dialect) -> bool:
    """Whether a cell runs to the end, or on to a line that looks like a row and not like prose."""
    later = [line for cell in row for line in cell.splitlines()[1:]]
    return (row != [_END] and "".join(row).endswith(_END)) or any(
        line.count(dialect.delimiter) >= len(row) - 1 > max(line.count(" "), 1) for line in later
    )
