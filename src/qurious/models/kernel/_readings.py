"""What has been measured, found again by a row's content, so that nothing is paid for twice."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from qurious.models._rows import fingerprints


class Readings:
    """Distinct rows `X`, each with its mean `values`, their `variance` and the `shots` behind them.

    A row that is not yet read has 0 shots. An exact reading counts as 1, and has no variance.
    `is_cut_short` says that a budget has left some rows less well known than their shots suggest.
    """

    def __init__(self, X: NDArray) -> None:
        self.X, self.shots = X[:0], np.zeros(0, int)
        self.values: NDArray = np.empty(0)
        self.variance: NDArray = np.empty(0)
        self.is_cut_short = False
        self._places: dict[bytes, int] = {}

    def locate(self, X: NDArray) -> NDArray:
        """The position of each row. Those that are new are added, unread."""
        known, keys = len(self.X), fingerprints(X)
        if not known and len(fresh := dict(zip(keys, count()))) == len(keys):
            self._places, found = fresh, np.arange(len(keys))
        else:
            places = self._places
            found = np.array([places.setdefault(key, len(places)) for key in keys], int)
            distinct, first = np.unique(found, return_index=True)
            X = X[first[distinct >= known]]
        if len(X):
            # In C's order, or `take` would copy the whole table for each row.
            self.X = np.ascontiguousarray(np.concatenate([self.X, X]))
            self.shots = np.concatenate([self.shots, np.zeros(len(X), int)])
        return found

    def find(self, X: NDArray) -> list[int]:
        """The position of each row, or -1."""
        return [self._places.get(key, -1) for key in fingerprints(X)]

    def short_of(self, rows: NDArray, shots: int) -> Iterator[tuple[NDArray, int]]:
        """Those of `rows` with fewer than `shots`, in groups, and how many each group lacks."""
        if not len(short := rows[self.shots[rows] < shots]):
            return
        short = np.bincount(short).nonzero()[0]
        had = self.shots[short]
        for given in sorted(set(had.tolist())):
            yield short[had == given], shots - given

    def add(self, rows: NDArray, values: NDArray, variance: NDArray | None, shots: int) -> None:
        self.shots[rows] += shots
        if variance is None and len(rows) == len(self.X):
            self.values = values  # states can be large, and these rows are all there are, in order
            return
        self.values = _fitting(self.values, values, len(self.X))
        if variance is None:
            self.values[rows] = values
            return
        self.variance = _fitting(self.variance, variance, len(self.X))
        share = shots / self.shots[rows, None]
        self.values[rows] += share * (values - self.values[rows])
        self.variance[rows] = (1 - share) ** 2 * self.variance[rows] + share**2 * variance


def _fitting(table: NDArray, new: NDArray, n_rows: int) -> NDArray:
    """`table`, with room for `n_rows` like the `new` ones. Real states may be joined by complex."""
    dtype = np.result_type(table, new)
    if len(table) == n_rows and table.dtype == dtype:
        return table
    grown = np.zeros((n_rows, *new.shape[1:]), dtype)
    if len(table):
        grown[: len(table)] = table
    return grown
