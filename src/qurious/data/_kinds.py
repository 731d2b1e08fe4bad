"""Decide from a column's cells what kind of feature it is, or why it is none."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from qurious.data._columns import Column, usual_span
from qurious.data._dates import is_date
from qurious.data._identifiers import (
    MAX_CATEGORIES,
    dates_are_time_stamps,
    is_index_name,
    numbers_are_identifier,
    numbers_are_time_stamps,
    text_is_identifier,
)
from qurious.data._notation import day_order, decimal_mark, read_numbers, symbols
from qurious.data._numbers import is_measurement, shared_unit
from qurious.data._table import Table
from qurious.data._text import Text
from qurious.data._words import TRUTH, is_gap

# So many cells show what a column is, if this share of them agree. The rest are then slips.
_SAMPLE, _MOST = 200, 0.8
_FREE_TEXT = "an identifier or free text"


def fit_column(
    table: Table, name: str, rows: np.ndarray, keep: bool, categorical: bool
) -> Column | str:
    """How to encode a column, or why it is no feature. `rows` are ascending."""
    text = table.texts[name]
    if name in table.added_columns and not keep:
        return "a result of qurious"
    if text.plain is None and not (keep or categorical) and _is_long_free_text(text):
        return _FREE_TEXT
    if text.gaps[rows].all():
        return "empty"
    if categorical:
        return _fit_categories(table, name, rows, keep=True)
    if is_index_name(name) and text.plain is None and not keep:
        return "an identifier"
    if (column := _find_kind(table, name, rows)) is None:
        _refuse_measurements(table, name, rows)
        return _fit_categories(table, name, rows, keep)
    if column.kind == "date" and not keep and dates_are_time_stamps(name, text.take(rows).cells()):
        return "a time stamp"
    values = column.parse(table, name, [])[rows]
    column.refuse_words(table, name, rows[~np.isfinite(values)])
    present = values[known := ~np.isnan(values)]
    if column.kind == "number" and not keep:
        if numbers_are_time_stamps(name, present):
            return "a time stamp"
        # An index has no name. A table that had no header at all has a "column 2" as well.
        unnamed = name == "column 1" and "column 2" not in table.columns and table.has_header
        if numbers_are_identifier("id" if unnamed else name, present, rows[known]):
            return "an identifier"
    ordered, n_filled = np.sort(present), len(rows) - len(present)
    median = float(ordered[[(len(ordered) - 1) // 2, len(ordered) // 2]].mean())
    column = replace(column, fill=median, n_filled=n_filled, span=usual_span(ordered))
    return replace(column, missing_share=n_filled / len(rows))


def _is_long_free_text(text: Text) -> bool:
    """Spare a long column of names or remarks from being read cell by cell."""
    codes, distinct = text.coded
    hardly_repeats = len(distinct) > _MOST * len(codes) > 10 * _SAMPLE
    return hardly_repeats and not any(is_measurement(c) or is_date(c) for c in distinct[:_SAMPLE])


def _find_kind(table: Table, name: str, rows: np.ndarray) -> Column | None:
    """A column of numbers, dates or booleans with its notation, or None for other text."""
    text, values = table.texts[name], read_numbers(table, name)[rows]
    known, unit = values[~np.isnan(values)], ""
    words = [] if text.plain is not None else text.take(rows[np.isnan(values)]).cells()
    if (words := [word for word in words if not is_gap(word)]) and not _mostly_numbers(
        known, words
    ):
        sample, mostly_words = words[:_SAMPLE], len(words) > len(known)
        if mostly_words and sum(map(is_date, sample)) > _MOST * len(sample):
            # Dotted dates always start with the day, so they say nothing about a later 1/2/24.
            dotted = sample[0].count(".") > 1
            return Column(name, "date", day_first=None if dotted else day_order(table, name))
        if sample[0].casefold() in TRUTH and _is_boolean(known, text.words(rows)[1]):
            return Column(name, "boolean")
        if not (mostly_words and (unit := shared_unit(sample))):
            return None
        n_read = np.isfinite(read_numbers(table, name, unit)[rows]).sum()
        if n_read <= _MOST * (len(words) + len(known)):
            return None
    signs = Counter(filter(None, symbols(text).tolist()))
    symbol = signs.most_common(1)[0][0] if signs else ""
    return Column(name, "number", unit=unit, symbol=symbol, decimal=decimal_mark(table, name))


def _mostly_numbers(known: np.ndarray, words: list[str]) -> bool:
    """True of measurements with a slip, but not of the categories 2, 3, 4 and "5 or more"."""
    if len(words) <= 0.05 * (len(known) + len(words)) or len(words) == 1 < len(known):
        return True
    measured = len(np.unique(known)) > MAX_CATEGORIES or bool((known != known.round()).any())
    return len(known) > len(words) and len(set(words)) <= 5 and measured


def _is_boolean(known: np.ndarray, distinct: np.ndarray) -> bool:
    """Beside "yes", "none" is an answer, and so a category. So are F and N, outside their pairs."""
    words = {word.casefold() for word in distinct if word[:1].isalpha()}
    paired = words in ({"y", "n"}, {"t", "f"}) or any(len(word) > 1 for word in words)
    return words <= TRUTH.keys() and paired and bool(np.isin(known, (0, 1)).all())


def _refuse_measurements(table: Table, name: str, rows: np.ndarray) -> None:
    """Numbers with bounds or mixed units must not pass for free text, or for many categories."""
    codes, distinct = table.texts[name].coded
    cells = [cell for cell in distinct[pd.unique(codes[rows])[:_SAMPLE]] if not is_gap(cell)]
    varied = len(cells) > min(10, max(len(rows) / 2, 4))  # a few doses or bands are categories
    if varied and sum(map(is_measurement, cells)) > _MOST * len(cells):
        raise table.error(
            name,
            int(np.argmax(np.isnan(read_numbers(table, name)) & ~table.texts[name].gaps)),
            "is not a plain number, though this column holds measurements. Write them all as "
            "numbers in one unit, or set ignore to leave the column out.",
        )


def _fit_categories(table: Table, name: str, rows: np.ndarray, keep: bool) -> Column | str:
    codes, words = table.texts[name].words(rows)
    counts = dict(zip(words, np.bincount(codes).tolist(), strict=True))
    n_gaps = counts.pop("", 0)
    if not keep and text_is_identifier(name, list(counts), len(rows) - n_gaps):
        return _FREE_TEXT
    # One word and gaps is a column of ticks; one word once is a remark.
    if len(counts) < 2 and not (n_gaps and len(rows) - n_gaps > 1):
        return "constant"
    commonest = sorted(counts, key=lambda word: (-counts[word], word))[:MAX_CATEGORIES]
    categories = tuple(sorted(commonest))
    return Column(name, "category", categories=categories, missing_share=n_gaps / len(rows))
