"""A table's data rows, as text under the header's names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd

from qurious.data._dates import date_order, days
from qurious.data._numbers import cell_marks
from qurious.data._text import Text
from qurious.data._values import pack_values
from qurious.data._words import counted, listed, quoted, spelling_key
from qurious.errors import InputError, did_you_mean

_MOST_LISTED = 40
# The columns that `label` and `predict` add to a table, in their order.
_ADDED_COLUMNS = (
    ("origin", "confidence", "doubt"),
    ("origin", "deviation"),
    ("prediction", "confidence"),
    ("prediction", "confidence", "warning"),
    ("prediction", "deviation"),
    ("prediction", "deviation", "warning"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The rows of data in a file, as text under the header's names. `read_table` returns one.

    `len(table)` is the number of rows.

    Attributes
    ----------
    name
        The file's name.
    texts
        Each column's cells, without the spaces around them, packed to take little memory.
    lines
        Each row's line number in the file, which is what messages call its row.
    notes
        What was inferred about the file, as sentences.
    has_header, delimiter
        Whether the file named its columns, and what separated its cells.
    decimal, day_first
        The options of `read_table` that settle numbers and dates that can be read in two ways.
    label, categorical
        The label column and the columns of categories, where the format declares them.
    sparse
        Whether the format leaves out columns that are all zero, as LIBSVM does.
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
    categorical: tuple[str, ...] = ()
    sparse: bool = False

    @classmethod
    def of(cls, name: str, columns: Mapping[str, Iterable[object]], **fields: Any) -> Self:
        """Return the table that a file called `name` with these `columns` of values would give."""
        texts = {title: Text(pack_values(cells)) for title, cells in columns.items()}
        return cls(name, texts, np.arange(len(next(iter(texts.values())))) + 2, **fields)

    @property
    def cells(self) -> pd.DataFrame:
        """A new DataFrame of every cell's text. It takes about ten times the file's memory."""
        return self.frame(range(len(self)))

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {counted(len(self), 'row')} of {listed(self.columns)}>"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The column names."""
        return tuple(self.texts)

    def find(self, name: str) -> str | None:
        """Return the column called `name`, forgiving case and spacing, or None if there is none."""
        return name if name in self.texts else self._by_folded_name.get(_folded(name))

    def require(self, argument: str, name: str | None) -> str:
        """Return what `find` does, or raise an `InputError` that blames `argument`."""
        if name is not None and (found := self.find(name)) is not None:
            return found
        given = "none was given." if name is None else f"it was {quoted(name)}."
        hint, last = did_you_mean(name or "", self.columns), quoted(self.columns[-1])
        if numbered := self.find(f"column {name}"):
            hint = f" Did you mean {numbered!r}?"
        known = f"The columns are {listed(self.columns, _MOST_LISTED)}"
        if not self.has_header:
            known = f"It has no header, so its columns are {quoted(self.columns[0])} to {last}"
        elif len(self.columns) > _MOST_LISTED:  # the last is the usual place for a label
            known += f", ending with {last}"
        raise InputError(
            f"{argument} must name a column of {self.name}, but {given}{hint} {known}."
        )

    def frame(self, rows: Sequence[int]) -> pd.DataFrame:
        """Return the `cells` of some `rows`."""
        positions = np.asarray(rows)
        cells = np.array([text.cells(positions) for text in self.texts.values()], dtype=object)
        return pd.DataFrame(cells.T, rows, self.columns, dtype=object, copy=False)

    def frames(self, n_rows: int | None = None) -> Iterator[pd.DataFrame]:
        """Yield `cells` in parts of `n_rows`, or else in parts that take little memory."""
        n_rows = n_rows or max(100, 200_000 // len(self.columns))
        for start in range(0, len(self), n_rows):
            yield self.frame(range(start, min(start + n_rows, len(self))))

    def text(self, name: str) -> np.ndarray:
        """Return one column's cells, as an array of strings."""
        return np.array(self.texts[name].cells(), dtype=object)

    def digest(self, name: str) -> str:
        """Return a hash of one column's cells."""
        return sha256(self.texts[name].packed).hexdigest()

    def likely_mark(self, name: str) -> str | None:
        """Return a column's decimal mark: "" if it needs none, or None if it could be either."""
        text = self.texts[name]
        if self.decimal or len(text.marks) < 2:
            return self.decimal or text.marks
        first = next(cell for cell in text.coded[1] if cell_marks(cell) == ".,")
        written, other = ".," if "." in normalize("NFKC", first) else ",."
        if self.marks == {other}:
            return other
        # Programs separate cells with semicolons because the comma is their decimal mark.
        usual = self.marks == {written} or written == ("," if self.delimiter == ";" else ".")
        # Beside 394, 1.577 may well be 1577. But 99 and 999 often stand for a missing value.
        bare = (re.sub(r"\D", "", cell) for cell in text.coded[1] if written not in cell)
        grouped = any(len(digits) > 1 + len(self.marks) and digits.strip("9") for digits in bare)
        return written if usual and not grouped else None

    def numbers(self, name: str, unit: str = "") -> np.ndarray:
        """Return one column's values, with NaN for a cell that is no number.

        A number may be written as `1.5`, `1,5`, `1,234.5`, `1.234,5`, `1 234`, `1'234`, `1e-3`,
        `1D-03`, `1 x 10^-3`, `5 ± 0.1` (read as 5), `$5`, `(5)` or `5-` (both -5), or `12%` (0.12),
        and may be followed by `unit`. Raises `InputError` if the decimal mark could be either.
        """
        if (mark := self.likely_mark(name)) is None:
            raise self.error(
                name,
                np.argmax(self.texts[name].apply(cell_marks) == ".,"),
                "could hold a decimal mark or a thousands separator, and no other number shows "
                "which. Set decimal to '.' or ',', whichever is this file's decimal mark.",
            )
        return self.texts[name].numbers(mark or ".", unit)

    def days(self, name: str, usual: bool | None) -> np.ndarray:
        """Return one column's dates, in days since 1970.

        `usual` says whether the day comes first, in case no date in this file shows that.
        """
        codes, distinct = self.texts[name].coded
        shown, unclear = date_order(distinct)
        orders = [order for order in (self.day_first, shown, usual) if order is not None]
        if unclear and not orders:
            raise self.error(
                name,
                np.argmax(self.text(name) == unclear),
                "could have the day or the month first, and no other date shows which. "
                "Write dates as 2024-12-31, or set day_first.",
            )
        return days(distinct, any(orders[:1]))[codes]

    def error(self, name: str, row: int | np.integer, problem: str) -> InputError:
        """Return an error that names one cell, and goes on with `problem`."""
        return InputError(
            f"{self.name}, row {self.lines[row]}, column {quoted(name)}: "
            f"{quoted(self.texts[name].cell(int(row)))} {problem}"
        )

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal marks that the file's numbers show beyond doubt."""
        return frozenset(".,") & {text.marks for text in self.texts.values()}

    @cached_property
    def added_columns(self) -> frozenset[str]:
        """The columns that an earlier `label` or `predict` wrote. They are results, not data."""
        bare = tuple(name.replace("input ", "") for name in self.columns)
        return frozenset(
            name
            for group in _ADDED_COLUMNS
            for at in range(len(bare))
            if bare[at : at + len(group)] == group
            for name in self.columns[at : at + len(group)]
        )

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        uses = Counter(map(_folded, self.columns))
        return {key: name for name in self.columns if uses[key := _folded(name)] == 1}


def _folded(name: str) -> str:
    return spelling_key(name.replace("_", " "))
