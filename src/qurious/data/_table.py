"""A table's text, and the values that its dialect gives that text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd

from qurious.data._dates import date_order, days
from qurious.data._numbers import AMBIGUOUS, is_unclear, shown_mark
from qurious.data._text import Text, pack, unpack
from qurious.data._words import counted, listed, quoted, tidy
from qurious.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The data rows of a file.

    `texts` holds them as stripped text under the header's names, `lines` their line numbers in
    the file, and `notes` what was inferred. `decimal` and `day_first` are the user's word on
    numbers and dates that can be read in two ways. `label` is the column of classes, in a format
    that says which that is.
    """

    name: str
    texts: dict[str, Text]
    lines: np.ndarray
    notes: tuple[str, ...] = ()
    has_header: bool = True
    delimiter: str | None = ","
    decimal: str | None = None
    day_first: bool | None = None
    label: str | None = None

    @staticmethod
    def of(name: str, cells: pd.DataFrame, label: str | None = None) -> Table:
        """The table that a file with this header and these rows of stripped text would give."""
        texts = {str(title): Text(pack(column.tolist())) for title, column in cells.items()}
        return Table(name, texts, np.arange(len(cells)) + 2, label=label)

    @property
    def cells(self) -> pd.DataFrame:
        """A new frame of every cell's text."""
        return next(self.frames(len(self)))

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {counted(len(self), 'row')} of {listed(self.columns)}>"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The column names."""
        return tuple(self.texts)

    def find(self, name: str) -> str | None:
        """The column called `name`, forgiving case and spacing where that leaves only one."""
        if name in self.texts:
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

    def frames(self, n_rows: int | None = None) -> Iterator[pd.DataFrame]:
        """`cells`, `n_rows` at a time or else in parts that take little memory."""
        n_rows = n_rows or max(100, 200_000 // len(self.columns))
        start = 0
        for parts in zip(*(text.parts(n_rows) for text in self.texts.values()), strict=True):
            cells = unpack(b"".join(parts)).reshape(len(parts), -1).T
            index = range(start, start := start + len(cells))
            yield pd.DataFrame(cells, index, self.columns, dtype=object, copy=False)

    def text(self, name: str) -> np.ndarray:
        """One column's cells."""
        if name not in self._last_text:
            self._last_text.clear()
            self._last_text[name] = unpack(self.texts[name].packed)
        return self._last_text[name]

    def digest(self, name: str) -> str:
        """A hash of one column's cells."""
        return sha256(self.texts[name].packed).hexdigest()

    def numbers(self, name: str, rows: np.ndarray | slice, unit: str = "") -> np.ndarray:
        """One column's values in `rows`, with NaN for a cell that is no number."""
        if (name, unit) not in self._numbers:
            mark = self.decimal or self._mark(name)
            self._numbers[name, unit] = self.texts[name].numbers(mark, unit)
        return self._numbers[name, unit][rows].copy()

    def days(self, name: str, rows: np.ndarray | slice, usual: bool | None = None) -> np.ndarray:
        """The same for dates. `usual` is the day order to take if this file does not show one."""
        codes, distinct = self.texts[name].coded
        order, unclear = date_order(distinct) if self.day_first is None else (self.day_first, None)
        if order is None and usual is None and unclear:
            raise self.error(
                name,
                int(np.argmax(self.text(name) == unclear)),
                "could have the day or the month first, and no other date shows which. "
                "Write dates as 2024-12-31, or set day_first.",
            )
        day_first = bool(usual if order is None else order)
        if (name, day_first) not in self._numbers:
            self._numbers[name, day_first] = days(distinct, day_first)[codes]
        return self._numbers[name, day_first][rows].copy()

    def day_order(self, name: str) -> bool | None:
        """Whether the day comes before the month in a column, if that is known."""
        distinct = self.texts[name].coded[1]
        return date_order(distinct)[0] if self.day_first is None else self.day_first

    def error(self, name: str, row: int, problem: str) -> InputError:
        """An error about one cell, which `problem` goes on to describe."""
        return InputError(
            f"{self.name}, row {self.lines[row]}, column {quoted(name)}: "
            f"{quoted(self.text(name)[row])} {problem}"
        )

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal marks that the file's first rows show beyond doubt."""
        return shown_marks(self.texts.values())

    def _mark(self, name: str) -> str:
        """The decimal mark that a column shows, or else the file."""
        text = self.texts[name]
        if b"." not in text.packed and b"," not in text.packed:
            return "."
        if mark := shown_mark(column := text.lines()):
            return mark
        if not (unclear := AMBIGUOUS.search(column)):
            return "."
        if len(self.marks) == 1:
            return next(iter(self.marks))
        written = unclear[0][-4]
        # Programs separate cells with semicolons because the comma is their decimal mark.
        if written == ("," if self.delimiter == ";" else "."):
            return written
        rows = (row for row, cell in enumerate(self.text(name)) if is_unclear(cell))
        if (row := next(rows, None)) is None:
            return "."
        raise self.error(
            name,
            row,
            "could hold a decimal mark or a thousands separator, and no other number shows "
            "which. Set decimal to '.' or ',', whichever is this file's decimal mark.",
        )

    @cached_property
    def _numbers(self) -> dict[tuple[str, str | bool], np.ndarray]:
        return {}

    @cached_property
    def _last_text(self) -> dict[str, np.ndarray]:
        return {}

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(_folded(name), []).append(name)
        return names


def shown_marks(columns: Iterable[Text]) -> frozenset[str]:
    """The decimal marks that the first rows of `columns` show beyond doubt."""
    return frozenset(filter(None, (shown_mark(text.lines(1000)) for text in columns)))


def _folded(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()
