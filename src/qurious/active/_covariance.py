"""Prior covariances over the pool: how alike the classes of two rows are expected to be."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import blas, lapack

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
    2005). It is then k(a, b) - k(a, S) L (I + L K L)^-1 L k(S, b), where K is the kernel on the
    anchors S, and L is their graph's Laplacian times the root of the strength.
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
        self._places = {row: place for place, row in enumerate(watched.tolist())}
        self._rates = np.array([kernel.rate for kernel in kernels])[:, None, None]
        self.diagonal, self._means = np.ones((2, len(kernels), len(watched)))
        # A graph subtracts f(a) . f(b) from its kernel. For each such kernel, these are the map
        # from k(a, S) to f(a), then f of the watched rows and of the labelled rows.
        self._graphs: dict[int, tuple[Callable[[NDArray], NDArray], NDArray, NDArray]] = {}
        distances = squared_distances(self._watched, self._watched[:_ANCHORS])
        laplacian, values = cache(lambda: _laplacian(distances[:_ANCHORS])), distances.copy()
        rate_of_values = None
        for k, (rate, graph) in sorted(enumerate(kernels), key=lambda each: each[1]):
            if rate != rate_of_values:
                np.exp(np.multiply(-(rate_of_values := rate), distances, out=values), out=values)
            self._means[k] = values.mean(axis=1)
            if graph:
                L = np.sqrt(graph) * laplacian()
                rough = values @ L
                system = L @ rough[:_ANCHORS] + np.eye(L.shape[0])
                lower = lapack.dpotrf(system.T, lower=1, overwrite_a=1)[0]
                f = _whitened(lower, rough)
                self._graphs[k] = partial(_roughness, L, lower), f, f[:0]
                self.diagonal[k] -= np.einsum("ij,ij->i", f, f)
                self._means[k] -= f @ f[:_ANCHORS].mean(axis=0)
        self._mean = self._means[:, :_ANCHORS].mean(axis=1)
        self.diagonal += self._mean[:, None] - 2 * self._means
        self._gains = 1 / (self.diagonal.mean(axis=1) + 1e-6)
        self.diagonal = self.diagonal * self._gains[:, None] + _LEVEL
        self._labelled_means = np.empty((len(kernels), 0))
        self.gram, self.cross = np.empty((len(kernels), 0, 0)), self.diagonal[:, None][:, :0]

    @property
    def n_columns(self) -> float:
        """How many columns of equal share would spread the distance as thinly."""
        return float(self.shares.sum() ** 2 / (self.shares**2).sum())

    def between(self, k: int, rows: Rows, others: Rows) -> NDArray:
        """Kernel `k` for two sets of positions among the watched rows."""
        distances = squared_distances(self._watched[rows], self._watched[others])
        values = np.exp(-self.kernels[k].rate * distances)
        if k in self._graphs:
            _, f, _ = self._graphs[k]
            values -= f[rows] @ f[others].T
        values += self._mean[k] - self._means[k, rows, None] - self._means[k, others]
        return self._gains[k] * values + _LEVEL

    def meet(self, rows: Rows) -> None:
        """Make the labelled rows begin with these, keeping the work for those that they share."""
        if (kept := shared_length(rows, self._rows)) == (n := len(rows)):
            return
        if n > self.gram.shape[1]:
            size = n + n // 2 + 16
            self.gram = enlarged(self.gram[:, :kept, :kept], size, size)
            self.cross = enlarged(self.cross[:, :kept], size, len(self._watched))
        points, cross, among = self._points(rows), self.cross[:, kept:n], self.gram[:, kept:n, :n]
        for block, others in (cross, self._watched), (among, points):
            np.multiply(-self._rates, squared_distances(points[kept:], others), out=block)
            np.exp(block, out=block)
        places = [self._places.get(row, -1) for row in rows[kept:].tolist()]
        for k, (f, watched, labelled) in self._graphs.items():
            new = f(cross[k, :, :_ANCHORS]) if -1 in places else watched[places]
            self._graphs[k] = f, watched, (labelled := np.vstack([labelled[:kept], new]))
            cross[k] -= new @ watched.T
            among[k] -= new @ labelled.T
        gains, means = self._gains[:, None, None], cross[:, :, :_ANCHORS].mean(axis=2)
        self._labelled_means = np.hstack([self._labelled_means[:, :kept], means])
        for block, their_means in (cross, self._means), (among, self._labelled_means):
            block += self._mean[:, None, None] - means[:, :, None] + _LEVEL / gains
            block -= their_means[:, None]
            block *= gains
        self.gram[:, :kept, kept:n] = among[:, :, :kept].swapaxes(1, 2)
        self._rows = rows.copy()

    def _points(self, rows: Rows) -> NDArray:
        used = np.flatnonzero(self.shares)
        return self._features[rows][:, used] * np.sqrt(self.shares[used])


def enlarged(matrices: NDArray, height: int, width: int) -> NDArray:
    """Pad a stack of matrices with zeros. `np.pad` would touch memory that may never be used."""
    larger = np.zeros((len(matrices), height, width))
    larger[:, : matrices.shape[1], : matrices.shape[2]] = matrices
    return larger


def shared_length(a: NDArray, b: NDArray) -> int:
    """How many entries two sequences begin with in common."""
    n = min(len(a), len(b))
    differ = np.flatnonzero(a[:n] != b[:n])
    return int(differ[0]) if len(differ) else n


def _roughness(L: sparse.sparray, lower: NDArray, to_anchors: NDArray) -> NDArray:
    return _whitened(lower, to_anchors @ L)


def _whitened(lower: NDArray, rows: NDArray) -> NDArray:
    """Each of the rows, divided by a Cholesky factor."""
    return blas.dtrsm(1.0, lower, rows.T, lower=1).T


def _laplacian(distances: NDArray) -> sparse.sparray:
    """That of the nearest-neighbour graph, with lengths set by local density."""
    n = len(distances)
    k = max(1, min(_NEIGHBOURS, n - 1))
    # Rounded, so that the last bit of a sum does not choose between equally near rows on a grid.
    nearest = np.argpartition(distances.round(9) + np.diag(np.full(n, np.inf)), k - 1)[:, :k]
    gaps = np.take_along_axis(distances, nearest, axis=1)
    reach = np.sqrt(gaps[:, -1:]) + 1e-6
    weights = np.exp(-gaps / (reach * reach[nearest, 0]))
    links = sparse.csr_array((weights.ravel(), nearest.ravel(), k * np.arange(n + 1)), (n, n))
    links = (links + links.T) * (n / (2 * weights.sum()))
    return sparse.diags_array(links.sum(axis=1)) - links
