"""Tell the header from the titles above it, and from the units and data below it."""

import re

import numpy as np

from qurious.data._numbers import is_number, number
from qurious.data._survey import HEAD, Survey, is_value

_UNIT = re.compile(r"[(\[].*[)\]]|\D{0,12}|1/\w+|\S{1,6}[23]")


def top_row(survey: Survey, rows: np.ndarray) -> int:
    """The header, or the first row of data if there is none."""
    head = rows[:HEAD]
    wide = head[2 * survey.counts[head] > survey.width]
    if not survey.numeric.any():
        return int(next(row for row in wide if survey.counts[row] >= survey.width))
    candidates, run = [], 0
    for row in wide:
        values, words = survey.count_values(row)
        run = run + 1 if values > words and survey.counts[row] >= survey.width else 0
        if run == 3:  # so many rows of values in a row show that the data has begun
            break
        if words > values:
            candidates.append(row)
    # A header names every used column, except perhaps an index, and seldom holds a number.
    named = survey.filled[candidates][:, survey.used]
    named[:, :1] |= named[:, 1:].all(axis=1, keepdims=True)
    scores = named.sum(axis=1) - [0.5 * any(map(is_value, survey.grid.row(r))) for r in candidates]
    if not candidates or 2 * scores.max() < survey.used.sum():
        return _first_of_data(survey, wide, head)
    best = np.array(candidates)[scores == scores.max()]
    top = next((row for row in best if not _is_remark(survey, row, rows)), best[-1])
    wider = wide[(wide < top) & (survey.counts[wide] > survey.counts[top])]
    return int(wider[0] if len(wider) and survey.count_values(wider[0])[0] else top)


def _first_of_data(survey: Survey, wide: np.ndarray, head: np.ndarray) -> int:
    """The first row with values and no words among them, however many cells it lacks."""
    for row in head[head < wide[0]]:
        values, words = survey.count_values(row)
        if values and not words and not survey.grid.columns[0].cell(row).endswith(":"):
            return int(row)
    return int(wide[0])


def _is_remark(survey: Survey, row: int, rows: np.ndarray) -> bool:
    """Whether `row` is a remark as wide as the table, as "Operator:,Ada" may be."""
    after = rows[min(int(np.searchsorted(rows, row)) + 1, len(rows) - 1)]
    values, words = survey.count_values(after)
    gap = survey.grid.lines[after] - survey.grid.lines[row] > 1
    names_follow = not values and not is_units(survey, after) and (gap or words > 1)
    return bool(names_follow or survey.grid.columns[0].cell(row).endswith(":"))


def is_units(survey: Survey, row: int) -> bool:
    """Whether `row` gives the units of the columns, as the line under a header may."""
    values, words = survey.count_values(row)
    cells = [cell for cell in survey.grid.row(row, survey.numeric) if cell]
    if cells and not "".join(survey.grid.row(row)).strip("-=:"):  # or a rule, as in Markdown
        return True
    if values or not words or not all(map(_UNIT.fullmatch, cells)):
        return False
    if any(cell.startswith(("(", "[")) for cell in cells) or len(set(cells)) < len(cells):
        return True
    # Text columns have no unit. With one word only, it may be a slip in a row of data.
    return words > 1 and not all(len(cell) > 1 for cell in survey.grid.row(row, survey.text))


def is_header(survey: Survey, rows: np.ndarray) -> bool:
    """Whether the first of `rows` holds names."""
    row, below = rows[0], rows[1:5000]
    values, words = survey.count_values(row)
    if words > values or not len(below):
        return not values or words > values
    is_new = []  # for each column of categories, whether its first cell never comes again
    for column in np.flatnonzero(survey.text).tolist():
        seen = set(survey.grid.column(column, below))
        if 2 * len(seen) <= len(below):
            is_new.append(survey.grid.columns[column].cell(row) not in seen | {""})
    if not survey.numeric.any():
        return 2 * sum(is_new) >= len(is_new)
    # Names may be numbers: pandas' 0, 1, 2, or wavelengths in order beside a named label.
    names = np.array([number(cell) for cell in survey.grid.row(row) if is_number(cell)])
    steps = np.diff(names[np.isfinite(names)])
    if len(names) > 2 and names[0] == 0 and (steps == 1).all():
        return True
    ordered = bool((steps > 0).all() or (steps < 0).all())
    return ordered and (words > 0 or (len(names) > 1 and bool(is_new) and all(is_new)))
