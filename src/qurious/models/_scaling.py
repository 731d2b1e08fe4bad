"""From raw rows to a circuit's features, without seeing a label."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qurious.models._warp import Warp

# Angles wrap round, so a far outlier would otherwise come back on the wrong side.
_CLIP = 4.0


@dataclass(frozen=True, eq=False)
class Scaler:
    """How a model turns raw rows into a circuit's features, without seeing a label.

    Call it with rows to scale them. It takes these steps, and leaves out any whose field is None:

    1. `warp` straightens skewed columns, and fences in far outliers.
    2. Each column loses its `mean`, is divided by its `spread`, and is clipped at four deviations.
    3. The columns are multiplied by their `relevance`, and projected on `axes`.
    4. The result is multiplied by `gain`, moved by `shift`, and clipped to `limits`.

    Examples
    --------
    >>> X = np.array([[0.0, 10.0], [2.0, 30.0]])
    >>> Scaler.fit(X)(X).tolist()
    [[-1.0, -1.0], [1.0, 1.0]]
    """

    mean: NDArray
    spread: NDArray
    axes: NDArray | None = None
    gain: float = 1.0
    shift: float = 0.0
    warp: Warp | None = None
    relevance: NDArray | None = None
    limits: tuple[float, float] | None = None

    @staticmethod
    def fit(
        X: NDArray,
        weights: NDArray | None = None,
        n_components: int | None = None,
        relevance: NDArray | None = None,
    ) -> Scaler:
        """Return the scaler that standardises these rows.

        Parameters
        ----------
        X
            The rows, of shape (n_rows, n_columns).
        weights
            A weight for each row.
        n_components
            The number of features to give, with a mean variance of 1. They are the principal
            components of wider rows, and the columns in turn of narrower ones.
        relevance
            A weight for each column. Those with none do not count towards the rows' width.
        """
        warp = Warp.fit(X)
        rows = X if warp is None else warp(X)
        shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
        mean = rows[0] + shares @ (rows - rows[0])  # exact for a constant column, however long
        spread = np.sqrt(shares @ (rows - mean) ** 2)
        # A column that was constant has taught nothing, so it stays 0 whatever comes later.
        spread[spread <= 1e-13 * abs(mean)] = np.inf
        width = X.shape[1]
        used = np.arange(width) if relevance is None else np.flatnonzero(relevance)
        if relevance is not None:
            relevance = relevance * np.sqrt(len(used) / (relevance @ relevance))
        scaler = Scaler(mean, spread, warp=warp, relevance=relevance)
        if n_components is None or n_components == len(used) == width:
            return scaler
        axes = np.zeros((width, n_components))
        if n_components >= len(used):
            axes[np.resize(used, n_components), np.arange(n_components)] = 1
            return replace(scaler, axes=axes)
        rows = scaler(X) * np.sqrt(shares)[:, None]
        _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
        axes[:, : len(sizes)] = directions[:n_components].T
        # LAPACK's signs are arbitrary.
        axes *= np.sign(axes[abs(axes).argmax(axis=0), np.arange(n_components)])
        size = np.sqrt(np.sum(sizes[:n_components] ** 2) / n_components)
        return replace(scaler, axes=axes / (size or 1.0))

    def __call__(self, X: NDArray) -> NDArray:
        rows = X if self.warp is None else self.warp(X)
        rows = rows - self.mean  # and from here in place, since a pool may be large
        np.divide(rows, self.spread, out=rows).clip(-_CLIP, _CLIP, out=rows)
        if self.relevance is not None:
            rows *= self.relevance
        rows = rows if self.axes is None else rows @ self.axes
        rows *= self.gain
        rows += self.shift
        return rows if self.limits is None else rows.clip(*self.limits)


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
