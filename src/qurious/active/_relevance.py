"""Propose, from the labels, which columns matter.

A set of columns is judged by the evidence of a Gaussian-process classifier that reads only those,
less the logarithm of the number of sets of its size. So it counts only if it explains the labels
better than the luckiest of its kind would.
"""

from collections.abc import Iterable
from math import lgamma, log
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from qurious.active._geometry import squared_distances
from qurious.active._sites import OFFSET, propagate

Columns: TypeAlias = tuple[int, ...]

_RATES = (0.1, 1.5, 10.0)  # of the kernels that are tried, per mean squared difference
_SCREENING_RATE, _AMPLITUDE = 0.2, 40.0
_KEPT_SHARE = 0.6  # of the columns, in each round of elimination
_MOST_SWAPS = 8
_MOST_PAIRED = 500  # columns among which every pair is screened
_LEAST_CORRELATION = 0.1  # squared; less than this may be chance


def choose_columns(points: NDArray, truth: NDArray, earlier: Columns) -> Columns:
    """The columns that best explain the labelled `points`, or none if it takes them all.

    `truth` has a one-hot column for each point. The `earlier` choice competes with new ones.
    """
    varying = np.flatnonzero(np.ptp(points, axis=0) > 0)
    if len(varying) < 2:
        return ()
    earlier = tuple(np.flatnonzero(np.isin(varying, earlier)).tolist())
    chosen = _Search(points[:, varying], truth).best_subset(earlier)
    return () if len(chosen) == len(varying) else tuple(varying[sorted(chosen)].tolist())


def with_echoes(chosen: Columns, unlabelled: NDArray) -> NDArray:
    """Each column's share of the distance between rows.

    A column that echoes a chosen one averages out its noise, so it stays in proportion.
    """
    standard = unlabelled - unlabelled.mean(axis=0)
    standard /= np.maximum(np.linalg.norm(standard, axis=0), 1e-9)
    echoes = ((standard.T @ standard[:, chosen]) ** 2).max(axis=1)
    echoes[echoes < _LEAST_CORRELATION] = 0
    echoes[list(chosen)] = 1
    return echoes / echoes.sum()


def log_prior(size: int, width: int) -> float:
    """That of one set of `size` columns among `width`, when each size is likelier than the next."""
    n_sets = lgamma(width + 1) - lgamma(size + 1) - lgamma(width - size + 1)
    return -n_sets - log(size * (size + 1))


class _Candidate(NamedTuple):
    """`ranking` is all the columns, by how much the evidence wants more of each."""

    score: float
    columns: Columns
    rate: float
    ranking: list[int]


class _Search:
    def __init__(self, points: NDArray, truth: NDArray) -> None:
        self._points, self._truth, self._width = points, truth, points.shape[1]

    def best_subset(self, earlier: Columns) -> Columns:
        """Start from the best of a few proposals, then add and drop columns while that pays."""
        proposals = {earlier, self._by_elimination(), self._best_pair(), self._best_one()} - {()}
        best = self._best((columns, rate) for columns in sorted(proposals) for rate in _RATES)
        for _ in range(_MOST_SWAPS):
            inside = [column for column in best.ranking if column in best.columns]
            moves = [(*inside, column) for column in best.ranking if column not in inside][:2]
            moves += [tuple(inside[:-k]) for k in (1, 3) if len(inside) > k]
            better = self._best((columns, best.rate) for columns in moves)
            if better.score <= best.score:
                break
            best = better
        return best.columns

    def _by_elimination(self) -> Columns:
        """Drop the columns that the evidence wants least, and return the best set on the way."""
        columns, path = tuple(range(self._width)), []
        while len(columns) > 1:
            path.append(last := self._best([(columns, _SCREENING_RATE)]))
            inside = np.array(last.ranking)[np.isin(last.ranking, columns)].tolist()
            columns = tuple(sorted(inside[: max(int(_KEPT_SHARE * len(inside)), 1)]))
        return max(path[1:]).columns if len(path) > 1 else columns

    def _best_pair(self) -> Columns:
        """The two columns whose product goes best with the labels. Alone, each may show nothing."""
        centred = self._points[:, :_MOST_PAIRED] - self._points[:, :_MOST_PAIRED].mean(axis=0)
        strength = np.zeros((centred.shape[1],) * 2)
        for residuals in self._truth - self._truth.mean(axis=1, keepdims=True):
            weighted = centred * residuals[:, None]
            strength += (weighted.T @ centred) ** 2 / ((weighted**2).T @ centred**2 + 1e-9)
        np.fill_diagonal(strength, -1)
        return tuple(map(int, np.unravel_index(strength.argmax(), strength.shape)))

    def _best_one(self) -> Columns:
        """The column along which neighbours most often share a class, however fine the pattern."""
        # Equal values must not be left in the order in which they were asked about.
        shuffled = np.random.default_rng(0).permutation(len(self._points))
        classes = self._truth.argmax(axis=0)[shuffled]
        in_order = classes[np.argsort(self._points[shuffled], axis=0, kind="stable")]
        return (int((in_order[1:] == in_order[:-1]).sum(axis=0).argmax()),)

    def _best(self, options: Iterable[tuple[Columns, float]]) -> _Candidate:
        """The likeliest of these sets of columns, each with its kernel's rate."""
        options, points = list(options), self._points
        kernels = np.array([self._kernel(*option) for option in options])
        priors = np.array([log_prior(len(columns), self._width) for columns, _ in options])
        alive, sites, evidence = propagate(kernels + OFFSET, self._truth, priors)
        alpha, factor = sites.alpha[(i := evidence.argmax())], sites.factor[i]
        # The derivative of the evidence by each column's rate.
        pulls = (alpha.T @ alpha - (len(alpha) - 1) * factor.T @ factor) * kernels[alive[i]]
        slopes = ((pulls @ points) * points).sum(axis=0) - pulls.sum(axis=1) @ points**2
        ranking = np.argsort(-slopes, kind="stable").tolist()
        columns, rate = options[alive[i]]
        return _Candidate(evidence[i], columns, rate, ranking)

    def _kernel(self, columns: Columns, rate: float) -> NDArray:
        points = self._points[:, columns]
        kernel = np.exp(-rate / len(columns) * squared_distances(points, points))
        return _AMPLITUDE / (1 - kernel.mean() + 1e-6) * kernel
