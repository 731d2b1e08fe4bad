"""Settle how a column's numbers and dates are written, or stop where that is ambiguous."""

import re

import numpy as np

from qurious.data._dates import date_order, days
from qurious.data._numbers import AMBIGUOUS, SYMBOLS, is_ambiguous, shown_mark
from qurious.data._table import Table
from qurious.data._text import Text

_SYMBOL = re.compile(f"[{SYMBOLS}]")
# 99 and 999 are left out, since they often stand for a missing value.
_BARE_HUNDREDS = re.compile(r"^[^\w\n.,]*(?!9+\b)[1-9]\d\d?\d?(?![\d.,]|[eE][-+\d])", re.MULTILINE)
_TRAILING_ZERO = re.compile(r"[.,]\d\d0\b")


def possible_marks(table: Table, name: str) -> str:
    """The decimal marks that a column may have: one, or two with the likelier first.

    It is "" if no number in the column depends on the mark, and none shows it.
    """
    text = table.texts[name]
    if table.decimal or (b"." not in text.packed and b"," not in text.packed):
        return table.decimal or ""
    if mark := text.mark or shown_mark(cells := text.lines()):
        return mark
    if not (ambiguous := AMBIGUOUS.search(cells)) or not any(map(is_ambiguous, text.coded[1])):
        return ""
    written, other = ambiguous[1], "." if ambiguous[1] == "," else ","
    if table.marks == {other}:
        return other
    # Programs separate cells with semicolons because the comma is their decimal mark.
    usual = table.marks == {written} or written == ("," if table.delimiter == ";" else ".")
    # A program that writes 1.190 for a fraction would write 394.000, and not 394.
    grouped = _BARE_HUNDREDS.search(cells) and (not table.marks or _TRAILING_ZERO.search(cells))
    return written if usual and not grouped else written + other


def decimal_mark(table: Table, name: str) -> str:
    """A column's one possible decimal mark, or "" if it does not matter."""
    if len(marks := possible_marks(table, name)) < 2:
        return marks
    raise table.error(
        name,
        next(row for row, cell in enumerate(table.text(name)) if is_ambiguous(cell)),
        "could hold a decimal mark or a thousands separator, and no other number shows "
        "which. Set decimal to '.' or ',', whichever is this file's decimal mark.",
    )


def read_numbers(table: Table, name: str, unit: str = "") -> np.ndarray:
    """One column's values, with NaN for a cell that is no number."""
    return table.texts[name].numbers(decimal_mark(table, name) or ".", unit)


def symbols(text: Text) -> np.ndarray:
    """Each cell's per cent or currency sign, or "". One "" stands for a whole plain column."""
    if text.plain is not None:
        return np.array([""])
    codes, distinct = text.coded
    return np.array([found[0] if (found := _SYMBOL.search(c)) else "" for c in distinct])[codes]


def day_order(table: Table, name: str) -> bool | None:
    """Whether the day comes before the month in a column, if that is known."""
    return date_order(table.texts[name].coded[1])[0] if table.day_first is None else table.day_first


def read_days(table: Table, name: str, usual: bool | None) -> np.ndarray:
    """One column's dates. `usual` is the day order to take if this file does not show one."""
    codes, distinct = table.texts[name].coded
    day_first = usual if (shown := day_order(table, name)) is None else shown
    if day_first is None and (ambiguous := date_order(distinct)[1]):
        raise table.error(
            name,
            int(np.argmax(table.text(name) == ambiguous)),
            "could have the day or the month first, and no other date shows which. "
            "Write dates as 2024-12-31, or set day_first.",
        )
    return days(distinct, bool(day_first))[codes]
