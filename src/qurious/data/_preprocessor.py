"""From a table to a matrix of features, in the same way at training and at prediction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from qurious.data._columns import Column
from qurious.data._grid import MAX_CELLS
from qurious.data._identifiers import MAX_CATEGORIES
from qurious.data._kinds import fit_column
from qurious.data._table import Table
from qurious.data._text import Text
from qurious.data._words import counted, listed
from qurious.errors import InputError, TooLargeError

# A column of categories gives many features, so a table within its limit may still pass this.
_MAX_FEATURE_VALUES = 4 * MAX_CELLS
_KINDS = {"category": "categories", "boolean": "yes or no", "date": "dates"}


@dataclass(frozen=True)
class Preprocessor:
    """Which columns are features and how each is encoded. Plain data, kept in model files.

    `header` is every column of the training table, by which a file without a header is read.
    """

    label: str | None
    columns: tuple[Column, ...]
    header: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The name of each column that `transform` returns."""
        return tuple(name for column in self.columns for name in column.feature_names)

    @classmethod
    def fit(
        cls,
        table: Table,
        label: str | None,
        rows: ArrayLike | None = None,
        *,
        keep: Sequence[str] = (),
        ignore: Sequence[str] = (),
        categorical: Sequence[str] = (),
    ) -> "Preprocessor":
        """Learn kinds, categories and fill values from `rows` (positions or a mask) alone.

        The `label` column, which need not exist, is never read. Columns in `ignore` are left out,
        those in `keep` are used even if they look like identifiers or time stamps, and those in
        `categorical` are categories even if they are written as numbers.
        """
        index = np.ones(len(table), bool) if rows is None else np.asarray(rows)
        if not index.size or not len(fit_rows := np.sort(np.arange(len(table))[index])):
            raise InputError("rows must hold at least one row, but it was empty.")
        label = label and (table.find(label) or label)
        kept = {table.require("keep", name) for name in keep}
        coded = {table.require("categorical", name) for name in (*categorical, *table.categorical)}
        unread = {label, *(table.require("ignore", name) for name in ignore)}
        columns, remarks = [], defaultdict[str, list[str]](list)
        for name in (name for name in table.columns if name not in unread):
            column = fit_column(table, name, fit_rows, name in kept, name in coded)
            if isinstance(column, str):
                hint = "" if column in ("empty", "constant") else " (--keep COLUMN uses one)"
                remarks[f"Left out as {column}{hint}"].append(name)
                continue
            columns.append(column)
            if column.kind in _KINDS:
                remarks[f"Read as {_KINDS[column.kind]}"].append(name)
            if len(column.categories) == MAX_CATEGORIES:
                remarks[f"Only the {MAX_CATEGORIES} commonest categories are features"].append(name)
            if column.n_filled:
                remarks["Missing cells take their column's median"].append(name)
        notes = tuple(f"{remark}: {listed(names)}." for remark, names in remarks.items())
        if not columns:
            raise InputError(" ".join([f"{table.name} has no column to learn from.", *notes]))
        return cls(label, tuple(columns), table.columns, notes)

    def transform(self, table: Table) -> np.ndarray:
        """The unscaled float64 features of every row. Columns are matched by name."""
        return self.encode(self.read(table, []))

    def read(self, table: Table, notes: list[str]) -> dict[str, np.ndarray]:
        """`Column.read` of each column, by its name here. `notes` gains what was inferred."""
        if table.sparse:
            zeros = Text(b"0\0" * len(table))
            table = replace(table, texts=dict.fromkeys(self.header, zeros) | table.texts)
        names = self._match(table)
        return {c.name: c.read(table, names[c.name], notes) for c in self.columns}

    def encode(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The features, from what `read` gave."""
        shape = len(values[self.columns[0].name]), len(self.feature_names)
        if shape[0] * shape[1] > _MAX_FEATURE_VALUES:
            raise TooLargeError(
                f"{shape[0]:,} rows of {shape[1]:,} features pass the limit of "
                f"{_MAX_FEATURE_VALUES:,} values. Use fewer rows, or ignore columns of categories."
            )
        X, at = np.empty(shape), 0
        for column in self.columns:
            block = column.encode(values[column.name])
            X[:, at : (at := at + block.shape[1])] = block
        return X

    def _match(self, table: Table) -> dict[str, str]:
        """The name in `table` of each column that is needed."""
        needed = [column.name for column in self.columns]
        if not table.has_header:
            for order in (self.header, [n for n in self.header if n != self.label], needed):
                if len(order) == len(table.columns):
                    return dict(zip(order, table.columns, strict=True))
            raise InputError(
                f"{table.name} has no header and {counted(len(table.columns), 'column')}, "
                f"but the model needs {len(needed):,}: {listed(needed)}. Add a header row."
            )
        found = {name: match for name in needed if (match := table.find(name)) is not None}
        for name in table.added_columns & found.keys():  # the user's own has made way for it
            found[name] = table.find(f"input {name}") or name
        if missing := [name for name in needed if name not in found]:
            raise InputError(
                f"{table.name} lacks {counted(len(missing), 'column')} that the model needs: "
                f"{listed(missing)}. Its columns are {listed(table.columns)}."
            )
        return found
