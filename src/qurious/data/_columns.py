"""What kind of feature a column is, and its cells as numbers."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qurious.data._dates import is_date
from qurious.data._numbers import shared_unit
from qurious.data._table import Table
from qurious.data._words import TRUTH, is_gap, words

MAX_CATEGORIES = 32
_INDEX_NAME = re.compile(r"unnamed: \d+|index|level_0|row ?names?|id|\.\.\.1|#", re.I)
_ID_NAME = re.compile(
    r"(.*[\W_])?(id|uuid|idx)([\W_].*)?|(?-i:.*[a-z]I[dD])|.*\b(no|nr)\.?|"
    r"(row|line|case|sample|specimen|subject|patient|participant|record|serial|run|trial|entry|"
    r"customer|obs|observation|item|key)([\W_]*(code[\W_]*)?(no\.?|nr\.?|num|number|id|code|#)?)",
    re.I,
)


@dataclass(frozen=True)
class Column:
    """How one column becomes features. `kind` is "number", "date", "boolean" or "category"."""

    name: str
    kind: str
    fill: float = 0.0
    categories: tuple[str, ...] = ()
    unit: str = ""
    day_first: bool | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name, or one for each category. Two categories need only one feature."""
        if self.kind != "category":
            return (self.name,)
        shown = self.categories[1:] if len(self.categories) == 2 else self.categories
        return tuple(f"{self.name}={category}" for category in shown)

    def encode(self, table: Table, name: str) -> np.ndarray:
        """The features, one row for each row, from the column that `table` calls `name`."""
        if self.kind == "category":
            return self._indicators(table.text(name))
        values = self.values(table, name, np.arange(len(table)))
        return np.where(np.isnan(values), self.fill, values)[:, None]

    def values(self, table: Table, name: str, rows: np.ndarray) -> np.ndarray:
        """The values in `rows`, with NaN for gaps. Any other cell that has no value is an error."""
        if self.kind == "date":
            values = table.days(name, rows, self.day_first)
        elif self.kind == "boolean":
            truth = TRUTH | {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
            values = np.array([truth.get(c.casefold(), np.nan) for c in table.text(name)[rows]])
        else:
            values = table.numbers(name, rows, self.unit)
        return self.checked(table, name, rows, values)

    def checked(self, table: Table, name: str, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`values`, unless one is infinite or stands for a stray word."""
        for at in np.flatnonzero(~np.isfinite(values)):
            if not is_gap(table.text(name)[rows[at]]):
                wanted = {"number": "a finite number", "date": "a date", "boolean": "yes or no"}
                raise table.error(
                    name,
                    rows[at],
                    f"is not {wanted[self.kind]}, as this column's cells must be. "
                    "Correct it, or empty the cell to mark it as missing.",
                )
        return values

    def _indicators(self, cells: np.ndarray) -> np.ndarray:
        codes, distinct = pd.factorize(words(cells))
        places = {category.casefold(): at for at, category in enumerate(self.categories)}
        places |= {category: at for at, category in enumerate(self.categories)}
        found = np.array([places.get(word, places.get(word.casefold(), -1)) for word in distinct])
        # The last row is for a missing or unseen category, which favours none of the others.
        n = len(self.categories)
        rows = np.array([[0.0], [1.0], [0.5]]) if n == 2 else np.eye(n + 1, n)
        return rows[found[codes]]


def fit_column(table: Table, name: str, rows: np.ndarray, keep: bool) -> tuple[Column | str, int]:
    """The column's kind, or why it is no feature; and its number of gaps. `rows` are ascending."""
    cells = table.text(name)[rows]
    column, values = Column(name, "number"), table.numbers(name, rows)
    unread = cells[np.isnan(values)]
    gaps = {cell for cell in set(unread) if is_gap(cell)}
    strays = [cell for cell in unread if cell not in gaps]
    n_gaps = len(unread) - len(strays)
    if n_gaps == len(rows):
        return "empty", n_gaps
    if not keep and name.casefold() == "id":
        return "an identifier", 0
    if strays and not _mostly_numbers(values, strays):
        n_present = len(rows) - n_gaps
        sample = strays[:200]
        if 2 * len(strays) > n_present and sum(map(is_date, sample)) > 0.8 * len(sample):
            column = Column(name, "date", day_first=table.day_order(name))
            values = table.days(name, rows)
        elif all(cell.casefold() in TRUTH for cell in set(strays)) and _is_boolean(values, strays):
            column = Column(name, "boolean")
            values = column.values(table, name, rows)
        elif (unit := shared_unit(np.array(sample, dtype=object))) and (
            np.isfinite(values := table.numbers(name, rows, unit)).sum() > 0.8 * n_present
        ):
            column = Column(name, "number", unit=unit)
        else:
            return _fit_categories(name, cells, keep)
    known = ~np.isnan(values)
    index = name == "column 1" and table.has_header
    if (
        not keep
        and column.kind == "number"
        and _numbers_rows(name, values[known], rows[known], index)
    ):
        return "an identifier", 0
    column.checked(table, name, rows, values)
    return replace(column, fill=float(np.median(values[known]))), n_gaps


def _mostly_numbers(values: np.ndarray, strays: list[str]) -> bool:
    """True of measurements with a slip, but not of the categories 2, 3, 4 and "5 or more"."""
    known = values[~np.isnan(values)]
    if len(known) >= 19 * len(strays) or len(strays) == 1 < len(known):
        return True
    measured = len(np.unique(known)) > MAX_CATEGORIES or bool((known % 1).any())
    return len(known) > len(strays) and len(set(strays)) <= 5 and measured


def _is_boolean(values: np.ndarray, strays: list[str]) -> bool:
    """Lone letters count only in their pairs, since F and N are categories too."""
    letters = {cell.casefold() for cell in set(strays) if len(cell) == 1}
    paired = letters in ({"y", "n"}, {"t", "f"}) or len(letters) < len(
        {c.casefold() for c in set(strays)}
    )
    return paired and bool(np.isin(values[~np.isnan(values)], (0, 1)).all())


def _fit_categories(name: str, cells: np.ndarray, keep: bool) -> tuple[Column | str, int]:
    counts = Counter(words(cells))
    n_gaps = counts.pop("", 0)
    n_present = len(cells) - n_gaps
    varied = 2 * len(counts) > n_present and (len(counts) > 10 or _ID_NAME.fullmatch(name))
    if not keep and (varied or len(counts) == n_present > 2):
        return "an identifier or free text", 0
    if len(counts) < 2:
        if not (counts and n_gaps):
            return "the same in every row", 0
        return Column(name, "category", categories=tuple(counts)), 0  # a tick or nothing
    commonest = sorted(counts, key=lambda word: (-counts[word], word))[:MAX_CATEGORIES]
    return Column(name, "category", categories=tuple(sorted(commonest))), n_gaps


def _numbers_rows(name: str, values: np.ndarray, rows: np.ndarray, unnamed: bool) -> bool:
    """Whether whole numbers name the rows, and so would give away the label in a sorted file."""
    if not np.isfinite(values).all() or (values % 1).any():
        return False
    distinct = np.unique(values)
    if unnamed or (_INDEX_NAME.fullmatch(name) and name.casefold() != "index"):
        return True
    if _ID_NAME.fullmatch(name) or _INDEX_NAME.fullmatch(name):
        return 2 * len(distinct) > len(values) or len(distinct) > MAX_CATEGORIES
    if len(distinct) < len(values):
        return False
    in_step = len(values) >= 5 and np.ptp(values - rows) == 0
    # Measured counts that crowd this closely would repeat; numbering, even shuffled, does not.
    return bool(in_step or (len(values) >= 15 and np.mean(np.diff(distinct) == 1) >= 0.4))
