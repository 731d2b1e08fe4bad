"""What the body of a table looks like, so that other lines can be told from it."""

import numpy as np

from qurious.data._dates import is_date
from qurious.data._grid import Grid
from qurious.data._numbers import is_number
from qurious.data._words import is_gap

HEAD = 200


def is_value(cell: str) -> bool:
    """Whether `cell` is a number or a date."""
    return is_number(cell) or is_date(cell)


class Survey:
    """Which columns are `used`, which hold values (`numeric`), and a row's usual `width`.

    It looks at the later of the first `rows`, which are past any title and short of any footer.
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
        body = wide[len(wide) // 2 :][:30]
        self.width = float(np.median(self.counts[body]))
        self.used = 2 * self.filled[body].sum(axis=0) >= len(body)
        self.numeric = np.zeros_like(self.used)
        columns = np.flatnonzero(self.filled[body].any(axis=0))
        # The two ends of a wide table are enough: that is where names and labels stand.
        for column in np.union1d(columns[:100], columns[-100:]):
            present = [cell for cell in grid.column(column, body) if not is_gap(cell)]
            self.numeric[column] = 2 * sum(map(is_value, present)) > len(present)
        self.text = np.zeros_like(self.used)
        self.text[columns[:100]] = self.text[columns[-100:]] = True
        self.text &= self.used & ~self.numeric

    def tally(self, row: int) -> tuple[int, int]:
        """How many values, and how many words, `row` has in the columns that hold values."""
        present = [cell for cell in self.grid.row(row, self.numeric) if not is_gap(cell)]
        values = sum(map(is_value, present))
        return values, len(present) - values
