"""Recognise identifiers and time stamps, without looking at the labels.

Rows are often numbered or recorded one class after another. A model that saw such a column would
score well on held-out rows and learn nothing that holds for new ones.
"""

import re

import numpy as np

from qurious.data._dates import days, is_date

TIME_STAMP, IDENTIFIER, FREE_TEXT = "a time stamp", "an identifier", "an identifier or free text"
# Fewer rows than this can look ordered, or alike in length, by chance.
_MIN_ROWS = 15
# A column with more distinct values than this is no set of categories.
MAX_CATEGORIES = 32
# Real files repeat a few codes, and hold a few rows that were added out of order.
_NEARLY_ALL = 0.8
# Seconds since 1970, from the year 2000 to 2040.
_EPOCH_SECONDS = (946_684_800, 2_208_988_800)
# These names alone show an identifier, even one that restarts or repeats.
INDEX_NAME = re.compile(r"id|unnamed: \d+|level_0|row ?names?|\.\.\.1|#", re.I)
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|[gu]?uid|userid|sku|idx|accession|barcode|identifier|mrn)([\W_].*)?|index|"
    r"(?-i:.*[a-z]I[dD])|.*\b(no|nr)\.?|(row|line|case|sample|specimen|subject|patient|participant|"
    r"record|serial|run|trial|entry|customer|obs|observation|item|key|ref|reference|ticket|invoice|"
    r"account)([\W_]*(code[\W_]*)?(no\.?|nr\.?|num|number|id|code|#)?)",
    re.I,
)
_CODE_NAME = re.compile(r"(?i:.*[^a-z](code|number|num)|code|lot|batch)|.*[a-z](Code|Number|Num)")
_QUANTITIES = (
    "age years? days? dose counts? size length width height weight mass depth distance area volume "
    "angle temp temperature pressure voltage power energy intensity frequency wavelength score "
    "rank income salary price cost amount value balance revenue sales total population duration "
    "altitude elevation easting northing mileage bytes hz pa of reynolds atomic copy wave rpm "
    "speed pop debt loan budget spend profit views followers visits yield force load platelets"
)
_UNIT_IN_NAME = re.compile(r"[(\[].+[)\]]$")
_STAMPS = "date datum datetime timestamp stamp unixtime created recorded jd mjd"
_TIMES = f"time ts zeit epoch elapsed {_STAMPS}"
_BIRTHS = r"birth\w* born dob"
_SUBJECTS = (
    "patient subject participant person donor mrn animal mouse specimen sample customer client "
    "user userid account student speaker"
)
_YEAR = re.compile(r"(19|20)\d\d|[a-zA-Z]{3}-\d\d")
_PREFIXED = re.compile(r"[A-Za-z#]+[-_]?\d{3,}")


def text_leak(name: str, distinct: list[str], n_cells: int) -> str:
    """Why `n_cells` of text, with these `distinct` words, are not categories, or else ""."""
    if _mentions(name, _STAMPS) and all(map(_YEAR.search, distinct)):
        return TIME_STAMP
    named = _ID_NAME.fullmatch(name)
    coded = len(distinct) > MAX_CATEGORIES and (named or all(map(_PREFIXED.fullmatch, distinct)))
    varied = 2 * len(distinct) > n_cells and (len(distinct) > 10 or named)
    return FREE_TEXT if coded or varied or len(distinct) == n_cells > 2 else ""


def are_time_stamps(name: str, dates: list[str]) -> bool:
    """True of dates other than birthdays, and of times of day that follow the rows' order."""
    if ":" in next(filter(is_date, dates))[:3]:
        return _in_order(days(dates, day_first=False))
    return not _mentions(name, _BIRTHS)


def number_leak(name: str, column: np.ndarray, rows: np.ndarray) -> str:
    """Why the ascending `rows` of a `column` of numbers are not measurements, or else ""."""
    values = column[rows := rows[np.isfinite(column)[rows]]]
    if len(values) and _count_time(name, values):
        return TIME_STAMP
    return IDENTIFIER if (values == values.round()).all() and _are_codes(name, values, rows) else ""


