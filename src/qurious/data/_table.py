"""A table's data rows, as text under the header's names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time
from difflib import get_close_matches
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from qurious.data._numbers import AMBIGUOUS
from qurious.data._text import Text, pack
from qurious.data._words import counted, listed, quoted, spelling_key, tidy
from qurious.errors import InputError

# The columns that `label` and `predict` add to a table, in their order.
_ADDED_COLUMNS = (
    ("origin", "confidence", "doubt"),
    ("prediction", "confidence"),
    ("prediction", "confidence", "warning"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The data rows of a file.

    `texts` holds them as stripped text under the header's names, `lines` their line numbers in
    the file, and `notes` what was inferred. `decimal` and `day_first` are the user's word on
    numbers and dates that can be read in two ways. Some formats declare the `label` column or
    the `categorical` ones, and a `sparse` one leaves out columns that are all zero.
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

    @staticmethod
    def of(name: str, columns: Mapping[str, Iterable[object]], **fields: Any) -> Table:
        """The table that a file with these names and values would give."""
        texts = {
            str(title): Text(pack([*map(cell_text, cells)])) for title, cells in columns.items()
        }
        n_rows = next(iter(texts.values())).packed.count(0)
        return Table(name, texts, np.arange(n_rows) + 2, **fields)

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
        all_parts = zip(*(text.parts(n_rows) for text in self.texts.values()), strict=True)
        for start, parts in zip(range(0, len(self), n_rows), all_parts, strict=True):
            cells = np.array([part.cells() for part in parts], dtype=object).T
            index = range(start, start + len(cells))
            yield pd.DataFrame(cells, index, self.columns, dtype=object, copy=False)

    def text(self, name: str) -> np.ndarray:
        """One column's cells."""
        return np.array(self.texts[name].cells(), dtype=object)

    def digest(self, name: str) -> str:
        """A hash of one column's cells."""
        return sha256(self.texts[name].packed).hexdigest()

    def error(self, name: str, row: int, problem: str) -> InputError:
        """An error about one cell, which `problem` goes on to describe."""
        return InputError(
            f"{self.name}, row {self.lines[row]}, column {quoted(name)}: "
            f"{quoted(self.texts[name].cell(row))} {problem}"
        )

    @cached_property
    def marks(self) -> frozenset[str]:
        """The decimal marks that the file's first rows show beyond doubt."""
        return frozenset(filter(None, (text.mark for text in self.texts.values())))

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
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(_folded(name), []).append(name)
        return names


def cell_text(value: object) -> str:
    """A typed value as text that reads back as that value in any dialect."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return text + "0" if AMBIGUOUS.fullmatch(text) else text
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).replace("\0", "")


def _folded(name: str) -> str:
    return spelling_key(tidy(name.replace("_", " ")))
