"""Numbers as people write them: either decimal mark, grouped digits, money, per cent, units."""

import math
import re
from collections import Counter
from functools import lru_cache

from qurious.data._words import tidy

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
        rf"[-+]?((\d+([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity)|"
        rf"([1-9]\d{{0,2}}([{other}' ]\d{{3}})+{lakhs})([{mark}]\d*)?)"
    )
    for mark, other, lakhs in ((".", ",", r"|[1-9]\d?(,\d\d)+,\d{3}"), (",", ".", ""))
}
_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_UNIT = re.compile(r'(?<=\d)\s*((sq|cu|fl) )?([^\W\d_]|[°/²³‰"]){1,12}((?<=[ms])\^?[23]|\.)?$')
_ERROR_BAR = re.compile(r"(?<=\d) ?(±|\+/-) ?\d+([.,]\d+)?$")
_POWER_OF_TEN = re.compile(r"(?<=\d)(D(?=[-+]\d\d$)| ?[x*\N{MULTIPLICATION SIGN}] ?10\^)")
# A bound, an estimate, a number with its own currency or in brackets, or a complex number.
_MEASUREMENT = re.compile(
    r"'?([<>≤≥~(\[]=?|ca\.|approx\.|Rs\.|[A-Z]{3} |[A-Z]{1,2}\$)? ?[-+]?\d+(,\d{3})*([.,]\d+)?"
    r"([eE][-+]?\d+)?([-+][\d.]+j)?[)\]]?( ?%|[+*])?"
)
# Such as 12B, 21st or ABC 123, where the letters are no unit or currency.
_CODE = re.compile(r"\d+([^\W\dghklmsKLM]|st|nd|rd|th)|(?!USD|EUR|GBP|JPY|CHF|CNY|INR)\w{3} \d+")
_WORD_OR_DATE = re.compile(r"[a-hj-zA-HJ-Z]|\d+[-/:]\d")
_PLAIN_CELL = {mark: re.compile(rf"[-+]?\d++([{mark}]\d*+)?([eE][-+]?\d+)?") for mark in ".,"}


def number(cell: str, mark: str = ".", unit: str = "") -> float:
    """The value of `cell`, or NaN. `mark` is the decimal mark where either would do."""
    cell = tidy(cell) if cell.startswith("'") else cell
    if unit and (found := _UNIT.search(cell)) and _unit_key(found[0]) == _unit_key(unit):
        cell = cell[: found.start()]
    if _PLAIN_CELL[mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    if _WORD_OR_DATE.match(cell):
        return math.nan
    text, scale = _bare(cell)
    for decimal in (mark, "," if mark == "." else "."):
        if _GRAMMAR[decimal].fullmatch(text):
            return float(text.translate(_PLAIN[decimal])) / scale
    return math.nan


def _bare(cell: str) -> tuple[str, int]:
    """The digits and marks in `cell`, and what its brackets, last minus or per cent divide by."""
    text = cell.translate(_SIGNS).strip().removeprefix("'")
    text, scale = _POWER_OF_TEN.sub("e", _ERROR_BAR.sub("", text)), 1
    if text.startswith("(") and text.endswith(")"):
        text, scale = text[1:-1].strip(), -1
    elif text.endswith("-"):
        text, scale = text[:-1].strip(), -1
    return (text[:-1].rstrip(), scale * 100) if text.endswith("%") else (text, scale)


def is_number(cell: str) -> bool:
    """Whether `cell` is a number in any dialect."""
    return not math.isnan(number(cell))


def is_measurement(cell: str) -> bool:
    """Whether `cell` is a number, perhaps in some wrapping, such as "<0.05" or "25 mm"."""
    bare = _UNIT.sub("", cell)
    return not _CODE.fullmatch(cell) and bool(_MEASUREMENT.fullmatch(bare) or is_number(bare))


@lru_cache(100_000)
def cell_marks(cell: str) -> str:
    """The decimal marks that `cell` allows: "." for 1.5, ".," for 1.234, and "" if it has none."""
    text, _ = _bare(_UNIT.sub("", tidy(cell)))
    return "".join(m for m in ".," if ("." in text or "," in text) and _GRAMMAR[m].fullmatch(text))


def usual_unit(cells: list[str]) -> str:
    """The unit, such as "cm", that follows most of the numbers in `cells`."""
    units = Counter(match[0].strip() for cell in cells if (match := _UNIT.search(cell)))
    are_codes = len(units) > 1 and all(map(_CODE.fullmatch, cells))
    return "" if are_codes else max(units, key=units.__getitem__, default="")


def _unit_key(unit: str) -> str:
    """Case is a slip in Kg, but it tells milli from mega."""
    unit = unit.strip()
    return unit[0] + unit[1:].casefold() if unit[0] in "mM" else unit.casefold()
