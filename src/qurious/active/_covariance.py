"""Prior covariances over the pool: how alike the classes of two rows are expected to be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import solve

from qurious.active._geometry import squared_distances
from qurious.active._inputs import Rows

_ANCHORS = 400  # the first of the watched rows, on which the graph is built
_NEIGHBOURS = 7
# Scores are centred on the pool, so that a boundary is expected to divide it. This is the variance
# of their mean, as a share of their variance about it.
_LEVEL = 0.1


class Kernel(NamedTuple):
    """k(a, b) = exp(-rate * squared distance).

    With a `graph` strength, neighbouring rows must also agree (Sindhwani, Niyogi and Belkin,
    2005). It is then k(a, b) - k(a, S) (I + P K)^-1 P k(S, b), where K is the kernel on the
    anchors S, and P is the strength times the square of their graph's Laplacian.
    """

    rate: float
    graph: float = 0.0


class Covariances:
    """Kernels on one distance, each scaled to a variance of 1 over the pool.

    `shares` is each column's part in the squared distance. Arrays have a first axis for the
    kernels: `gram` is among the labelled rows, `cross` from those to the `watched` rows, and
    `diagonal` for each watched row with itself. The first two have room for more labels.
    """

    def __init__(
        self, features: NDArray, watched: Rows, shares: NDArray, kernels: Sequence[Kernel]
    ) -> None:
        self.shares, self.kernels, self._features = shares, kernels, features
        self._watched, self._rows = self._points(watched), watched[:0]
        self._rates = np.array([kernel.rate for kernel in kernels])[:, None, None]
        self.diagonal = np.ones((len(kernels), len(watched)))
        # For each kernel with a graph: (I + P K)^-1 P, k(watched, S), and their product.
        self._graphs: dict[int, tuple[NDArray, NDArray, NDArray]] = {}
        if graphs := [k for k, kernel in enumerate(kernels) if kernel.graph]:
            distances = squared_distances(self._watched, self._watched[:_ANCHORS])
            laplacian = _laplacian(distances[:_ANCHORS])
            for k in graphs:
                lines, scaled = np.exp(-kernels[k].rate * distances), kernels[k].graph * laplacian
                matrix = np.eye(lines.shape[1]) + laplacian @ (scaled @ lines[:_ANCHORS])
                bend = solve(matrix, (laplacian @ scaled).toarray(), check_finite=False)
                self._graphs[k] = bend, lines, (bent := lines @ bend)
                self.diagonal[k] -= np.einsum("ij,ij->i", bent, lines)
        everything, anchors = np.arange(len(watched)), np.arange(min(len(watched), _ANCHORS))
        self._means = np.array(
            [self._uncentred(k, everything, anchors).mean(axis=1) for k in range(len(kernels))]
        )
        self._mean = self._means[:, anchors].mean(axis=1)
        self.diagonal += self._mean[:, None] - 2 * self._means
        self._gains = 1 / (self.diagonal.mean(axis=1) + 1e-6)
        self.diagonal = self.diagonal * self._gains[:, None] + _LEVEL
        self._labelled_means = np.empty((len(kernels), 0))
        self.gram, self.cross = np.empty((len(kernels), 0, 0)), self.diagonal[:, None][:, :0]
        self._bent = np.empty((len(kernels), 0, min(len(watched), _ANCHORS)))

    @property
    def n_columns(self) -> float:
        """How many columns of equal share would spread the distance as thinly."""
        return float(self.shares.sum() ** 2 / (self.shares**2).sum())

    def between(self, k: int, rows: Rows, others: Rows) -> NDArray:
        """Kernel `k` for two sets of positions among the watched rows."""
        values = self._uncentred(k, rows, others)
        values += self._mean[k] - self._means[k, rows, None] - self._means[k, others]
        return self._gains[k] * values + _LEVEL

    def meet(self, rows: Rows) -> None:
        """Make the labelled rows begin with these, keeping the work for those that they share."""
        if (kept := shared_length(rows, self._rows)) == (n := len(rows)):
            return
        if (more := n - self.gram.shape[1]) > 0:
            same, grow = (0, 0), (0, more + n // 2 + 16)
            self.gram = np.pad(self.gram, (same, grow, grow))
            self.cross, self._bent = (
                np.pad(a, (same, grow, same)) for a in (self.cross, self._bent)
            )
        points = self._points(rows)
        cross, among = (
            np.exp(-self._rates * squared_distances(points[kept:], b))
            for b in (self._watched, points)
        )
        for k, (bend, lines, _) in self._graphs.items():
            new = cross[k, :, : len(bend)].copy()
            self._bent[k, kept:n] = new @ bend
            cross[k] -= self._bent[k, kept:n] @ lines.T
            among[k] -= new @ self._bent[k, :n].T
        gains = self._gains[:, None, None]
        means = cross[:, :, :_ANCHORS].mean(axis=2)
        self._labelled_means = np.hstack([self._labelled_means[:, :kept], means])
        shift = self._mean[:, None, None] - means[:, :, None] + _LEVEL / gains
        cross += shift - self._means[:, None]
        among += shift - self._labelled_means[:, None]
        self.cross[:, kept:n], self.gram[:, kept:n, :n] = gains * cross, gains * among
        self.gram[:, :n, kept:n] = gains * among.swapaxes(1, 2)
        self._rows = rows.copy()

    def _uncentred(self, k: int, rows: Rows, others: Rows) -> NDArray:
        distances = squared_distances(self._watched[rows], self._watched[others])
        values = np.exp(-self.kernels[k].rate * distances)
        if k in self._graphs:
            _, lines, bent = self._graphs[k]
            values -= bent[rows] @ lines[others].T
        return values

    def _points(self, rows: Rows) -> NDArray:
        used = np.flatnonzero(self.shares)
        return self._features[rows][:, used] * np.sqrt(self.shares[used])


def shared_length(a: NDArray, b: NDArray) -> int:
    """How many entries two sequences begin with in common."""
    n = min(len(a), len(b))
    differ = np.flatnonzero(a[:n] != b[:n])
    return int(differ[0]) if len(differ) else n


def _laplacian(distances: NDArray) -> sparse.sparray:
    """That of the nearest-neighbour graph, with lengths set by local density."""
    n = len(distances)
    k = max(1, min(_NEIGHBOURS, n - 1))
    nearest = np.argpartition(distances + np.diag(np.full(n, np.inf)), k - 1)[:, :k]
    gaps = np.take_along_axis(distances, nearest, axis=1)
    reach = np.sqrt(gaps[:, -1:]) + 1e-6
    weights = np.exp(-gaps / (reach * reach[nearest, 0]))
    links = sparse.csr_array((weights.ravel(), nearest.ravel(), k * np.arange(n + 1)), (n, n))
    links = (links + links.T) * (n / (2 * weights.sum()))
    return sparse.diags_array(links.sum(axis=1)) - links
