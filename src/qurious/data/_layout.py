"""Where the header and the data rows are, among titles, comments, units and footers."""

import re

import numpy as np

from qurious.data._dates import is_date
from qurious.data._grid import Grid
from qurious.data._numbers import is_number, number
from qurious.data._words import counted, is_gap, quoted
from qurious.errors import InputError

_HEAD = 200
_COMMENT = re.compile(r"#+\s|##|//|%\s")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|std|stdev|count)\s*:?", re.I
)
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d\s]{0,5}")


class Layout:
    """Narrows `rows` of a grid down to the data, and finds the `header` row if there is one."""

    def __init__(self, name: str, grid: Grid, header: bool | None) -> None:
        self.name, self.grid, self.cells = name, grid, grid.cells
        self.notes: list[str] = []
        self.filled = grid.cells != ""
        self.counts = self.filled.sum(axis=1)
        self.rows = np.flatnonzero(self.counts)
        comments = self._drop_comments()
        if not len(self.rows):
            raise InputError(f"{name} has no rows of data.")
        self._survey()
        self.header = self._take_header(header, comments)
        self._drop_footer()
        if not len(self.rows):
            raise InputError(f"{name} has a header but no rows of data.")
        self._check_widths()

    def _skip(self, unwanted: np.ndarray, what: str) -> None:
        if len(unwanted):
            first = self.grid.lines[unwanted[0]]
            where = f"{'at' if len(unwanted) == 1 else 'from'} row {first}"
            self.notes.append(f"Skipped {counted(len(unwanted), what)} {where}.")
            self.rows = np.setdiff1d(self.rows, unwanted, assume_unique=True)

    def _drop_comments(self) -> np.ndarray:
        if not len(self.rows):
            return self.rows
        usual = np.median(self.counts[self.rows])
        firsts = self.cells[self.rows, 0]
        comments = [
            row
            for row in self.rows[np.isin(firsts.astype("U1"), ["#", "/", "%"])]
            # "#12" and "#N/A" begin rows of data, and so does "# 12" when numbers follow it.
            if (self.cells[row, 0][0] == "#" and self.counts[row] == 1 < usual)
            or (_COMMENT.match(self.cells[row, 0]) and not self._is_full_of_values(row, usual))
        ]
        self._skip(np.array(comments, dtype=int), "comment")
        return np.array(comments, dtype=int)

    def _is_full_of_values(self, row: int, usual: float) -> bool:
        rest = self.cells[row, 0].lstrip("#/% ")
        return self.counts[row] >= usual and rest.isdigit() and not self.cells[row, 0][0] == "%"

    def _survey(self) -> None:
        """Learn from the later of the first rows which columns are used, and which hold values."""
        head = self.rows[:_HEAD]
        width = np.median(self.counts[head[len(head) // 2 :]])
        wide = head[2 * self.counts[head] > width]
        body = wide[len(wide) // 2 :][:30]
        self.used = 2 * self.filled[body].sum(axis=0) >= len(body)
        self.numeric = np.zeros_like(self.used)
        for column in np.flatnonzero(self.filled[body].any(axis=0))[:_HEAD]:
            present = [cell for cell in self.cells[body, column] if not is_gap(cell)]
            self.numeric[column] = 2 * sum(map(_is_value, present)) > len(present)
        self.width = max(np.median(self.counts[body]), 1)

    def _tally(self, row: int) -> tuple[int, int]:
        """How many values, and how many words, `row` has in the columns that hold values."""
        present = [cell for cell in self.cells[row, self.numeric] if not is_gap(cell)]
        values = sum(map(_is_value, present))
        return values, len(present) - values

    def _take_header(self, wanted: bool | None, comments: np.ndarray) -> int | None:
        top = self._top_row()
        self._skip(self.rows[self.rows < top], "title line")
        if wanted or (wanted is None and self._is_header(top)):
            header, self.rows = top, self.rows[1:]
        elif wanted is None and top - 1 in comments and self.counts[top - 1] >= self.width:
            header = top - 1  # as numpy.savetxt writes it
            self.cells[header, 0] = self.cells[header, 0].lstrip("#/% ")
        else:
            self.notes.append("There is no header, so the columns are 'column 1', 'column 2', ...")
            return None
        if len(self.rows) > 1 and self._is_units(self.rows[0]):
            self._skip(self.rows[:1], "line of units")
        if self.numeric.any() or self.width > 1:
            key = np.flatnonzero(self.filled[header])[-1]
            alike = self.rows[self.cells[self.rows, key] == self.cells[header, key]]
            repeats = alike[(self.cells[alike] == self.cells[header]).all(axis=1)]
            self._skip(repeats, "repeated header")
        return header

    def _top_row(self) -> int:
        """The header, or the first row of data if there is none."""
        head = self.rows[:_HEAD]
        wide = head[2 * self.counts[head] > self.width]
        candidates, run = [], 0
        for row in wide:
            values, words = self._tally(row)
            run = run + 1 if values > words and self.counts[row] >= self.width else 0
            if run == 3:
                break
            if words > values or not self.numeric.any():
                candidates.append(row)
        if not candidates:
            return int(wide[0])
        if not self.numeric.any():
            return int(next(row for row in wide if self.counts[row] >= self.width))
        # A header names every used column, except perhaps an index.
        named = self.filled[candidates][:, self.used]
        named[:, 0] |= named[:, 1:].all(axis=1)
        cover = named.sum(axis=1)
        fullest = [row for row, n in zip(candidates, cover, strict=True) if n == cover.max()]
        top = next((row for row in fullest if not self._stands_apart(row)), fullest[-1])
        earlier = wide[(wide < top) & (self.counts[wide] > self.counts[top])]
        return int(earlier[0] if len(earlier) and self._tally(earlier[0])[0] else top)

    def _stands_apart(self, row: int) -> bool:
        """Whether `row` is set off from the next, as "Operator:,Ada" above a narrow table is."""
        after = self.rows[min(np.searchsorted(self.rows, row) + 1, len(self.rows) - 1)]
        gap = self.grid.lines[after] - self.grid.lines[row] > 1
        names_follow = self._tally(after)[0] == 0 and not self._is_units(after)
        return self.cells[row, 0].endswith(":") or (
            names_follow and (gap or self._tally(after)[1] > 1)
        )

    def _is_units(self, row: int) -> bool:
        values, words = self._tally(row)
        cells = self.cells[row, self.numeric]
        marked = (
            any(cell.startswith(("(", "[")) for cell in cells)
            or len(set(cells)) < len(cells)
            or (words > 1 and self.counts[row] < self.width)
        )
        return not values and words > 0 and marked and all(map(_UNIT.fullmatch, cells))

    def _is_header(self, row: int) -> bool:
        values, words = self._tally(row)
        below = self.rows[1:5000]
        if not len(below):
            return not values
        if words > values:
            return True
        # Names may be numbers, such as wavelengths; then the label's name gives the header away.
        names = self.cells[row, self.filled[row]]
        steps = np.diff([number(name) for name in names if is_number(name)])
        ordered = bool((steps > 0).all() or (steps < 0).all())
        if len(steps) >= 2 and (steps == 1).all() and next(filter(is_number, names)) == "0":
            return True
        strangers = []
        for column in np.flatnonzero(self.used & ~self.numeric)[:_HEAD]:
            seen = set(self.cells[below, column])
            if 2 * len(seen) <= len(below) and not all(map(is_number, seen - {""})):
                strangers.append(self.cells[row, column] not in seen | {""})
        if not self.numeric.any():
            return 2 * sum(strangers) >= len(strangers)
        return ordered and (words > 0 or (len(steps) > 0 and bool(strangers) and all(strangers)))

    def _drop_footer(self) -> None:
        end = len(self.rows)
        while end > 1 and self._is_footer(self.rows[end - 1], self.rows[: end - 1]):
            end -= 1
            if len(self.rows) - end > _HEAD:
                return
        self._skip(self.rows[end:], "footer line")

    def _is_footer(self, row: int, above: np.ndarray) -> bool:
        column = int(np.argmax(self.filled[row]))
        first = self.cells[row, column]
        if _is_value(first) or is_gap(first):
            return False
        if (
            not self.numeric[column]
            and first in self.cells[above[: max(len(above) - 5, 1)], column]
        ):
            return False
        if _SUMMARY.fullmatch(first):
            return bool(self.numeric[column] or self.counts[row] < self.width or len(above) > 5)
        if self.counts[row] == 1 and column == np.argmax(self.used):
            return bool(self.width > 1)
        apart = self.grid.lines[row] - self.grid.lines[above[-1]] > 1
        short = self.grid.widths[row] < self.width
        return bool(
            self.counts[row] < self.width
            and self.numeric[column]
            and (apart or short or self.counts[row] <= 2)
        )

    def _check_widths(self) -> None:
        """A row that has gained or lost a cell would put its values under the wrong names."""
        widths = self.grid.widths[self.rows]
        usual = int(np.bincount(widths).argmax())
        if self.header is not None:
            written = int(self.grid.widths[self.header])
            if (widths == written + 1).all() and self._has_row_names(written):
                self.cells[self.header] = np.roll(self.cells[self.header], 1)
                written += 1
            usual = written
        long = self.filled[self.rows, usual:].any(axis=1)
        needed = int(np.flatnonzero(self.used[:usual]).max(initial=0)) + 1
        short = widths < needed
        # Leaving off the text after the last number cannot shift anything unnoticed.
        if self.numeric.any() and self.numeric.sum() < _HEAD:
            short &= widths != np.flatnonzero(self.numeric)[-1] + 1
        if (long | short).any():
            row = self.rows[np.argmax(long | short)]
            width = self.grid.widths[row]
            raise InputError(
                f"{self.name}, row {self.grid.lines[row]}: it has {counted(width, 'cell')}, but "
                f"the table has {counted(usual, 'column')}. "
                + (
                    f"Put quotation marks around any cell that holds {quoted(self.grid.delimiter or '')}."
                    if width > usual
                    else "Leave an empty cell for each missing value."
                )
            )

    def _has_row_names(self, written: int) -> bool:
        """R writes row names with no cell above them."""
        names = self.cells[self.rows, 0]
        return (
            bool(self.used[written])
            and len(set(names)) == len(names)
            and (not self.numeric[0] or all(map(str.isdigit, names)))
        )


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)
