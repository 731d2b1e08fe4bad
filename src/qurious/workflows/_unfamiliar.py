"""Find the new rows that are unlike any that a model learnt from.

A classifier gives a confident answer to any numbers at all, so this is checked before it is asked.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from qurious.data import Column, Preprocessor, Table
from qurious.errors import InputError

# With fewer rows, a fault in all of them may still be the rows' own and not the column's.
_MIN_ROWS = 3
_MOST_FAULTS = 5  # in one message
_UNIT_ADVICE = " Check the units and the decimal mark, or train on rows like these."


def find_warnings(
    table: Table, preprocessor: Preprocessor, values: Mapping[str, NDArray]
) -> NDArray[np.object_]:
    """For each row of `table`, why it can have no confidence, or else "".

    `values` are from `preprocessor.read`. Raises InputError where a whole column is at fault.
    """
    n_rows = len(next(iter(values.values())))
    warnings, n_missing = np.full(n_rows, "", dtype=object), np.zeros(n_rows, int)
    faults, empty, n_usually_filled, advice = [], [], 0, ""
    for column in preprocessor.columns:
        if column.missing_share is None:  # the model file has no record of the training data
            continue
        cells = values[column.name]
        missing, unfamiliar = np.isnan(cells), column.is_unfamiliar(cells)
        # In a column of ticks, with one category, an empty cell is an answer.
        if column.missing_share < 0.5 and len(column.categories) != 1:
            n_usually_filled += 1
            n_missing += missing
            empty += [repr(column.name)] * bool(missing.all())
        if column.kind == "category":
            reason, most = "has a category that the model has not seen", (~missing).sum() - 1
        else:
            reason, most = "is far outside the range that the model learnt", (~missing).sum() / 2
        if unfamiliar.sum() >= _MIN_ROWS and unfamiliar.sum() > most:
            faults.append(_describe(column, cells[unfamiliar]))
            advice = advice if column.span is None else _UNIT_ADVICE
        warnings[unfamiliar] = f"{column.name} {reason}"
    if empty and n_rows >= _MIN_ROWS:
        faults.append(f"The model needs values in {', '.join(empty)}, but every cell is empty.")
    if faults:
        more = " More columns are at fault." * (len(faults) > _MOST_FAULTS)
        raise InputError(
            f"{table.name} is unlike the training data.{position_advice(table)} "
            f"{' '.join(faults[:_MOST_FAULTS])}{more}{advice}"
        )
    warnings[2 * n_missing > n_usually_filled] = "most of the row's values are missing"
    return warnings


def position_advice(table: Table) -> str:
    """A sentence, after a space, on the likeliest fault of a table with no header, if it is one."""
    return (
        " The file has no header, so its columns were matched by position and may be out of place. "
        "Put them in the training table's order, or add a header row."
    ) * (not table.has_header)


def _describe(column: Column, cells: NDArray) -> str:
    if column.span is None:
        known = ", ".join(map(repr, column.categories))
        return f"Column {column.name!r} has none of the model's categories: {known}. Use those."
    low, high, middle = (_shown(column, value) for value in (*column.span, np.median(cells)))
    return (
        f"Column {column.name!r} has values around {middle}, but the model learnt from {low} to "
        f"{high}."
    )


def _shown(column: Column, value: float) -> str:
    if column.kind == "date":
        return str(np.datetime64(int(value), "D"))
    return f"{value:,g}" if column.symbol != "%" else f"{100 * value:g}%"
