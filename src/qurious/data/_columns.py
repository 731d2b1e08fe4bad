"""What kind of feature a column is, and its cells as numbers."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qurious.data._dates import is_date
from qurious.data._identifiers import (
    MAX_CATEGORIES,
    dates_are_time_stamps,
    is_index_name,
    numbers_are_identifier,
    numbers_are_time_stamps,
    text_is_identifier,
)
from qurious.data._numbers import is_measurement, shared_unit
from qurious.data._table import Table
from qurious.data._text import Text
from qurious.data._words import TRUTH, is_gap
from qurious.errors import InputError

_MANY_ROWS = 10_000
_FREE_TEXT = "an identifier or free text"


@dataclass(frozen=True)
class Column:
    """How one column becomes features. `kind` is "number", "date", "boolean" or "category".

    `fill` stands in for a missing cell, as it did `n_filled` times in the rows that were fitted.
    """

    name: str
    kind: str
    fill: float = 0.0
    n_filled: int = 0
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
            return self._indicators(table.texts[name])
        values = self.values(table, name, np.arange(len(table)))
        return np.where(np.isnan(values), self.fill, values)[:, None]

    def values(self, table: Table, name: str, rows: np.ndarray) -> np.ndarray:
        """The values in `rows`, with NaN for gaps. Any other cell that has no value is an error."""
        if self.kind == "date":
            values = table.days(name, rows, self.day_first)
        elif self.kind == "boolean":
            truth = TRUTH | {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
            codes, distinct = table.texts[name].coded
            values = np.array([truth.get(c.casefold(), np.nan) for c in distinct])[codes[rows]]
        else:
            values = table.numbers(name, rows, self.unit)
        return self.checked(table, name, rows, values)

    def checked(self, table: Table, name: str, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`values`, unless one is infinite or stands for a stray word."""
        unread = rows[~np.isfinite(values)]
        if len(unread) and len(strays := unread[~table.texts[name].gaps[unread]]):
            wanted = {"number": "a finite number", "date": "a date", "boolean": "yes or no"}
            raise table.error(
                name,
                strays[0],
                f"is not {wanted[self.kind]}, as this column's cells must be. "
                "Correct it, or empty the cell to mark it as missing.",
            )
        return values

    def _indicators(self, text: Text) -> np.ndarray:
        codes, distinct = text.words(slice(None))
        places = {category.casefold(): at for at, category in enumerate(self.categories)}
        places |= {category: at for at, category in enumerate(self.categories)}
        found = np.array([places.get(word, places.get(word.casefold(), -1)) for word in distinct])
        # The last row is for a missing or unseen category, which favours none of the others.
        n = len(self.categories)
        rows = np.array([[0.0], [1.0], [0.5]]) if n == 2 else np.eye(n + 1, n)
        return rows[found].take(codes, axis=0)


def fit_column(table: Table, name: str, rows: np.ndarray, keep: bool) -> Column | str:
    """How to encode a column, or why it is no feature. `rows` are ascending."""
    text = table.texts[name]
    if (
        len(rows) > _MANY_ROWS
        and text.plain is None
        and _sample_is_free_text(table, name, rows, keep)
    ):
        return _FREE_TEXT
    values = table.numbers(name, rows)
    if (gaps := text.gaps[rows]).all():
        return "empty"
    column = Column(name, "number")
    if (stray := np.isnan(values) & ~gaps).any():
        strays = text.at(rows[stray]).tolist()
        if is_index_name(name) and not keep:
            return "an identifier"
        if not _mostly_numbers(values, strays):
            found = _other_kind(table, name, rows, values, strays)
            if found is None:
                _refuse_measurements(table, name, rows, strays, keep)
                return _fit_categories(name, *text.words(rows), keep)
            column, values = found, found.values(table, name, rows)
    known = ~np.isnan(values)
    if not keep and known.any() and np.isfinite(present := values[known]).all():
        if column.kind == "date" and dates_are_time_stamps(name, present):
            return "a time stamp"
        if column.kind == "number" and numbers_are_time_stamps(name, present):
            return "a time stamp"
        title = "id" if name == "column 1" and table.has_header else name  # an unnamed index
        if column.kind == "number" and numbers_are_identifier(title, present, rows[known]):
            return "an identifier"
    column.checked(table, name, rows, values)
    return replace(column, fill=float(np.median(values[known])), n_filled=int((~known).sum()))