def is_numbering(name: str, values: np.ndarray) -> bool:
    """Whether a column that was named as the target is plainly an identifier all the same."""
    if (values != values.round()).any():
        return False
    named = INDEX_NAME.fullmatch(name) or _ID_NAME.fullmatch(name)
    return bool(named or (np.diff(np.sort(values)) == 1).all())


def names_subjects(name: str) -> bool:
    """Whether a column of this `name` says whose measurements a row holds, as "patient no" does."""
    words = re.sub(r"(?i)[\W_]*(id|no|nr|num|number|code|name)?[\W_]*$", "", name)
    return words.casefold() in _SUBJECTS.split()


def _count_time(name: str, values: np.ndarray) -> bool:
    """Whether `values` count time since 1970 or since the first row, or are dates as 20241231."""
    low, high = values.min(), values.max()
    if _mentions(name, _TIMES) and _in_order(values):
        # A time that starts again for each sample is a measurement.
        return abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > _NEARLY_ALL
    if _mentions(name, _QUANTITIES) or low == high:
        return False
    if _mentions(name, _STAMPS) and low > 10_000:  # days since 1900 or the like
        return True
    if len(values) < _MIN_ROWS:
        return False
    if 19_000_000 < low < high < 21_000_000:
        month, day = values // 100 % 100, values % 100
        return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())
    first, last = _EPOCH_SECONDS
    return any(first * tick <= low and high < last * tick for tick in (1, 1e3, 1e6, 1e9))


def _are_codes(name: str, values: np.ndarray, rows: np.ndarray) -> bool:
    distinct = np.unique(values)
    if (is_index := bool(INDEX_NAME.fullmatch(name))) or _ID_NAME.fullmatch(name):
        return is_index or len(distinct) > min(len(values) / 2, MAX_CATEGORIES)
    # A sweep in steps of one looks like a numbering, so here the name decides.
    if _mentions(name, _QUANTITIES) or _UNIT_IN_NAME.search(name):
        return False
    return _count_rows(values, rows, distinct) or _look_like_codes(name, values, distinct)


def _count_rows(values: np.ndarray, rows: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether `values` are a running number, which may restart or have been shuffled."""
    in_step = np.abs(np.diff(values)) == np.diff(rows)
    if len(distinct) < len(values):
        return len(distinct) > MAX_CATEGORIES and in_step.mean() >= _NEARLY_ALL
    # Measurements repeat about half as often as they differ by one. A numbering never repeats.
    neighbours = np.diff(distinct) == 1
    crowded = len(values) >= _MIN_ROWS and neighbours.sum() >= min(_MIN_ROWS, 0.4 * len(neighbours))
    return bool(crowded or (len(values) >= 5 and in_step.all()))


def _look_like_codes(name: str, values: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether `values` are long, hardly repeat, and are in order or all of one length."""
    if len(distinct) < max(_MIN_ROWS, _NEARLY_ALL * len(values)):
        return False
    if _CODE_NAME.fullmatch(name):
        return True
    # A measurement that the file was sorted by may begin near zero. Codes begin far from it.
    if _in_order(values) and distinct[0] >= max(100, 10 * np.median(np.diff(distinct))):
        return True
    shortest, longest = (len(f"{max(value, 0):.0f}") for value in distinct[[0, -1]])
    if name == "column 1":  # where a table with no header keeps its codes
        return shortest == longest == 5 or (shortest > 2 and np.median(distinct) >= 100_000)
    return shortest == longest >= 6


def _in_order(values: np.ndarray) -> bool:
    """Whether many different `values` nearly always rise from row to row, or nearly always fall."""
    steps = np.diff(values[~np.isnan(values)])
    rises = steps[steps != 0] > 0
    return len(np.unique(values)) >= _MIN_ROWS and max(rises.mean(), 1 - rises.mean()) > _NEARLY_ALL


def _mentions(name: str, words: str) -> bool:
    """Whether `name`, which may be in camelCase, has one of the space-separated `words`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()
    return bool(re.search(rf"(?<![a-z])({words.replace(' ', '|')})(?![a-z])", name))
