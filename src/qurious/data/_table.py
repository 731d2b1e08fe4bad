"""A table's text, and the values that its dialect gives that text."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from qurious.data._dates import date_order, days
from qurious.data._numbers import AMBIGUOUS, as_lines, is_unclear, numbers, shown_mark
from qurious.data._words import listed, quoted, tidy
from qurious.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """The data rows of a file.

    `cells` holds them as stripped text under the header's names, `lines` their line numbers in
    the file, and `notes` what was inferred. `decimal` and `day_first` are the user's word on
    numbers and dates that can be read in two ways.
    """

    name: str
    cells: pd.DataFrame
    lines: np.ndarray
    notes: tuple[str, ...] = ()
    has_header: bool = True
    delimiter: str | None = ","
    decimal: str | None = None
    day_first: bool | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The column names."""
        return tuple(self.cells.columns)

    def find(self, name: str) -> str | None:
        """The column called `name`, forgiving case and spacing where that leaves only one."""
        if name in self._text:
            return name
        alike = self._by_folded_name.get(_folded(name), [])
        return alike[0] if len(alike) == 1 else None

    def require(self, argument: str, name: str | None) -> str:
        """`find`, or a message that lists the columns."""
        if name is not None and (found := self.find(name)) is not None:
            return found
        nearest = get_close_matches(name or "", self.columns, n=1)
        raise InputError(
            f"{argument} must name a column of {self.name}, but "
            + ("none was given." if name is None else f"it was {quoted(name)}.")
            + (f" Did you mean {quoted(nearest[0])}?" if nearest else "")
            + f" The columns are {listed(self.columns, 40)}."
        )

    def text(self, name: str) -> np.ndarray:
        """One column's cells."""
        return self._text[name]

    def numbers(self, name: str, rows: np.ndarray | slice, unit: str = "") -> np.ndarray:
        """One column's values in `rows`, with NaN for a cell that is no number."""
        if (name, unit) not in self._numbers:
            cells = self.text(name)
            if unit:
                cells = np.array([cell.removesuffix(unit) for cell in cells], dtype=object)
            # Cells lie scattered in memory, so visit them once and then work on one string.
            column = as_lines(cells)
            mark = self.decimal or shown_mark(column) or self._mark(name, column)
            self._numbers[name, unit] = numbers(column, mark)
        return self._numbers[name, unit][rows].copy()

    def days(self, name: str, rows: np.ndarray | slice, usual: bool | None = None) -> np.ndarray:
        """The same for dates. `usual` is the day order to take if this file does not show one."""
        cells = self.text(name)
        order, unclear = self.day_order(name), date_order(cells)[1]
        if order is None and usual is None and unclear:
            raise self.error(
                name,
                int(np.argmax(cells == unclear)),
                "could have the day or the month first, and no other date shows which. "
                "Write dates as 2024-12-31, or set day_first.",
            )
        return days(cells[rows], bool(usual if order is None else order))

    def day_order(self, name: str) -> bool | None:
        """Whether the day comes before the month in a column, if that is known."""
        return date_order(self.text(name))[0] if self.day_first is None else self.day_first

    def error(self, name: str, row: int, problem: str) -> InputError:
        """An error about one cell, which `problem` goes on to describe."""
        return InputError(
            f"{self.name}, row {self.lines[row]}, column {quoted(name)}: "
            f"{quoted(self.text(name)[row])} {problem}"
        )

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal marks that the file's first rows show beyond doubt."""
        return frozenset(
            filter(None, (shown_mark(as_lines(cells[:1000])) for cells in self._text.values()))
        )

    def _mark(self, name: str, column: str) -> str:
        """The decimal mark for a column that does not show its own."""
        cells = self.text(name)
        unclear = AMBIGUOUS.search(column) if "." in column or "," in column else None
        if not unclear:
            return "."
        if len(self.marks) == 1:
            return next(iter(self.marks))
        written = unclear[0][-4]
        # Programs separate cells with semicolons because the comma is their decimal mark.
        if written == ("," if self.delimiter == ";" else "."):
            return written
        rows = (row for row, cell in enumerate(cells) if is_unclear(cell))
        if (row := next(rows, None)) is None:
            return "."
        raise self.error(
            name,
            row,
            "could hold a decimal mark or a thousands separator, and no other number shows "
            "which. Set decimal to '.' or ',', whichever is this file's decimal mark.",
        )

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], np.ndarray]:
        return {}

    @cached_property
    def _text(self) -> dict[str, np.ndarray]:
        return dict(zip(self.columns, self.cells.to_numpy(object).T, strict=True))

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(_folded(name), []).append(name)
        return names


def _folded(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()
