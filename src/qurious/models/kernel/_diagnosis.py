"""How far a kernel is from a classical one, and whether its entries can be told from noise."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import pdist, squareform

from qurious.models.kernel._kernel import QuantumKernel

DIAGNOSED_ROWS = 100  # their eigenvalues take a millisecond
CHECKED_ROWS, LEAST_CHECKED_ROWS = 48, 16  # with fewer, chance could pass for concentration
# The classical kernels tried: multiples of the nearest Gaussian's rate, each with these ridges.
_RATES, _RIDGES = (0.5, 1, 2, 4, 8), (1e-6, 1e-3, 0.03, 0.3)
_SMALL_SHARE = 1 / 4  # of the way from 1 to the largest geometric difference, the root of the rows
# Two noisy copies of entries that are half noise already correlate by this much.
_LEAST_CORRELATION = 2 / 3
_LEAST_ENTRY = 1e-3  # a thousand shots could not tell a smaller fidelity from 0


class Diagnosis(NamedTuple):
    r"""How far a quantum kernel is from a classical one. Print it for a sentence.

    Attributes
    ----------
    geometric_difference
        From 1 to the root of `n_rows`. Near 1, a classical kernel learns any labels from about as
        many rows. An advantage needs a large value, and even then holds only for some labels.
    gaussian_correlation
        The correlation of the entries between different rows with those of the nearest Gaussian.
    n_rows
        The training rows that were compared.
    measured
        Whether the matrix came from shots, whose noise raises the geometric difference.

    Notes
    -----
    The geometric difference is that of Huang et al., arXiv:2011.01938:

    .. math:: g = \sqrt{\lVert K_C^{-1/2} K_Q K_C^{-1/2} \rVert}

    Both matrices have a trace of `n_rows`. The classical one is the Gaussian or linear kernel of
    the same scaled columns, with the width and ridge that make g least.
    """

    geometric_difference: float
    gaussian_correlation: float
    n_rows: int
    measured: bool

    def __str__(self) -> str:
        g, most = self.geometric_difference, np.sqrt(self.n_rows)
        verdict = "it is unlike a classical kernel, which allows an advantage but does not show one"
        if g <= 1 + _SMALL_SHARE * (most - 1):
            verdict = "a classical kernel can learn about as well, so expect no quantum advantage"
        if self.n_rows < LEAST_CHECKED_ROWS:
            verdict = "too few rows to tell whether a classical kernel would do as well"
        noise = ", shot noise included" * self.measured
        return (
            f"{verdict} (a geometric difference of {g:.2f} on {self.n_rows:,} rows{noise}, where "
            f"1 means alike and {most:.1f} is the most)"
        )


def diagnose(kernel: QuantumKernel, X: NDArray, readings: NDArray | None) -> Diagnosis:
    """From the `readings` of the rows `X` if they cannot be simulated. Nothing is measured."""
    if measured := kernel.is_noisy and not kernel.can_be_simulated:
        assert readings is not None
        reader = kernel
    else:
        probe = kernel.probe if kernel.kind == "projected" else None
        with replace(kernel, probe=probe).simulated() as reader:
            if readings is None or kernel.is_noisy:
                readings = reader.read(X)[0]
            else:
                reader = kernel
    gram = reader.between(rows := reader.embed(readings), rows)
    features = kernel.encoding.scaler(X)
    if np.iscomplexobj(features):
        features = np.hstack([features.real, features.imag])
    return Diagnosis(*geometric_difference(gram, features), len(X), measured)


def geometric_difference(gram: NDArray, features: NDArray) -> tuple[float, float]:
    """The first two fields of a `Diagnosis`, for the matrix of rows with these features."""
    distances, entries = pdist(features, "sqeuclidean"), gram[np.triu_indices(len(gram), 1)]
    if not (distances.any() and gram.any()):
        return 1.0, 1.0
    distances /= distances.mean()

    def misfit(log_rate: float) -> float:
        return float(np.sum((np.exp(-np.exp(log_rate) * distances) - entries) ** 2))

    rate, least = np.exp(minimize_scalar(misfit, bounds=(-8, 5)).x), np.inf
    for classical in _classical(features, rate * squareform(distances)):
        values, vectors = np.linalg.eigh(classical / classical.diagonal().mean())
        turned = vectors.T @ gram @ vectors / gram.diagonal().mean()
        for ridge in _RIDGES:
            roots = np.sqrt((values.clip(min=0) + ridge) / (1 + ridge))
            least = min(least, np.linalg.eigvalsh(turned / np.outer(roots, roots))[-1])
    return float(np.sqrt(least)), _correlation(entries, np.exp(-rate * distances))


def concentration(kernel: QuantumKernel, rows: NDArray) -> str | None:
    """A warning, if the kernel of these measured rows tells too little about them."""
    known = kernel.readings
    repair = "Use fewer qubits or layers, or smaller angles"
    if kernel.is_noisy:
        values, errors = known.values[rows], np.sqrt(known.variance[rows])
        draws = np.random.default_rng(0).standard_normal((2, *values.shape))
        copies = (kernel.embed(values + errors * draw) for draw in draws)
        patterns = (_pattern(kernel.between(copy, copy)) for copy in copies)
        if _correlation(*patterns) >= _LEAST_CORRELATION:
            return None
        return (
            f"The kernel has concentrated: at {np.median(known.shots[rows]):,.0f} shots a circuit, "
            f"the differences between its entries are lost in the shot noise. {repair}; or raise "
            "train_shots."
        )
    if kernel.kind != "fidelity":
        return None
    gram = kernel.between(embedded := kernel.embedded(rows), embedded)
    if (nearest := np.median(np.triu(gram, 1)[: len(rows) // 2].max(axis=1))) >= _LEAST_ENTRY:
        return None
    return (
        f"The kernel has concentrated: a typical row has a fidelity of {nearest:.0e} with the "
        f'nearest other, which shots could not tell from 0. {repair}; or kernel="projected".'
    )


def _classical(features: NDArray, exponents: NDArray) -> Iterator[NDArray]:
    yield features @ features.T
    for multiple in _RATES:
        yield np.exp(-multiple * exponents)


def _pattern(gram: NDArray) -> NDArray:
    """The entries between different rows as ranks, less the mean rank of each of their two rows.

    A few large entries then hide no others, and a row that is far from all the rest counts little.
    """
    ranks = squareform(squareform(gram, checks=False).argsort().argsort().astype(float))
    means = ranks.sum(axis=0) / (len(gram) - 2)
    return squareform(ranks - means - means[:, None], checks=False)


def _correlation(a: NDArray, b: NDArray) -> float:
    """0 if either is constant."""
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or np.inf))
