"""From raw rows to a circuit's features, without seeing a label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Angles wrap round, so a far outlier would otherwise come back on the wrong side.
_CLIP = 4.0


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standardise, clip, project on `axes` if there are any, then multiply and shift."""

    mean: NDArray
    spread: NDArray
    axes: NDArray | None = None
    gain: float = 1.0
    shift: float = 0.0

    @staticmethod
    def fit(X: NDArray, weights: NDArray | None = None, n_components: int | None = None) -> Scaler:
        """With `n_components`, give exactly that many features, of mean variance 1.

        They are the principal components of wider rows, and the columns in turn of narrower ones.
        """
        mean = np.average(X, axis=0, weights=weights)
        spread = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights))
        # A column that was constant has taught nothing, so it stays 0 whatever comes later.
        spread[spread <= 1e-13 * abs(mean)] = np.inf
        width = X.shape[1]
        if n_components is None or n_components == width:
            return Scaler(mean, spread)
        if n_components > width:
            return Scaler(mean, spread, np.eye(width)[:, np.arange(n_components) % width])
        shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
        rows = Scaler(mean, spread)(X) * np.sqrt(shares)[:, None]
        _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
        axes = np.zeros((width, n_components))
        axes[:, : len(sizes)] = directions[:n_components].T
        # LAPACK's signs are arbitrary.
        axes *= np.sign(axes[abs(axes).argmax(axis=0), np.arange(n_components)])
        size = np.sqrt(np.sum(sizes[:n_components] ** 2) / n_components)
        return Scaler(mean, spread, axes / (size or 1.0))

    def __call__(self, X: NDArray) -> NDArray:
        rows = np.clip((X - self.mean) / self.spread, -_CLIP, _CLIP)
        return (rows if self.axes is None else rows @ self.axes) * self.gain + self.shift


@dataclass(frozen=True)
class Direction:
    """Read a row (cos x, sin x), of any length, as the one feature x."""

    def __call__(self, X: NDArray) -> NDArray:
        return np.arctan2(X[:, 1:], X[:, :1])


@dataclass(frozen=True)
class Unscaled:
    """Pass rows on as they are."""

    def __call__(self, X: NDArray) -> NDArray:
        return X
