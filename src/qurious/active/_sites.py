"""Gaussian-process classification by expectation propagation (Minka, 2001).

Class probabilities are a softmax of Gaussian scores. Each answer acts on the scores like one noisy
Gaussian measurement, its site. All classes share one covariance, so more classes cost little.
Arrays have a first axis for the priors that are fitted side by side, and the rows come last.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

OFFSET = 2.0  # the prior variance of each class's constant score
_DAMPING = 0.8  # of each step is taken, since sites that all move at once overshoot
# One limit for each sweep: a prior whose log evidence trails the best by more is dropped.
_HOPELESS = (np.inf, 16.0, 9.0, 6.0)


class Sites(NamedTuple):
    """Measurements `targets`, (priors, classes, rows), with the variances `noise`.

    `factor` is the inverse Cholesky factor of the prior covariance plus the noise.
    """

    targets: NDArray
    noise: NDArray
    factor: NDArray

    @property
    def alpha(self) -> NDArray:
        """The posterior mean at a row is this times its covariance with the labelled rows."""
        return self.targets @ self.factor.swapaxes(1, 2) @ self.factor

    def left_out(self) -> tuple[NDArray, NDArray]:
        """The mean and the variance at each labelled row, without its own answer."""
        diagonal = np.einsum("pij,pij->pj", self.factor, self.factor)
        mean = self.targets - self.alpha / diagonal[:, None]
        return mean, np.maximum(1 / diagonal - self.noise, 0)


def propagate(
    grams: NDArray, truth: NDArray, log_priors: NDArray
) -> tuple[NDArray, Sites, NDArray]:
    """Return which priors stand a chance, their sites, and their log evidence plus log prior.

    `truth` has a one-hot column for each answer.
    """
    alive, mean = np.arange(len(grams)), np.zeros((len(grams), *truth.shape))
    precision, shift, _ = match(mean, np.einsum("pii->pi", grams), truth)
    for hopeless in _HOPELESS:
        noise = 1 / precision
        factor = _inverse_factors(grams[alive], noise)
        sites = Sites(shift * noise[:, None], noise, factor)
        mean, variance = sites.left_out()
        wanted_precision, wanted_shift, fits = match(mean, variance, truth)
        # The sites' own evidence, with each one's leave-one-out term replaced by its answer's.
        volume = np.log(np.einsum("pii->pi", factor) ** 2 * (variance + noise)).sum(axis=1)
        misfit = ((sites.targets - mean) * mean / (variance + noise)[:, None]).sum(axis=(1, 2))
        evidence = log_priors[alive] + fits.sum(axis=1) + ((len(truth) - 1) * volume - misfit) / 2
        kept = evidence > evidence.max() - hopeless
        precision = (precision + _DAMPING * (wanted_precision - precision))[kept]
        shift, alive = (shift + _DAMPING * (wanted_shift - shift))[kept], alive[kept]
    return alive, Sites(*(part[kept] for part in sites)), evidence[kept]


def match(mean: NDArray, variance: NDArray, truth: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each answer's precision, precision times target, and log probability, given these scores."""
    factor = moderation(variance)
    chances = softmax(mean * factor[:, None])
    gained = information(chances, variance)
    precision = gained / (1 - variance * gained)
    pull = (truth - chances) * (factor * (1 + variance * precision))[:, None]
    fits = np.log((chances * truth).sum(axis=1) + 1e-300)
    return precision, precision[:, None] * mean + pull, fits


def moderation(variance: NDArray) -> NDArray:
    """Scores times this have about the softmax that uncertain ones have on average (MacKay)."""
    return 1 / np.sqrt(1 + np.pi / 4 * variance)


def information(chances: NDArray, variance: NDArray) -> NDArray:
    """h, such that an answer takes h v^2 from a row's variance v. Rows are the last axis."""
    spread = (1 - (chances**2).sum(axis=-2)) / np.sqrt(chances.shape[-2] - 1)
    return (spread + 1e-6) / (1 + np.pi / 4 * variance)


def softmax(logits: NDArray) -> NDArray:
    """Over the classes, which are the last axis but one. SciPy's checks take longer than this."""
    odds = np.exp(logits - logits.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)


def _inverse_factors(grams: NDArray, noise: NDArray) -> NDArray:
    """The inverse Cholesky factor of each gram plus noise on its diagonal. Overwrites `grams`."""
    np.einsum("pii->pi", grams)[:] += noise
    factors = grams.swapaxes(1, 2)  # in Fortran's order, so that LAPACK copies nothing
    for matrix in factors:
        lower = lapack.dpotrf(matrix, lower=1, overwrite_a=1)[0]
        matrix[:] = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
    return factors