def _sample_is_free_text(table: Table, name: str, rows: np.ndarray, keep: bool) -> bool:
    """Spare a long column of names or remarks from being read cell by cell.

    Were its words used even twice each, this sample would repeat a hundred of them or more.
    """
    drawn = np.sort(np.random.default_rng(0).choice(rows, int(20 * len(rows) ** 0.5), False))
    text = table.texts[name].take(drawn)
    codes, words = text.words(slice(None))
    n_present = int((words != "")[codes].sum())
    if 2 * n_present > len(drawn) and n_present - len(words) < 30:
        with suppress(InputError):  # the whole column shows which row is the first at fault
            sample = replace(table, texts={name: text}, lines=table.lines[drawn])
            return fit_column(sample, name, np.arange(len(drawn)), keep) == _FREE_TEXT
    return False


def _other_kind(
    table: Table, name: str, rows: np.ndarray, values: np.ndarray, strays: list[str]
) -> Column | None:
    """Dates, booleans or numbers with a unit, if that is what the cells that are no numbers are."""
    n_present = len(strays) + int((~np.isnan(values)).sum())
    sample = strays[:200]
    if 2 * len(strays) > n_present and sum(map(is_date, sample)) > 0.8 * len(sample):
        # Dotted dates always start with the day, so they say nothing about a later file's 1/2/24.
        dotted = sample[0].count(".") > 1
        return Column(name, "date", day_first=None if dotted else table.day_order(name))
    # Beside "yes", a word such as "none" or "unknown" is an answer, and so a category.
    answers = {word.casefold() for word in table.texts[name].words(rows)[1] if word[:1].isalpha()}
    if sample[0].casefold() in TRUTH and _is_boolean(values, answers):
        return Column(name, "boolean")
    unit = shared_unit(sample)
    if (
        unit
        and 2 * len(strays) > n_present
        and np.isfinite(table.numbers(name, rows, unit)).sum() > 0.8 * n_present
    ):
        return Column(name, "number", unit=unit)
    return None


def _refuse_measurements(
    table: Table, name: str, rows: np.ndarray, strays: list[str], keep: bool
) -> None:
    """Numbers with bounds or mixed units must not pass for free text, or for many categories."""
    distinct = [cell for cell in pd.unique(table.texts[name].at(rows[:1000])) if not is_gap(cell)]
    if not keep and len(distinct) > 10 and np.mean([*map(is_measurement, distinct)]) > 0.8:
        raise table.error(
            name,
            int(np.argmax(table.text(name) == strays[0])),
            "is not a plain number, though this column holds measurements. Write them all as "
            "numbers in one unit, or set ignore to leave the column out.",
        )


def _mostly_numbers(values: np.ndarray, strays: list[str]) -> bool:
    """True of measurements with a slip, but not of the categories 2, 3, 4 and "5 or more"."""
    known = values[~np.isnan(values)]
    if len(known) >= 19 * len(strays) or len(strays) == 1 < len(known):
        return True
    measured = len(np.unique(known)) > MAX_CATEGORIES or bool((known != known.round()).any())
    return len(known) > len(strays) and len(set(strays)) <= 5 and measured


def _is_boolean(values: np.ndarray, spellings: set[str]) -> bool:
    """Lone letters count only in their pairs, since F and N are categories too."""
    paired = spellings in ({"y", "n"}, {"t", "f"}) or any(len(word) > 1 for word in spellings)
    bits = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
    return spellings <= TRUTH.keys() and paired and bits


def _fit_categories(name: str, codes: np.ndarray, words: np.ndarray, keep: bool) -> Column | str:
    counts = dict(zip(words, np.bincount(codes).tolist(), strict=True))
    n_gaps = counts.pop("", 0)
    if not keep and text_is_identifier(name, list(counts), len(codes) - n_gaps):
        return _FREE_TEXT
    # One word and gaps is a column of ticks; one word once is a remark.
    if len(counts) < 2 and not (n_gaps and len(codes) - n_gaps > 1):
        return "constant"
    commonest = sorted(counts, key=lambda word: (-counts[word], word))[:MAX_CATEGORIES]
    return Column(name, "category", categories=tuple(sorted(commonest)))
