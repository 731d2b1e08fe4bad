"""Take shot noise out of a state's columns, with what the other states have shown.

The states of a family differ in few ways, so each column says something of the others. This is
factor analysis in which every entry has its own known noise: x = W z + own part + shot noise.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qurious.measurement import Tally

_MOST_FACTORS, _STATES_A_FACTOR = 8, 6
_STEPS = 12  # of expectation and maximisation; more move no estimate by a tenth of its noise
_LEAST_OWN_SHARE = 0.01  # of a column's variance, so that enough shots always overrule the others
_LEAST_VARIANCE, _LEAST_SHOT_VARIANCE = 1e-6, 0.05


@dataclass(frozen=True, eq=False)
class Factors:
    """A factor analysis of a reader's columns, which takes shot noise out of them.

    `loadings` tie the columns to the factors. Each column also has a variance of its `own`, and the
    variance `noise` for one shot.
    """

    loadings: NDArray
    own: NDArray
    noise: NDArray

    @staticmethod
    def fit(columns: Tally, variance: NDArray, shot_variance: NDArray) -> Factors:
        """Fit to centred columns, given the `variance` of their true values and that of a shot."""
        variance = np.maximum(variance, _LEAST_VARIANCE)
        noise = np.maximum(shot_variance - variance, _LEAST_SHOT_VARIANCE)
        (n_rows, n_columns), means = columns.sums.shape, columns.means
        rank = min(_MOST_FACTORS, n_rows // _STATES_A_FACTOR, n_columns)
        shrunk = Factors(np.zeros((n_columns, 0)), variance, noise).expected(columns)
        _, sizes, axes = np.linalg.svd(shrunk / np.sqrt(n_rows), full_matrices=False)
        factors = Factors(axes[:rank].T * sizes[:rank], variance / 2, noise)
        for _ in range(_STEPS if rank else 0):
            precisions, z, covariance = factors._posterior(columns)
            moments = np.tensordot(precisions.T, covariance + z[:, :, None] * z[:, None], 1)
            moments += np.eye(rank) / variance[:, None, None]  # a prior, for columns seldom seen
            loadings = np.linalg.solve(moments, ((precisions * means).T @ z)[:, :, None])[:, :, 0]
            misses = (means - z @ loadings.T) ** 2
            misses += np.tensordot(covariance, _squares(loadings), ((1, 2), (1, 2)))
            step = (precisions**2 * misses - precisions).sum(axis=0)
            own = factors.own + step / np.maximum((precisions**2).sum(axis=0), 1e-300)
            factors = Factors(loadings, own.clip(_LEAST_OWN_SHARE * variance, variance), noise)
        return factors if rank else Factors(factors.loadings, variance, noise)

    @property
    def variance(self) -> NDArray:
        """The variance of each column's true value."""
        return (self.loadings**2).sum(axis=1) + self.own

    def expected(self, columns: Tally) -> NDArray:
        """Each row's posterior mean. A column with many shots keeps its own value."""
        precisions, z, _ = self._posterior(columns)
        return self._given(z, columns, precisions)

    def draws(self, columns: Tally, n_draws: int, rng: np.random.Generator) -> NDArray:
        """Draws from the posterior, of the shape (n_draws, n_rows, n_columns)."""
        precisions, z, covariance = self._posterior(columns)
        steps = np.linalg.cholesky(covariance) @ rng.standard_normal((n_draws, *z.shape, 1))
        spread = np.sqrt(self.own * (1 - self.own * precisions).clip(min=0))
        own = spread * rng.standard_normal((n_draws, *spread.shape))
        return self._given(z + steps[..., 0], columns, precisions) + own

    def _given(self, z: NDArray, columns: Tally, precisions: NDArray) -> NDArray:
        shared = z @ self.loadings.T
        return shared + self.own * precisions * (columns.means - shared)

    def _posterior(self, columns: Tally) -> tuple[NDArray, NDArray, NDArray]:
        """Each entry's precision given z; and each row's mean and covariance of z."""
        precisions = columns.counts / (columns.counts * self.own + self.noise)
        information = np.tensordot(precisions, _squares(self.loadings), 1)
        covariance = np.linalg.inv(information + np.eye(self.loadings.shape[1]))
        pulls = (precisions * columns.means) @ self.loadings
        return precisions, np.einsum("ijk,ik->ij", covariance, pulls), covariance


def _squares(loadings: NDArray) -> NDArray:
    return loadings[:, :, None] * loadings[:, None]
