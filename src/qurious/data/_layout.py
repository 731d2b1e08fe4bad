"""Which lines are data, among titles, comments, units and footers."""

import re

import numpy as np

from qurious.data._grid import Grid
from qurious.data._header import is_header, is_units, top_row
from qurious.data._survey import HEAD, Survey, is_value
from qurious.data._words import counted, is_gap
from qurious.errors import InputError

# "#12", "# 12" and "#N/A" begin rows of data, and "# of rooms" begins a header.
_COMMENT = re.compile(r"#+\s(?!\d+$|of )|##|//")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median|std|stdev|count)\s*:?", re.I
)
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Layout:
    """Narrows `rows` of a grid down to the data, and finds the `header` row and its `titles`."""

    def __init__(self, name: str, grid: Grid, header: bool | None, notes: list[str]) -> None:
        self.name, self.grid, self.notes = name, grid, notes
        self.titles = [""] * len(grid.columns)
        self.rows = np.flatnonzero(grid.filled.any(axis=1))
        comments = self._comments()
        self._skip(comments, "comment")
        if not len(self.rows):
            raise InputError(f"{name} has no rows of data.")
        self.survey = Survey(grid, self.rows)
        self.header = self._take_header(header, comments)
        if not len(self.rows):
            raise InputError(f"{name} has a header but no rows of data.")
        self._drop_footer()
        self._check_widths()

    def _skip(self, unwanted: np.ndarray, what: str) -> None:
        if len(unwanted):
            first = self.grid.lines[unwanted[0]]
            where = f"{'at' if len(unwanted) == 1 else 'from'} row {first}"
            self.notes.append(f"Skipped {counted(len(unwanted), what)} {where}.")
            self.rows = self.rows[~np.isin(self.rows, unwanted, kind="table")]

    def _comments(self) -> np.ndarray:
        marked = self.rows[self.grid.beginning(0, b"#/")[self.rows]]
        alone = self.grid.filled[marked].sum(axis=1) == 1
        comments = [
            row
            for row, first, lone in zip(marked, self.grid.column(0, marked), alone, strict=True)
            if _COMMENT.match(first) or (lone and first[0] == "#" and not is_gap(first))
        ]
        return np.array(comments, dtype=int)

    def _take_header(self, wanted: bool | None, comments: np.ndarray) -> int | None:
        survey = self.survey
        top = top_row(survey, self.rows)
        self._skip(self.rows[self.rows < top], "title line")
        if wanted or (wanted is None and is_header(survey, self.rows)):
            header, self.rows, self.titles = top, self.rows[1:], self.grid.row(top)
            if self.titles[0][1:2].isalpha():
                self.titles[0] = self.titles[0].removeprefix("#")
        elif wanted is None and top - 1 in comments and survey.counts[top - 1] == survey.width > 1:
            header, self.titles = top - 1, self.grid.row(top - 1)  # as numpy.savetxt writes it
            self.titles[0] = self.titles[0].lstrip("#/ ")
            self.notes.append(f"Took the comment at row {self.grid.lines[header]} as the header.")
        else:
            self.notes.append("There is no header, so columns are named 'column 1' and so on.")
            return None
        if len(self.rows) > 1 and is_units(survey, self.rows[0]):
            self._skip(self.rows[:1], "line of units")
        if survey.numeric.any() or survey.width > 1:
            repeats = self.rows
            for column in np.flatnonzero(survey.filled[header])[::-1]:
                title = self.titles[column]
                repeats = repeats[self.grid.beginning(column, title.encode()[:1])[repeats]]
                repeats = repeats[np.array(self.grid.column(column, repeats), object) == title]
                if not len(repeats):
                    break
            self._skip(repeats, "repeated header")
        return header

    def _drop_footer(self) -> None:
        end = len(self.rows)
        while end > 1 and self._is_footer(self.rows[end - 1], self.rows[: end - 1]):
            end -= 1
            if len(self.rows) - end > HEAD:  # too many for a footer, so these are rows with gaps
                return
        self._skip(self.rows[end:], "footer line")

    def _is_footer(self, row: int, above: np.ndarray) -> bool:
        survey = self.survey
        column = int(np.argmax(survey.filled[row]))
        first, numeric = self.grid.columns[column].cell(row), survey.numeric[column]
        apart = self.grid.lines[row] - self.grid.lines[above[-1]] > 1
        if is_value(first) or is_gap(first):
            # Where the text column is the last, that is where a total is named.
            return bool(apart) and any(
                _SUMMARY.fullmatch(cell) and cell not in self.grid.column(at, above)
                for at, cell in enumerate(self.grid.row(row))
            )
        earlier = self.grid.column(column, above[-1000:])
        if not numeric and first.translate(_NO_DIGITS) in {
            cell.translate(_NO_DIGITS) for cell in earlier
        }:
            return False  # another category or identifier like those above
        sparse = survey.counts[row] < survey.width
        if _SUMMARY.fullmatch(first):
            return bool(numeric or sparse or len(set(earlier)) == len(earlier) > 5)
        set_off = apart or self.grid.widths[row] < survey.width
        unlike = numeric or ":" in first or survey.count_values(row)[1] > 0
        if survey.counts[row] == 1:
            leading = column <= np.argmax(survey.used)
            return bool(sparse and leading and (set_off or unlike or survey.width > 2))
        return bool(sparse and unlike and (set_off or survey.counts[row] == 2))

    def _check_widths(self) -> None:
        """A row that has gained or lost a cell would put its values under the wrong names."""
        survey, widths = self.survey, self.grid.widths[self.rows]
        usual = int(np.bincount(widths).argmax())
        if self.header is not None:
            usual = int(self.grid.widths[self.header])
            if (widths == usual + 1).all() and self._has_row_names(usual):
                self.titles = ["", *self.titles[:-1]]
                usual += 1
        long = survey.filled[self.rows, usual:].any(axis=1)
        short = widths <= np.flatnonzero(survey.used[:usual]).max(initial=0)
        if survey.numeric.any():
            # A row that ends at the last number has left off only text. Had it lost a number
            # instead, a word would stand in that column and be reported.
            short &= widths != np.flatnonzero(survey.numeric)[-1] + 1
        if not (long | short).any():
            return
        row = self.rows[np.argmax(long | short)]
        width = self.grid.widths[row]
        repair = (
            f"Put quotation marks around any cell that holds {self.grid.delimiter!r}."
            if width > usual
            else "Leave an empty cell for each missing value."
        )
        raise InputError(
            f"{self.name}, row {self.grid.lines[row]}: it has {counted(width, 'cell')}, "
            f"but the table has {counted(usual, 'column')}. {repair}"
        )

    def _has_row_names(self, n_named: int) -> bool:
        """R writes row names with no cell above them."""
        names = self.grid.column(0, self.rows)
        could_be_names = not self.survey.numeric[0] or names[0] == "1"
        return bool(self.survey.used[n_named] and could_be_names and len(set(names)) == len(names))
