"""What the body of a table looks like, so that other lines can be told from it."""

import numpy as np

from qurious.data._dates import is_date
from qurious.data._grid import Grid
from qurious.data._numbers import is_number
from qurious.data._words import is_gap

# Titles and footers take fewer lines than this.
HEAD = 200
# The rows that are examined, and the columns at each end, which is where names and labels stand.
_N_ROWS, _N_COLUMNS = 30, 100


def is_value(cell: str) -> bool:
    """Whether `cell` is a number or a date."""
    return is_number(cell) or is_date(cell)


class Survey:
    """Which columns are `used`, which hold values (`numeric`) or `text`, and a row's `width`.

    It samples the second half of the first `rows`, which is below any title.
    """

    def __init__(self, grid: Grid, rows: np.ndarray) -> None:
        self.grid, self.filled = grid, grid.filled
        self.counts = self.filled.sum(axis=1)
        head = rows[:HEAD]
        # The third widest row, so that neither many titles nor a broken row sets the scale.
        widest = np.sort(self.counts[head])[-3 if len(head) > 6 else -1]
        wide = head[2 * self.counts[head] > widest]
        if len(wide) < 2:
            wide = head
        body = wide[len(wide) // 2 :][:_N_ROWS]
        self.width = float(np.median(self.counts[body]))
        self.used = 2 * self.filled[body].sum(axis=0) >= len(body)
        self.numeric = np.zeros_like(self.used)
        columns = np.flatnonzero(self.filled[body].any(axis=0))
        self.text = np.zeros_like(self.used)
        for column in np.union1d(columns[:_N_COLUMNS], columns[-_N_COLUMNS:]):
            present = [cell for cell in grid.column(column, body) if not is_gap(cell)]
            self.numeric[column] = 2 * sum(map(is_value, present)) > len(present)
            self.text[column] = self.used[column] and not self.numeric[column]

    def count_values(self, row: int) -> tuple[int, int]:
        """How many values, and how many words, `row` has in the columns that hold values."""
        present = [cell for cell in self.grid.row(row, self.numeric) if not is_gap(cell)]
        values = sum(map(is_value, present))
        return values, len(present) - values
