"""Numbers as people write them: either decimal mark, grouped digits, money, per cent, units."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from qurious.data._words import COMMON_GAPS

_SIGNS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict.fromkeys("$€£¥₹", "")
    | {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~"))}  # full-width forms
    | {"∞": "inf"}
)
_GRAMMAR = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?(?i:inf|infinity)"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    ".": str.maketrans("", "", ",' "),
    ",": str.maketrans(",", ".", ".' "),
}
_UNIT = re.compile(r"(?<=\d)\s*([^\W\d_]|[°/²³]){1,8}((?<=[ms])\^?[23])?$")
_ERROR_BAR = re.compile(r"(?<=\d) ?(±|\+/-) ?\d+([.,]\d+)?$")
_POWER_OF_TEN = re.compile(r"(?<=\d)(D(?=[-+]\d\d$)| ?[x*\N{MULTIPLICATION SIGN}] ?10\^)")
# A bound, a number with its own unit or currency, a number in brackets, or a complex number.
_MEASUREMENT = re.compile(
    r"([<>≤≥~(\[]=?|[A-Z]{3} |[A-Z]{1,2}\$)? ?[-+]?\d+[.,]\d+([-+][\d.]+j)?[)\]]?"
)
# One thousand and more to some, a little over one to others.
AMBIGUOUS = re.compile(r"^[^\w\n.,]*[1-9]\d{0,2}[.,]\d{3}(?![\d.,]|[eE][-+\d])", re.MULTILINE)
_MARKED = re.compile(r"^[^\w\n.,]*\d*[.,].*", re.MULTILINE)
_WORD_OR_DATE = re.compile(r"[a-hj-zA-HJ-Z]|\d+[-/:]\d")
_PLAIN_LINE = re.compile(rb"^[-+]?[.,]?\d[-+.,\deE]*$", re.MULTILINE)
_NAN = dict.fromkeys(map(str.encode, COMMON_GAPS), b"nan")
_LONG = 50_000  # on fewer bytes, pandas takes longer to start than it saves


def number(cell: str, mark: str = ".") -> float:
    """The value of `cell`, or NaN. `mark` is the decimal mark where either would do."""
    if _WORD_OR_DATE.match(cell):
        return math.nan
    text, scale = cell.translate(_SIGNS).strip().removeprefix("'"), 1
    text = _plain_notation(text)
    if text.startswith("(") and text.endswith(")"):
        text, scale = text[1:-1].strip(), -1
    elif text.endswith("-"):
        text, scale = text[:-1].strip(), -1
    if text.endswith("%"):
        text, scale = text[:-1].rstrip(), scale * 100
    for decimal in (mark, "," if mark == "." else "."):
        if _GRAMMAR[decimal].fullmatch(text):
            with suppress(ValueError):
                return float(text.translate(_PLAIN[decimal])) / scale
    return math.nan


def _plain_notation(text: str) -> str:
    return _POWER_OF_TEN.sub("e", _ERROR_BAR.sub("", text))


def is_number(cell: str) -> bool:
    """Whether `cell` is a number in any dialect."""
    return not math.isnan(number(cell))


def is_measurement(cell: str) -> bool:
    """Whether `cell` is a decimal number in some wrapping, such as "<0.05" or "2.5 mm"."""
    return any(map(_MEASUREMENT.fullmatch, (cell, _UNIT.sub("", cell))))


def is_unclear(cell: str) -> bool:
    """Whether `cell` is a number whose value depends on the decimal mark."""
    return bool(AMBIGUOUS.match(cell)) and is_number(_UNIT.sub("", cell))


def plain_numbers(column: bytes) -> np.ndarray | None:
    """The value of each line, if all are gaps or plain numbers with the same decimal mark."""
    # Both parsers would take more: float() reads 1_2, and pandas a column of True and False.
    if b"_" in column or not _PLAIN_LINE.search(column, 0, _LONG):
        return None
    if b"," in column and b"." in column:
        return None
    column = column.replace(b",", b".")
    with suppress(ValueError):
        if len(column) < _LONG:
            cells = column.split(b"\n")[:-1]
            values = np.fromiter(map(float, map(_NAN.get, cells, cells)), float)
            return values if all(cells[i] in _NAN for i in np.isnan(values).nonzero()[0]) else None
        return pd.read_csv(
            io.BytesIO(column),
            names=["value"],
            dtype=float,
            na_values=list(COMMON_GAPS),
            keep_default_na=False,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE,
            low_memory=False,
        )["value"].to_numpy()
    return None


def numbers(cells: Iterable[str], mark: str) -> np.ndarray:
    """`number` of every cell. Plain ones take a short cut, whatever the others hold."""
    plain = re.compile(rf"[-+]?\d++([{mark}]\d*+)?([eE][-+]?\d+)?").fullmatch
    values = (float(c.replace(",", ".")) if plain(c) else number(c, mark) for c in cells)
    return np.fromiter(values, float)


def shown_mark(column: str) -> str | None:
    """The decimal mark of the first cells that can be read in only one way; a slip is outvoted."""
    votes = Counter[str]()
    for match in _MARKED.finditer(column) if "." in column or "," in column else ():
        text = _plain_notation(_UNIT.sub("", match[0]).translate(_SIGNS).strip("()%-' "))
        marks = [mark for mark, grammar in _GRAMMAR.items() if grammar.fullmatch(text)]
        if len(marks) == 1:
            votes[marks[0]] += 1
            if votes[marks[0]] == 3:
                break
    return None if votes["."] == votes[","] else votes.most_common(1)[0][0]


def shared_unit(cells: list[str]) -> str:
    """The unit, such as "cm", that follows the numbers in `cells`, if they have only one."""
    found = {match[0].strip() for cell in cells if (match := _UNIT.search(cell))}
    return found.pop() if len(found) == 1 else ""
