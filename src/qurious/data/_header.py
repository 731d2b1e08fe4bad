"""Tell the header from the titles above it, and from the units and data below it."""

import re
from itertools import compress

import numpy as np

from qurious.data._dates import is_date
from qurious.data._grid import Grid
from qurious.data._numbers import is_number, number
from qurious.data._words import is_gap

# Titles and footers take fewer lines than this.
HEAD = 200
# The rows that are examined, and the columns at each end, which is where names and labels stand.
_N_ROWS, _N_COLUMNS = 30, 100
_UNIT = re.compile(r"[(\[].*[)\]]|\D{0,12}|1/\w+|\S{1,6}[23]")


def is_value(cell: str) -> bool:
    """Whether `cell` is a number or a date."""
    return is_number(cell) or is_date(cell)


class Survey:
    """Which columns are `used`, which hold values (`numeric`) or `text`, and a row's `width`.

    It samples the second half of the first `rows`, below any title, and compares other lines to it.
    """

    def __init__(self, grid: Grid, rows: np.ndarray) -> None:
        self.grid, self.head = grid, rows[:HEAD]
        counts = grid.counts[self.head]
        # The third widest row, so that neither many titles nor a broken row sets the scale.
        wide = self.head[2 * counts > np.sort(counts)[-3 if len(counts) > 6 else -1]]
        wide = wide if len(wide) > 1 else self.head
        body = wide[len(wide) // 2 :][:_N_ROWS]
        self.width = float(np.median(grid.counts[body]))
        self.used = 2 * grid.filled[body].sum(axis=0) >= len(body)
        self.numeric, self.text = np.zeros((2, len(self.used)), bool)
        columns = np.flatnonzero(grid.filled[body].any(axis=0))
        for column in np.union1d(columns[:_N_COLUMNS], columns[-_N_COLUMNS:]):
            values, words = _count(grid.columns[column].cells(body))
            self.numeric[column] = values > words
            self.text[column] = self.used[column] and values <= words

    def count(self, row: int) -> tuple[int, int]:
        """How many values, and how many words, `row` has in the columns that hold values."""
        return _count(self.grid.row(row, self.numeric))

    def top_row(self) -> int:
        """The header, or the first row of data if there is none."""
        grid, head = self.grid, self.head
        wide, is_full = head[2 * grid.counts[head] > self.width], grid.counts >= self.width
        if not self.numeric.any():
            return int(wide[is_full[wide]][0])
        scores, run = {}, 0
        for row in wide.tolist():
            values, words = self.count(row)
            run = run + 1 if values > words and is_full[row] else 0
            if run == 3:  # so many rows of values in a row show that the data has begun
                break
            if words > values:
                # A header names every used column, except perhaps an index, and has few numbers.
                named = grid.filled[row, self.used]
                n_named = len(named) if named[1:].all() else named.sum()
                scores[row] = n_named - 0.5 * any(map(is_value, grid.row(row)))
        if 2 * (best := max(scores.values(), default=-1)) < self.used.sum():
            return int(next(filter(self._is_data, head[head < wide[0]]), wide[0]))
        tops = [row for row, score in scores.items() if score == best]
        top = next((row for row in tops if not self._is_remark(row)), tops[-1])
        wider = wide[(wide < top) & (grid.counts[wide] > grid.counts[top])]
        return int(wider[0] if len(wider) and self.count(wider[0])[0] else top)

    def _is_data(self, row: int) -> bool:
        """Whether `row` has values and no words among them, however many cells it lacks."""
        values, words = self.count(row)
        return values > words == 0 and not self.grid.columns[0].cell(row).endswith(":")

    def _is_remark(self, row: int) -> bool:
        """Whether `row` is a remark as wide as the table, as "Operator:,Ada" may be."""
        after = next(iter(self.head[self.head > row]), row)
        values, words = self.count(after)
        gap = self.grid.lines[after] - self.grid.lines[row] > 1
        names_follow = not values and not self.is_units(after) and (gap or words > 1)
        return bool(names_follow or self.grid.columns[0].cell(row).endswith(":"))

    def is_units(self, row: int) -> bool:
        """Whether `row` gives the units of the columns, as the line under a header may."""
        values, words = self.count(row)
        cells = [cell for cell in self.grid.row(row, self.numeric) if cell]
        if cells and not "".join(self.grid.row(row)).strip("-=:"):  # or a rule, as in Markdown
            return True
        if values or not words or not all(map(_UNIT.fullmatch, cells)):
            return False
        if any(cell.startswith(("(", "[")) for cell in cells) or len(set(cells)) < len(cells):
            return True
        # Text columns have no unit. With one word only, it may be a slip in a row of data.
        return words > 1 and not all(len(cell) > 1 for cell in self.grid.row(row, self.text))

    def is_header(self, row: int, below: np.ndarray) -> bool:
        """Whether `row` holds names for the rows `below`."""
        values, words = self.count(row)
        if words > values or not len(below):
            return not values or words > values
        is_new = [  # for each column of categories, whether its first cell never comes again
            text.cell(row) not in seen | {""}
            for text in compress(self.grid.columns, self.text)
            if 2 * len(seen := set(text.cells(below))) <= len(below)
        ]
        if not self.numeric.any():
            return 2 * sum(is_new) >= len(is_new)
        # Names may be numbers: pandas' 0, 1, 2, or wavelengths in order beside a named label.
        names = np.array([number(cell) for cell in self.grid.row(row) if is_number(cell)])
        steps = np.diff(names[np.isfinite(names)])
        if len(names) > 2 and names[0] == 0 and (steps == 1).all():
            return True
        ordered = bool((steps > 0).all() or (steps < 0).all())
        return ordered and (words > 0 or (len(names) > 1 and bool(is_new) and all(is_new)))


def _count(cells: list[str]) -> tuple[int, int]:
    are_values = [is_value(cell) for cell in cells if not is_gap(cell)]
    return are_values.count(True), are_values.count(False)
