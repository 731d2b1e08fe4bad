"""The first questions, asked while the model knows too little to choose well."""

import warnings
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from qurious._blas import few_threads
from qurious.active._geometry import squared_distances
from qurious.active._inputs import Rows
from qurious.active._pool import Pool
from qurious.active._ranking import highest
from qurious.active._state import BasePool
from qurious.engine import row_chunks

#: A function `(pool, n)` that returns `n` distinct rows of `pool.candidates`, best first. It gets a
#: `Pool` or a `RegressionPool`, and should depend on no chance but the pool's seed.
Strategy: TypeAlias = Callable[[Any, int], Rows]

_N_SHARED = 2
_PATIENCE = 4  # labels in a row that bring no new class
_FEW_CLASSES = 2
_N_SAMPLED = 500
_MOST_CHOSEN = 32


def after_opening(strategy: Strategy) -> Strategy:
    """Explore the pool first: a model is never unsure about a class that it has not met."""

    @wraps(strategy)
    def opened(pool: Pool, n: int) -> Rows:
        return _explore(pool, n, cover) if _is_opening(pool) else strategy(pool, n)

    return opened


def once_informed(strategy: Strategy) -> Strategy:
    """As `after_opening`, but a true posterior knows what it has not met, and needs no opening."""
    opened = after_opening(strategy)

    @wraps(strategy)
    def informed(pool: Pool, n: int) -> Rows:
        return (strategy if pool.traits.is_bayesian else opened)(pool, n)

    return informed


def after_typical_rows(strategy: Strategy) -> Strategy:
    """A shorter opening, for a strategy that knows the pool's shape: no row in it is random."""

    @wraps(strategy)
    def opened(pool: Pool, n: int) -> Rows:
        _, first_seen = np.unique(pool.y, return_index=True)
        # The more classes there are, the likelier it is that another is still to be met.
        patience = min(len(first_seen) - _FEW_CLASSES, _PATIENCE)
        if len(first_seen) < 2 or len(pool.labels) - first_seen.max() <= patience:
            return _explore(pool, n, typical)
        return strategy(pool, n)

    return opened


def _explore(pool: Pool, n: int, choose: Strategy) -> Rows:
    if len(pool.labels) < _PATIENCE or len(set(pool.labels.values())) > 1:
        return choose(pool, n)
    # The second class is a rare one, so every other question goes to the outskirts.
    return pool.filled(remote(pool, pool.turns(n, every=2)), n, cover(pool, n))


def _is_opening(pool: Pool) -> bool:
    _, first_seen = np.unique(pool.y, return_index=True)
    if len(first_seen) < 2 or pool.failure:
        return True
    # Someone who brings their own starting labels has done the exploring.
    is_early = len(pool.labels) - first_seen.max() <= _PATIENCE
    return is_early and pool.rows[0] == pool.order[pool.skipped[pool.order].argmin()]


@few_threads()
def cover(pool: BasePool, n: int) -> Rows:
    """Choose rows that most lower the sum of squared distances to the nearest labelled row.

    The first two labels of a run are random, so that all strategies that open share them.
    """
    candidates, Z = pool.candidates, pool.features
    chosen = list(candidates[: min(n, max(_N_SHARED - len(pool.labels), 0))])
    if len(chosen) == n:
        return np.array(chosen)
    gaps = _gaps(pool, [*pool.rows, *chosen])

    # A random sample stands for the bulk, and the farthest rows for a rare class that it misses.
    sample = np.arange(min(_N_SAMPLED, len(candidates)))
    outskirts = _N_SAMPLED + highest(gaps[_N_SAMPLED:], _N_SAMPLED // 10)
    weights = np.r_[np.full(len(sample), len(candidates) / len(sample)), np.ones(len(outskirts))]
    sample = np.r_[sample, outskirts]
    rows, gaps = candidates[sample], gaps[sample]
    distances = squared_distances(Z[rows], Z[rows])
    while len(chosen) < min(n, _MOST_CHOSEN):
        gains = -np.minimum(gaps, distances, out=distances) @ weights
        gains[np.isin(rows, chosen)] = -np.inf
        pick = np.argmax(gains.round(6))
        chosen.append(rows[pick])
        gaps = distances[pick].copy()
    # By now random rows cover the pool nearly as well, so they fill a larger batch.
    return pool.filled(np.array(chosen), n)


@few_threads()
def typical(pool: BasePool, n: int) -> Rows:
    """The central rows of the largest clusters that have no label (Hacohen et al., 2022)."""
    rows = pool.candidates[:_N_SAMPLED]
    points, known = pool.features[rows], pool.features[pool.rows]
    n_clusters = max(len(known) + n, 2)
    if n_clusters > min(len(rows), _MOST_CHOSEN):
        return cover(pool, n)
    # It warns of fewer distinct rows than clusters, and its threads would hang a later fork.
    with warnings.catch_warnings(action="ignore"), _openmp().limit(limits=1):
        clusters = KMeans(n_clusters, n_init=3, random_state=pool.seed).fit(points)
    sizes, centres = np.bincount(clusters.labels_, minlength=n_clusters), clusters.cluster_centers_
    sizes[squared_distances(known, centres).argmin(axis=1)] = 0
    nearest = squared_distances(centres[highest(sizes, n)], points).round(9).argmin(axis=1)
    return pool.filled(rows[list(dict.fromkeys(nearest))], n)


@cache
def _openmp() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than the clustering."""
    return ThreadpoolController().select(user_api="openmp")


@few_threads()
def remote(pool: BasePool, n: int) -> Rows:
    """The rows that are farthest from any label, where a class that was not met could hide."""
    return pool.best(_gaps(pool, list(pool.rows)).round(6), n) if n else pool.order[:0]


def _gaps(pool: BasePool, known: list[int]) -> NDArray:
    """Each candidate's squared distance to the nearest of the rows `known`."""
    Z, gaps = pool.features, np.empty(len(pool.features))
    for chunk in row_chunks(len(Z), 256 * len(known)):
        gaps[chunk] = squared_distances(Z[known], Z[chunk]).min(axis=0)
    return gaps[pool.candidates]
