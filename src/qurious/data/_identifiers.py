"""Columns that only name the rows. In a file sorted by class they would give the label away."""

import re

import numpy as np

_INDEX_NAME = re.compile(r"id|unnamed: \d+|level_0|row ?names?|\.\.\.1|#", re.I)
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|uuid|idx)([\W_].*)?|index|(?-i:.*[a-z]I[dD])|.*\b(no|nr)\.?|"
    r"(row|line|case|sample|specimen|subject|patient|participant|record|serial|run|trial|entry|"
    r"customer|obs|observation|item|key)([\W_]*(code[\W_]*)?(no\.?|nr\.?|num|number|id|code|#)?)",
    re.I,
)
# A sweep in steps of one looks like a numbering, so a quantity's name or a [unit] decides.
_QUANTITY_NAME = re.compile(
    r"(.*[\W_])?(age|year|days?|dose|count|size|length|width|height|weight|mass|depth|distance|"
    r"angle|temp|temperature|voltage|power|wavelength|score|rank)([\W_].*)?|.*[(\[].+[)\]]",
    re.I,
)


def is_index_name(name: str) -> bool:
    """Whether the name alone shows an identifier, even one that restarts or repeats."""
    return _INDEX_NAME.fullmatch(name) is not None


def text_names_rows(name: str, n_distinct: int, n_present: int) -> bool:
    """Whether a text column has too few repeats to be categories."""
    varied = 2 * n_distinct > n_present and (n_distinct > 10 or _ID_NAME.fullmatch(name))
    return bool(varied) or n_distinct == n_present > 2


def numbers_name_rows(name: str, values: np.ndarray, rows: np.ndarray, unnamed: bool) -> bool:
    """Whether `values`, found in the ascending `rows`, are a numbering and not a measurement."""
    if not np.isfinite(values).all() or (values != values.round()).any():
        return False
    if unnamed or is_index_name(name):
        return True
    distinct = np.unique(values)
    if _ID_NAME.fullmatch(name):
        return 2 * len(distinct) > len(values) or len(distinct) > 32
    if len(distinct) < len(values) or _QUANTITY_NAME.fullmatch(name):
        return False
    in_step = len(values) >= 5 and 0 in (np.ptp(values - rows), np.ptp(values + rows))
    # Measured counts that crowd this closely would repeat; a numbering, even shuffled, does not.
    return bool(in_step or (len(values) >= 15 and np.mean(np.diff(distinct) == 1) >= 0.4))
