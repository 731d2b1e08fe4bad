"""A classical second opinion on the pool, which costs no measurement.

It is an average of Gaussian processes fitted to +1 and -1, each weighted by its evidence. They
differ in length scale, and in how firmly neighbours in the unlabelled pool must agree (the graph
prior of Sindhwani, Niyogi and Belkin). So clusters count only while the answers bear them out.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import inv
from scipy.special import ndtr

from qurious._blas import few_threads
from qurious.active._geometry import squared_distances
from qurious.active._inputs import Rows
from qurious.active._ranking import lead
from qurious.models.kernel import System

SAMPLE_SIZE = 400
_MOST_LABELS = 1024
_NEIGHBOURS = 7
_CLIP = 4.0
# Inverse squared length in units of the total variance, firmness of the graph, and noise.
_PRIORS = [
    (0.15, 0, 0.3),
    (0.15, 30, 0.3),
    (0.5, 0, 0.1),
    (0.5, 100, 0.1),
    (0.5, 3000, 0.1),
    (1.5, 0, 0.1),
]


class Belief(NamedTuple):
    """Gaussian scores for `rows`. `covariance(i)` gives the columns for positions i in `rows`."""

    rows: Rows
    mean: NDArray
    variance: NDArray
    covariance: Callable[[Rows], NDArray]
    noise: float
    scale: float = 1.0  # the factor on the variances that fits the answers best

    @property
    def half_gaps(self) -> NDArray:
        """How far each row's best score is from a tie with its second."""
        return lead(self.mean) / 2

    @property
    def expected_accuracy(self) -> float:
        return float(ndtr(self.half_gaps / np.sqrt(self.scale * self.variance)).mean())


class Guide:
    """Has a belief about the rows of `sample`, given labels for any rows of `features`."""

    def __init__(self, features: NDArray, sample: Rows) -> None:
        self.sample, self._features, self._rows = sample, features, sample[:0]
        self._anchors = self._points(sample)
        self._unit = self._anchors.var(axis=0).sum() or 1.0
        with few_threads():
            distances = self._distances(self._anchors, self._anchors)
            laplacian = _laplacian(distances)
            kernels = {rate: np.exp(-rate * distances) for rate, _, _ in _PRIORS}
            self._priors = [_Prior(kernels[prior[0]], laplacian, *prior) for prior in _PRIORS]

    def belief(self, rows: Rows, y: NDArray) -> Belief:
        """The mean is the average of all the priors, and the covariance that of the likeliest."""
        # Far more labels than the sample has rows add nothing but cubic work.
        stride = 1 << ((len(rows) - 1) // _MOST_LABELS).bit_length()
        # One from each stride, at a place that follows no pattern in the order of the answers.
        starts = np.arange(0, len(rows), stride)
        places = np.random.default_rng(0).integers(stride, size=len(starts)) if stride > 1 else 0
        some = np.minimum(starts + places, len(rows) - 1)
        targets = np.where(y[some, None] == np.unique(y), 1.0, -1.0)
        with few_threads():
            self._meet(rows[some])
            fits = [prior.condition(targets) for prior in self._priors]
            evidence, scales, means = map(np.array, zip(*fits, strict=True))
            prior = self._priors[best := evidence.argmax()]
            seen = prior.explained(len(targets))
        shares = np.exp(evidence - evidence[best])
        return Belief(
            self.sample,
            np.einsum("p,pcs->cs", shares / shares.sum(), means).T,
            np.maximum(prior.covariance.diagonal() - np.einsum("ij,ij->j", seen, seen), 1e-12),
            partial(_covariance, prior.covariance, seen),
            prior.noise,
            scales[best],
        )

    def _meet(self, rows: Rows) -> None:
        """Make the priors' labelled rows begin with these, keeping those that they share."""
        n = min(len(rows), len(self._rows))
        differ = np.flatnonzero(rows[:n] != self._rows[:n])
        if (kept := differ[0] if len(differ) else n) < len(rows):
            points = self._points(rows)
            to_sample, among = (self._distances(points[kept:], b) for b in (self._anchors, points))
            for prior in self._priors:
                prior.extend(kept, to_sample, among)
            self._rows = rows.copy()

    def _points(self, rows: Rows) -> NDArray:
        return self._features[rows].clip(-_CLIP, _CLIP)

    def _distances(self, points: NDArray, others: NDArray) -> NDArray:
        return squared_distances(points, others) / self._unit


class _Prior:
    """cov(a, b) = 1 + gain * (k(a, b) - k(a, S) (I + P K)^-1 P k(S, b)).

    K is the kernel on the sample S, and P is the firmness times the square of its Laplacian.
    """

    def __init__(
        self, kernel: NDArray, laplacian: sparse.sparray, rate: float, firmness: float, noise: float
    ) -> None:
        self.rate, self.noise, self._penalty, deformed = rate, noise, None, kernel
        if firmness:
            self._penalty = firmness * (laplacian @ laplacian)
            self._keep = inv(np.eye(len(kernel)) + laplacian @ (firmness * laplacian @ kernel))
            deformed = kernel @ self._keep
        # The graph shrinks the scores; bring their spread over the pool back to what it was.
        before, after = (k.diagonal().mean() - k.mean() + 1e-9 for k in (kernel, deformed))
        self._gain = before / after
        self.covariance = 1 + self._gain * deformed
        self._cross, self._system = kernel[:0], System(kernel[:0, :0], noise)

    def extend(self, kept: int, to_sample: NDArray, among: NDArray) -> None:
        """Follow the first `kept` labelled rows with more, given their distances to S and all."""
        plain, gram = np.exp(-self.rate * to_sample), np.exp(-self.rate * among)
        new = plain if self._penalty is None else plain @ self._keep
        self._cross = np.concatenate([self._cross[:kept], new])
        if self._penalty is not None:
            gram -= (self._cross @ (self._penalty @ plain.T)).T
        self._system.factor = self._system.factor[:kept, :kept]
        self._system.append(1 + self._gain * gram, self.noise)

    def condition(self, targets: NDArray) -> tuple[float, float, NDArray]:
        """For the first labelled rows: the log evidence, its best scale, and the means on S."""
        n = len(targets)
        factor = self._system.factor[:n, :n]
        errors = factor @ targets
        alpha, scale = errors.T @ factor, np.vdot(errors, errors) / errors.size
        evidence = np.log(factor.diagonal()).sum() - n / 2 * np.log(scale)
        return evidence, scale, alpha.sum(axis=1)[:, None] + self._gain * alpha @ self._cross[:n]

    def explained(self, n: int) -> NDArray:
        """v, such that the first `n` labels take v'v from the covariance on S."""
        return self._system.factor[:n, :n] @ (1 + self._gain * self._cross[:n])


def _covariance(prior: NDArray, seen: NDArray, columns: Rows) -> NDArray:
    return (prior[columns] - seen[:, columns].T @ seen).T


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
