"""Numbers as people write them: either decimal mark, grouped digits, money, per cent, units."""

import math
import re
from collections import Counter
from contextlib import suppress

import numpy as np

from qurious.data._words import is_gap, tidy

SYMBOLS = "%$€£¥₹₩₽₺₪₫฿"
_SIGNS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict.fromkeys(SYMBOLS[1:], "")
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
# A bound, a number with its own currency, a number in brackets, or a complex number.
_MEASUREMENT = re.compile(
    r"'?([<>≤≥~(\[]=?|[A-Z]{3} |[A-Z]{1,2}\$)? ?[-+]?\d+(,\d{3})*([.,]\d+)?([eE][-+]?\d+)?"
    r"([-+][\d.]+j)?[)\]]?( ?%)?"
)
# Such as 12B, 21st or ABC 123, where the letters are no unit or currency.
_CODE = re.compile(r"\d+([^\W\dghklmsKLM]|st|nd|rd|th)|(?!USD|EUR|GBP|JPY|CHF|CNY|INR)\w{3} \d+")
# One thousand and more to some, a little over one to others.
AMBIGUOUS = re.compile(r"^[^\w\n.,]*[1-9]\d{0,2}([.,])\d{3}(?![\d.,]|[eE][-+\d])", re.MULTILINE)
_MARKED = re.compile(r"^[^\w\n.,]*\d*[.,].*", re.MULTILINE)
_WORD_OR_DATE = re.compile(r"[a-hj-zA-HJ-Z]|\d+[-/:]\d")
_PLAIN_CELL = {mark: re.compile(rf"[-+]?\d++([{mark}]\d*+)?([eE][-+]?\d+)?") for mark in ".,"}
_PACKED_WORD = re.compile(rb"\0(?![-+]?\.?\d)([^\0]*)")


def number(cell: str, mark: str = ".", unit: str = "") -> float:
    """The value of `cell`, or NaN. `mark` is the decimal mark where either would do."""
    cell = tidy(cell) if cell.startswith("'") else cell
    if unit and (found := _UNIT.search(cell)) and _unit_key(found[0]) == _unit_key(unit):
        cell = cell[: found.start()]
    if _PLAIN_CELL[mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    if _WORD_OR_DATE.match(cell):
        return math.nan
    text, scale = _plain_notation(cell.translate(_SIGNS).strip().removeprefix("'")), 1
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
    """Whether `cell` is a number, perhaps in some wrapping, such as "<0.05" or "25 mm"."""
    bare = _UNIT.sub("", cell)
    return not _CODE.fullmatch(cell) and bool(_MEASUREMENT.fullmatch(bare) or is_number(bare))


def is_ambiguous(cell: str) -> bool:
    """Whether `cell` is a number whose value depends on the decimal mark."""
    return bool(AMBIGUOUS.match(cell)) and is_number(_UNIT.sub("", cell))


def plain_numbers(packed: bytes) -> np.ndarray:
    """The values of packed cells. Raises ValueError unless all are gaps or plain numbers."""

    def as_nan(word: re.Match[bytes]) -> bytes:
        if not is_gap(word[1].decode()):
            raise ValueError
        return b"\0nan"

    # The cells are the fields of one line. The leading zero lets the pattern find the first.
    line = b"0\0" + packed[:-1].replace(b",", b".")
    try:
        return np.loadtxt([line], delimiter="\0", comments=None)[1:]
    except ValueError:
        return np.loadtxt([_PACKED_WORD.sub(as_nan, line)], delimiter="\0", comments=None)[1:]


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
    units = Counter(match[0].strip() for cell in cells if (match := _UNIT.search(cell)))
    return units.most_common(1)[0][0] if len({*map(_unit_key, units)}) == 1 else ""


def _unit_key(unit: str) -> str:
    """Case is a slip in Kg, but it tells milli from mega."""
    unit = unit.strip()
    return unit[0] + unit[1:].casefold() if unit[0] in "mM" else unit.casefold()
