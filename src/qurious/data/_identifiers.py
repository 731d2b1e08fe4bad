"""Recognise identifiers and time stamps, without looking at the labels.

Rows are often numbered or recorded one class after another. A model that saw such a column would
score well on held-out rows and learn nothing that holds for new ones.
"""

import re

import numpy as np

from qurious.data._dates import days, is_clock, is_date

# Fewer rows than this can look ordered, or alike in length, by chance.
_MIN_ROWS = 15
# A column with more distinct values than this is no set of categories.
MAX_CATEGORIES = 32
# Real files repeat a few codes, and hold a few rows that were added out of order.
_NEARLY_ALL = 0.8
# Seconds since 1970, from the year 2000 to 2040.
_EPOCH_SECONDS = (946_684_800, 2_208_988_800)


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(words.split())})(?![a-z])")


_INDEX_NAME = re.compile(r"id|unnamed: \d+|level_0|row ?names?|\.\.\.1|#", re.I)
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|uuid|idx|accession|barcode|identifier|mrn)([\W_].*)?|index|(?-i:.*[a-z]I[dD])|"
    r".*\b(no|nr)\.?|(row|line|case|sample|specimen|subject|patient|participant|record|serial|run|"
    r"trial|entry|customer|obs|observation|item|key|ref|reference|ticket|invoice|account)"
    r"([\W_]*(code[\W_]*)?(no\.?|nr\.?|num|number|id|code|#)?)",
    re.I,
)
_CODE_NAME = re.compile(r".(?<![a-z])(code|number|num)$|^(code|lot|batch)$")
_QUANTITY_NAME = _any_word(
    "age years? days? dose counts? size length width height weight mass depth distance area volume "
    "angle temp temperature pressure voltage power energy intensity frequency wavelength score "
    "rank income salary price cost amount value balance revenue sales total population duration "
    "altitude elevation easting northing mileage bytes hz pa of reynolds atomic copy wave"
)
_UNIT_IN_NAME = re.compile(r"[(\[].+[)\]]$")
_STAMP_NAME = _any_word("date datum datetime timestamp stamp unixtime created recorded jd mjd")
_TIME_NAME = _any_word("time ts zeit epoch elapsed")
_BIRTH_NAME = _any_word(r"birth\w* born dob")
_PREFIXED_CODE = re.compile(r"[A-Za-z#]+[-_]?\d{3,}")


def is_index_name(name: str) -> bool:
    """Whether the name alone shows an identifier, even one that restarts or repeats."""
    return _INDEX_NAME.fullmatch(name) is not None


def text_is_identifier(name: str, distinct: list[str], n_cells: int) -> bool:
    """Whether `n_cells` of text, with these `distinct` words, are not categories."""
    named = _ID_NAME.fullmatch(name)
    if len(distinct) > MAX_CATEGORIES and (named or all(map(_PREFIXED_CODE.fullmatch, distinct))):
        return True
    varied = 2 * len(distinct) > n_cells and (len(distinct) > 10 or named)
    return bool(varied) or len(distinct) == n_cells > 2


def dates_are_time_stamps(name: str, cells: list[str]) -> bool:
    """True of dates other than birthdays, and of times of day that follow the rows' order."""
    if is_clock(next(filter(is_date, cells))):
        return _in_order(days(cells, day_first=False))
    return not _BIRTH_NAME.search(_words(name))


def numbers_are_time_stamps(name: str, values: np.ndarray) -> bool:
    """Whether `values`, in the rows' order, count time since 1970 or since the first row."""
    words = _words(name)
    if _TIME_NAME.search(words) and _in_order(values):
        # A time that starts again for each sample is a measurement.
        return abs(np.corrcoef(values, np.arange(len(values)))[0, 1]) > _NEARLY_ALL
    if _QUANTITY_NAME.search(words) or values.min() == values.max():
        return False
    if _STAMP_NAME.search(words) and values.min() > 10_000:  # days since 1900 or the like
        return True
    if len(values) < _MIN_ROWS:
        return False
    first, last = _EPOCH_SECONDS
    return _are_compact_dates(values) or any(
        first <= values.min() / per_second and values.max() / per_second < last
        for per_second in (1, 1e3, 1e6, 1e9)
    )


def numbers_are_identifier(name: str, values: np.ndarray, rows: np.ndarray) -> bool:
    """Whether `values`, found in the ascending `rows`, are codes and not measurements."""
    if (values != values.round()).any():
        return False
    distinct = np.unique(values)
    if is_index_name(name):
        return True
    if _ID_NAME.fullmatch(name):
        return 2 * len(distinct) > len(values) or len(distinct) > MAX_CATEGORIES
    # A sweep in steps of one looks like a numbering, so here the name decides.
    if _QUANTITY_NAME.search(_words(name)) or _UNIT_IN_NAME.search(name):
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
    if _CODE_NAME.search(_words(name)):
        return True
    if distinct[0] < 100:
        return False
    # A measurement that the file was sorted by may begin near zero. Codes begin far from it.
    if _in_order(values) and distinct[0] > 10 * np.median(np.diff(distinct)):
        return True
    shortest, longest = (len(f"{value:.0f}") for value in distinct[[0, -1]])
    if name == "column 1":  # where a table with no header keeps its codes
        return shortest == longest == 5 or np.median(distinct) >= 100_000
    return shortest == longest >= 6


def _in_order(values: np.ndarray) -> bool:
    """Whether many different `values` nearly always rise from row to row, or nearly always fall."""
    steps = np.diff(values)
    rises = steps[steps != 0] > 0
    return len(np.unique(values)) >= _MIN_ROWS and max(rises.mean(), 1 - rises.mean()) > _NEARLY_ALL


def _are_compact_dates(values: np.ndarray) -> bool:
    """Whether all `values` read as dates such as 20241231."""
    if not 19_000_000 < values.min() <= values.max() < 21_000_000:
        return False
    month, day = values // 100 % 100, values % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _words(name: str) -> str:
    """`name` in lower case, with camelCase split into words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()
