"""Find rows that are copies of one another, so that a split can keep them together.

A held-out row whose copy is in the pool tests a model's memory, not what it has learnt. Rows are
compared by their features, so columns that are left out, such as an identifier, do not count.
"""

from collections.abc import Sequence
from itertools import groupby
from math import prod

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Rows are near-copies if they are at least this many times closer to each other than to any other.
_GAP = 5.0
# Chance gives such a gap to a quarter of the rows on a line, and to far fewer in more dimensions.
_LEAST_SHARE_WITH_GAP = 0.4
_N_PROBES = 100  # enough rows to know that share within 0.05
# A cluster with more than this share of the rows is structure to learn, not one sample's repeats.
_LARGEST_CLUSTER = 0.05
# Beyond this, the search is slow, and a few hundred labels have few near-copies among the held-out.
_MOST_ROWS_SEARCHED = 20_000
# Distances, in units of a column's spread, below which rows differ only by rounding.
_ROUNDING = 1e-6

# In a table of categories that has this share of all their combinations, rows repeat by chance.
_LEAST_COVERAGE = 0.25
_MOST_LEVELS = 32  # a column with more values is a measurement


def equal_rows(X: NDArray, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """A number from 0 up for each of `rows`, which is the same for those that are equal."""
    groups, tied = np.zeros(len(rows), np.intp), np.arange(len(rows))
    for column in X.T:  # measurements leave no ties after a column or two
        values, distinct = pd.factorize(column[rows[tied]] + 0.0)
        pairs, _ = pd.factorize(groups[tied] * len(distinct) + values)
        groups[tied] = groups.max() + 1 + pairs
        if not len(tied := tied[np.bincount(pairs)[pairs] > 1]):
            break
    return pd.factorize(groups)[0]


def joined(first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.intp]:
    """The groups of the rows that are linked, however indirectly, by either of two groupings."""
    from scipy.sparse import coo_array, csgraph

    n = len(first)
    links = coo_array((np.ones(n), (first, n + second)), shape=(2 * n, 2 * n))
    return csgraph.connected_components(links, directed=False)[1][first].astype(np.intp)


def repeat_by_chance(distinct: NDArray, columns: Sequence[str]) -> bool:
    """Whether the columns allow so few different rows that new data will repeat these too.

    `columns` names the table's column that each feature came from, if there was a table.
    """
    rows, levels = np.arange(len(distinct)), []
    for _, features in groupby(range(distinct.shape[1]), columns.__getitem__ if columns else None):
        levels.append(1 + int(equal_rows(distinct[:, list(features)], rows).max()))
        if levels[-1] > _MOST_LEVELS or len(distinct) < _LEAST_COVERAGE * prod(levels):
            return False
    return True


def near_copies(distinct: NDArray) -> NDArray[np.intp]:
    """A number for each row, the same for rows that look like repeated measurements of a sample."""
    from scipy.spatial.distance import cdist  # slow, and not needed to refuse a mistake

    n, most = len(distinct), int(_LARGEST_CLUSTER * len(distinct))
    if most < 2 or n > _MOST_ROWS_SEARCHED:
        return np.arange(n)
    X = np.hstack([distinct.real, distinct.imag]) if np.iscomplexobj(distinct) else distinct
    low, high = np.quantile(X, [0.25, 0.75], axis=0)
    spread = np.where(high > low, high - low, np.ptp(X, axis=0))
    X = (X - low) / np.where(spread > 0, spread, 1)

    probes = np.random.default_rng(0).permutation(n)[:_N_PROBES]
    distances = np.sort(cdist(X[probes], X))[:, 1 : most + 1].clip(_ROUNDING)
    widest = np.argmax(distances[:, 1:] / distances[:, :-1], axis=1)
    inside, outside = (distances[np.arange(len(probes)), widest + step] for step in (0, 1))
    if (has_gap := outside > _GAP * inside).mean() < _LEAST_SHARE_WITH_GAP:
        return np.arange(n)

    from sklearn.cluster import DBSCAN

    return DBSCAN(np.median(np.sqrt(inside * outside)[has_gap]), min_samples=1).fit_predict(X)
