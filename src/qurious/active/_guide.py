"""A classical second opinion on the pool, which costs no measurement.

It is an average of Gaussian processes fitted to +1 and -1, each weighted by its evidence. They
differ in length scale, and in how firmly neighbours in the unlabelled pool must agree (the graph
prior of Sindhwani, Niyogi and Belkin). So clusters count only while the answers bear them out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtr, softmax

from qurious._blas import few_threads
from qurious.active._geometry import squared_distances
from qurious.active._inputs import Rows

SAMPLE_SIZE = 400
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
        return np.diff(np.sort(self.mean, axis=1)[:, -2:], axis=1)[:, 0] / 2

    @property
    def expected_accuracy(self) -> float:
        return float(ndtr(self.half_gaps / np.sqrt(self.scale * self.variance)).mean())


class Guide:
    """Has a belief about the rows of `sample`, given labels for any rows of `features`."""

    def __init__(self, features: NDArray, sample: Rows) -> None:
        self.sample, self._features = sample, features
        points = self._points(sample)
        self._unit = points.var(axis=0).sum() or 1.0
        distances = self._distances(sample, sample)
        roughness = _roughness(distances)
        with few_threads(len(sample)):
            self._priors = [_Prior(distances, roughness, *settings) for settings in _PRIORS]

    def belief(self, rows: Rows, y: NDArray) -> Belief:
        """The mean is the average of all the priors, and the covariance that of the likeliest."""
        targets = np.where(y[:, None] == np.unique(y), 1.0, -1.0)
        to_sample, among = self._distances(rows, self.sample), self._distances(rows, rows)
        with few_threads(len(rows)):
            fits = [prior.condition(to_sample, among, targets) for prior in self._priors]
        evidence, scales, means, explained = zip(*fits, strict=True)
        prior, seen = self._priors[best := int(np.argmax(evidence))], explained[best]
        return Belief(
            self.sample,
            np.tensordot(softmax(evidence), means, axes=1),
            np.maximum(prior.covariance.diagonal() - (seen**2).sum(axis=0), 1e-12),
            lambda columns: prior.covariance[:, columns] - seen.T @ seen[:, columns],
            prior.noise,
            scales[best],
        )

    def _points(self, rows: Rows) -> NDArray:
        return self._features[rows].clip(-_CLIP, _CLIP)

    def _distances(self, rows: Rows, others: Rows) -> NDArray:
        return squared_distances(self._points(rows), self._points(others)) / self._unit


class _Prior:
    """cov(a, b) = 1 + gain * (k(a, b) - k(a, S) Q k(S, b)), where Q comes from the graph on S."""

    def __init__(
        self, distances: NDArray, roughness: NDArray, rate: float, firmness: float, noise: float
    ) -> None:
        self.rate, self.noise = rate, noise
        self._kernel = kernel = np.exp(-rate * distances)
        self._q, deformed = None, kernel
        if firmness:
            penalty = firmness * roughness
            self._q = np.linalg.solve(np.eye(len(kernel)) + penalty @ kernel, penalty)
            self._keep = np.eye(len(kernel)) - self._q @ kernel
            deformed = kernel @ self._keep
        # The graph shrinks the scores; bring their spread over the pool back to what it was.
        before, after = (k.diagonal().mean() - k.mean() + 1e-9 for k in (kernel, deformed))
        self._gain = before / after
        self.covariance = 1 + self._gain * deformed

    def condition(
        self, to_sample: NDArray, among: NDArray, targets: NDArray
    ) -> tuple[float, float, NDArray, NDArray]:
        """The log evidence, the scale that gives it, the mean on S, and L^-1 cov(labelled, S)."""
        cross, gram = np.exp(-self.rate * to_sample), np.exp(-self.rate * among)
        if self._q is not None:
            pulled = cross @ self._q
            cross, gram = cross - pulled @ self._kernel, gram - pulled @ cross.T
        lower = cholesky(
            1 + self._gain * gram + self.noise * np.eye(len(gram)), lower=True, check_finite=False
        )
        both = np.hstack([targets, 1 + self._gain * cross])
        errors, seen = np.hsplit(
            solve_triangular(lower, both, lower=True, check_finite=False), [targets.shape[1]]
        )
        scale = (errors**2).mean()
        evidence = -len(gram) / 2 * np.log(scale) - np.log(lower.diagonal()).sum()
        return evidence, scale, seen.T @ errors, seen


def _roughness(distances: NDArray) -> NDArray:
    """The squared Laplacian of the nearest-neighbour graph, with lengths set by local density."""
    n = len(distances)
    nearest = np.argsort(distances + np.diag(np.full(n, np.inf)), kind="stable")
    nearest = nearest[:, : max(1, min(_NEIGHBOURS, n - 1))]
    gaps = np.take_along_axis(distances, nearest, axis=1)
    reach = np.sqrt(gaps[:, -1:]) + 1e-6
    links = np.zeros((n, n))
    np.put_along_axis(links, nearest, np.exp(-gaps / (reach * reach[nearest, 0])), axis=1)
    links = (links + links.T) * n / (2 * links.sum())
    laplacian = np.diag(links.sum(axis=1)) - links
    return laplacian @ laplacian
