"""Which lines are data, among titles, comments, units and footers."""

import re
from functools import partial

import numpy as np

from qurious.data._grid import Grid
from qurious.data._header import HEAD, Survey, is_value
from qurious.data._words import counted, is_gap
from qurious.errors import InputError

# "#12" and "# 12" before other cells begin rows of data, and "# of rooms" begins a header.
_COMMENT = re.compile(r"#+\s(?!\d+(\0|$)|of )|##|//|#(?!N/A|NV|[A-Z/0]+!)[^\0]*\0*$")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|std|stdev|count)\s*:?", re.I
)
_without_digits = partial(re.compile(r"\d").sub, "")


class Layout:
    """Narrows `rows` of a grid down to the data, and finds the `header` row and its `titles`."""

    def __init__(self, grid: Grid, header: bool | None, notes: list[str]) -> None:
        self.grid, self.notes, self.titles = grid, notes, [""] * len(grid.columns)
        self.rows = np.flatnonzero(grid.counts)
        marked = self.rows[grid.columns[0].begins(b"#/")[self.rows]]
        comments = [row for row in marked if _COMMENT.match("\0".join(grid.row(row)))]
        self._skip(comments, "comment")
        if not len(self.rows):
            raise InputError(f"{grid.name} has no rows of data.")
        self.survey = Survey(grid, self.rows)
        self.header = self._take_header(header, comments)
        if not len(self.rows):
            raise InputError(f"{grid.name} has a header but no rows of data.")
        # More lines than `HEAD` are no footer, but rows with gaps.
        ends = range(n := len(self.rows), 0, -1)[: HEAD + 1]
        end = next((end for end in ends if end == 1 or not self._is_footer(self.rows[:end])), n)
        self._skip(self.rows[end:], "footer line")
        self._check_widths()

    def _skip(self, unwanted: np.ndarray | list[int], what: str) -> None:
        if len(unwanted):
            where = f"{'at' if len(unwanted) == 1 else 'from'} row {self.grid.lines[unwanted[0]]}"
            self.notes.append(f"Skipped {counted(len(unwanted), what)} {where}.")
            self.rows = self.rows[~np.isin(self.rows, unwanted, kind="table")]

    def _take_header(self, wanted: bool | None, comments: list[int]) -> int | None:
        grid, survey, top = self.grid, self.survey, self.survey.top_row()
        self._skip(self.rows[self.rows < top], "title line")
        if wanted or (wanted is None and survey.is_header(top, self.rows[1:5000])):
            header, self.rows, self.titles = top, self.rows[1:], grid.row(top)
            if self.titles[0][1:2].isalpha():
                self.titles[0] = self.titles[0].removeprefix("#")
        elif wanted is None and top - 1 in comments and grid.counts[top - 1] == survey.width > 1:
            header, self.titles = top - 1, grid.row(top - 1)  # as numpy.savetxt writes it
            self.titles[0] = self.titles[0].lstrip("#/ ")
            self.notes.append(f"Took the comment at row {grid.lines[header]} as the header.")
        else:
            self.notes.append("There is no header, so columns are named 'column 1' and so on.")
            return None
        if len(self.rows) > 1 and survey.is_units(self.rows[0]):
            self._skip(self.rows[:1], "line of units")
        if survey.numeric.any() or survey.width > 1:
            named = [pair for pair in zip(grid.columns, self.titles, strict=True) if pair[1]]
            alike = self.rows[named[-1][0].begins(named[-1][1].encode()[:1])[self.rows]]
            repeats = [row for row in alike if all(text.cell(row) == t for text, t in named)]
            self._skip(repeats, "repeated header")
        return header

    def _is_footer(self, rows: np.ndarray) -> bool:
        """Whether the last of `rows` is a total or a remark below the others."""
        grid, survey, above, row = self.grid, self.survey, rows[:-1], rows[-1]
        column = int(np.argmax(grid.filled[row]))
        first, numeric = grid.columns[column].cell(row), survey.numeric[column]
        apart = grid.lines[row] - grid.lines[above[-1]] > 1
        if is_value(first) or is_gap(first):
            # Where the text column is the last, that is where a total is named.
            return bool(apart) and any(
                _SUMMARY.fullmatch(cell) and cell not in grid.columns[at].cells(above)
                for at, cell in enumerate(grid.row(row))
            )
        earlier = grid.columns[column].cells(above[-1000:])
        if not numeric and _without_digits(first) in map(_without_digits, earlier):
            return False  # another category or identifier like those above
        sparse = grid.counts[row] < survey.width
        if _SUMMARY.fullmatch(first):
            return bool(numeric or sparse or len(set(earlier)) == len(earlier) > 5)
        set_off = apart or grid.widths[row] < survey.width
        unlike = numeric or ":" in first or survey.count(row)[1] > 0
        if grid.counts[row] == 1:
            leading = column <= np.argmax(survey.used)
            return bool(sparse and leading and (set_off or unlike or survey.width > 2))
        return bool(sparse and unlike and (set_off or grid.counts[row] == 2))

    def _check_widths(self) -> None:
        """A row that has gained or lost a cell would put its values under the wrong names."""
        grid, survey, widths = self.grid, self.survey, self.grid.widths[self.rows]
        usual = np.bincount(widths).argmax() if self.header is None else grid.widths[self.header]
        if (widths == usual + 1).all() and survey.used[usual]:  # R's row names have no title
            names = grid.columns[0].cells(self.rows)
            if (not survey.numeric[0] or names[0] == "1") and len(set(names)) == len(names):
                self.titles, usual = ["", *self.titles[:-1]], usual + 1
        long = grid.filled[self.rows, usual:].any(axis=1)
        short = widths <= np.flatnonzero(survey.used[:usual]).max(initial=0)
        if survey.numeric.any():
            # A row that ends at the last number has left off only text. Had it lost a number
            # instead, a word would stand in that column and be reported.
            short &= widths != np.flatnonzero(survey.numeric)[-1] + 1
        for row in self.rows[long | short][:1]:
            repair = "Leave an empty cell for each missing value."
            if grid.widths[row] > usual:
                repair = f"Put quotation marks around any cell that holds {grid.delimiter!r}."
            raise InputError(
                f"{grid.name}, row {grid.lines[row]}: it has {counted(grid.widths[row], 'cell')}, "
                f"but the table has {counted(int(usual), 'column')}. {repair}"
            )
