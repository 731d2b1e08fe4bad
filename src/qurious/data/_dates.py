"""Dates and times of day, as days since 1970."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?"
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")
_SERIAL = re.compile(r"[1-6]\d{4}(\.\d+)?")  # a spreadsheet's date that has lost its format
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? (?=.*{_MONTH}))?(?:{_YEAR_LAST.pattern}"
    rf"|\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?\.?[- ]?{_MONTH}[- ]?\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    rf"(?:(?:t|,? ){_CLOCK})?|(?P<clock>{_CLOCK})",
    re.IGNORECASE,
)


def is_date(cell: str) -> bool:
    """Whether `cell` has the shape of a date or a time."""
    return _DATE.fullmatch(cell) is not None


def date_order(cells: np.ndarray) -> tuple[bool | None, str | None]:
    """Whether the day comes first, if a cell shows it; if none does, a cell that needs to know."""
    unclear = None
    for match in filter(None, map(_YEAR_LAST.match, cells)):
        first, second = int(match[1]), int(match[3])
        if max(first, second) > 12 or match[2] == ".":
            return second <= 12, None
        if first != second:
            unclear = unclear or match.string
    return None, unclear


def days(cells: Iterable[str], day_first: bool) -> np.ndarray:
    """Each cell in days since 1970, or NaN."""
    spelt = pd.Series([_year_first(cell, day_first) for cell in cells], dtype=object)
    stamps = pd.to_datetime(spelt, format="mixed", errors="coerce", utc=True)
    moments = stamps.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _year_first(cell: str, day_first: bool) -> str | None:
    """Reorder by hand: pandas takes `dayfirst` as a hint, and swaps it cell by cell."""
    if _SERIAL.fullmatch(cell):
        return str(pd.Timestamp("1899-12-30") + pd.Timedelta(seconds=round(float(cell) * 86_400)))
    if not (shape := _DATE.fullmatch(cell)):
        return None
    if shape["clock"]:
        hours, rest = cell.split(":", 1)  # a duration, such as 28:46, runs into the next day
        return f"1970-01-0{1 + int(hours) // 24} {int(hours) % 24}:{rest}"
    if not (match := _YEAR_LAST.match(cell)):
        return cell
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    year = match[4] if len(match[4]) == 4 else ("20" if match[4] < "69" else "19") + match[4]
    return f"{year}-{month:0>2}-{day:0>2}{cell[match.end() :]}" if int(month) <= 12 else None
