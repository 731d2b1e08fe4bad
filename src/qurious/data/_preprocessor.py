"""From a table to a matrix of features, in the same way at training and at prediction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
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
_CACHED_ROWS = 8192  # which stay in the processor's cache while their columns are filled in
_KINDS = {"category": "categories", "boolean": "yes or no", "date": "dates"}


@dataclass(frozen=True)
class Preprocessor:
    """Turns a table into features, in the same way for training and for prediction.

    Make one with `fit`, or with `Dataset.features`. It is plain data, and is kept in model files.

    Attributes
    ----------
    label
        The name of the label column.
    columns
        A `Column` for each column that gives features.
    header
        Every column of the training table, by which a file without a header is read.
    notes
        Which columns were left out, filled in or not read as numbers, as sentences.

    Examples
    --------
    >>> from qurious.data import Preprocessor, Table
    >>> table = Table.of("t", {"mass": [1.5, None, 2.5, 9], "site": ["a", "b", "b", "a"]})
    >>> preprocessor = Preprocessor.fit(table, label=None)
    >>> preprocessor.feature_names
    ('mass', 'site=b')
    >>> preprocessor.transform(table)[:2].tolist()
    [[1.5, 0.0], [2.5, 1.0]]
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
        """Learn each column's kind, categories and median, and return the preprocessor.

        Parameters
        ----------
        table
            The training table.
        label
            The label column, which is never read and need not exist.
        rows
            The positions, or a mask, of the rows to learn from. Only the notation (the decimal
            mark, a per cent or currency sign, the order in dates) is taken from the whole table.
        keep
            Columns to use even if they look like identifiers or time stamps.
        ignore
            Columns to leave out.
        categorical
            Columns that are categories even if they are written as numbers.

        Raises
        ------
        InputError
            If no column is left, or a column of numbers has mixed units, a bound or a stray word.
            Up to five different doses or bands, such as `500 mg` and `1 g`, are categories.

        Notes
        -----
        Where classes were recorded one after another, an identifier or a time stamp gives the label
        away. So these are left out:

        - text that seldom repeats, and over 32 codes such as `P017`;
        - whole numbers in an unnamed index, or under a name such as `id` or `Sample No.`;
        - running numbers, also shuffled or starting again;
        - whole numbers that seldom repeat and are in order, or all have one length of six digits or
          more, or are long and stand first in a table with no header;
        - dates other than birthdays, also as `20241231` or as seconds since 1970;
        - times of day, and a column called `time`, that follow the rows' order.

        The name of a quantity, such as `income` or `delay (ps)`, keeps whole numbers from being
        taken for codes, and so does a unit in the cells.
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

    def transform(self, table: Table | pd.DataFrame) -> np.ndarray:
        """Return the unscaled features of every row, of shape (n_rows, n_features).

        Columns are matched by name in any order, and others are ignored. A table with no header is
        matched by position, with or without the label. `90` or `0.9` in a column that was `90%`,
        and an ambiguous `1.100`, are read in whichever way fits the training data. A DataFrame
        whose columns are only numbered counts as having no header.

        Raises `InputError` if a column is missing, or has another unit or currency.
        """
        if isinstance(table, pd.DataFrame):
            table = _as_table(table)
        return self.encode(self.read(table, []))

    def read(self, table: Table, notes: list[str]) -> dict[str, np.ndarray]:
        """Return `Column.read` of each column, by name, and add what was inferred to `notes`."""
        if table.sparse:
            zeros = Text(b"0\0" * len(table))
            table = replace(table, texts=dict.fromkeys(self.header, zeros) | table.texts)
        names = self._match(table)
        return {c.name: c.read(table, names[c.name], notes) for c in self.columns}

    def encode(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the features of the `values` that `read` gave."""
        shape = len(values[self.columns[0].name]), len(self.feature_names)
        if shape[0] * shape[1] > _MAX_FEATURE_VALUES:
            raise TooLargeError(
                f"{shape[0]:,} rows of {shape[1]:,} features pass the limit of "
                f"{_MAX_FEATURE_VALUES:,} values. Use fewer rows, or ignore columns of categories."
            )
        X = np.empty(shape)
        for start in range(0, len(X), _CACHED_ROWS):
            rows, at = slice(start, start + _CACHED_ROWS), 0
            for column in self.columns:
                block = column.encode(values[column.name][rows])
                X[rows, at : (at := at + block.shape[1])] = block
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


def _as_table(frame: pd.DataFrame) -> Table:
    columns = {str(name): cells.to_numpy(object, na_value=None) for name, cells in frame.items()}
    if not 0 < len(columns) == frame.shape[1]:
        raise InputError("The DataFrame must have columns, each with a name of its own.")
    return Table.of("The DataFrame", columns, has_header=frame.columns.inferred_type != "integer")
