"""An average of Gaussian-process classifiers, in which probabilities are a softmax of scores.

Each answer acts on the scores like one noisy Gaussian measurement, its site. Expectation
propagation (Minka, 2001) fits all the sites together, and a later answer adds one more without
revising the others. All classes share one covariance, so more classes cost little.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from qurious.active._covariance import Covariances
from qurious.active._inputs import Rows

_OFFSET = 2.0  # the prior variance of each class's constant score
_DAMPING = 0.8
# For each sweep: a prior whose log evidence is then further behind the best is dropped.
_HOPELESS = (np.inf, 20.0, 10.0, 6.0)


class Prior(NamedTuple):
    """Scores with the covariance `amplitude` times a kernel, and a constant for each class."""

    family: Covariances
    kernel: int
    amplitude: float
    log_probability: float


class Processes:
    """The posteriors of those `priors` that stand a chance. Arrays have a first axis for them.

    `mean` (priors, classes, rows) and `variance` (priors, rows) are for the watched rows.
    """

    def __init__(self, priors: Sequence[Prior], truth: NDArray) -> None:
        """`truth` is one-hot, (classes, answers), for the families' first labelled rows."""
        self.priors, n = list(priors), truth.shape[1]
        gram = self._scaled([p.family.gram[p.kernel, :n, :n] for p in priors])
        mean = np.zeros((len(priors), *truth.shape))
        precision, shift, _ = _sites(mean, np.einsum("pii->pi", gram), truth)
        for hopeless in _HOPELESS:
            self._noise, self._targets = 1 / precision, shift / precision[:, None]
            self._factor = np.array(list(map(_inverse_factor, gram, self._noise)))
            mean, variance = self.left_out()
            wanted_precision, wanted_shift, fits = _sites(mean, variance, truth)
            self.evidence = self._evidence(mean, variance, fits)
            precision = precision + _DAMPING * (wanted_precision - precision)
            shift = shift + _DAMPING * (wanted_shift - shift)
            if len(kept := np.flatnonzero(self.evidence > self.evidence.max() - hopeless)) < len(
                gram
            ):
                gram, precision, shift = gram[kept], precision[kept], shift[kept]
                self._keep(kept)

        self.variance = self._scaled([p.family.diagonal[p.kernel] for p in self.priors])
        self.mean = np.empty((len(gram), len(truth), self.variance.shape[1]))
        for i, (prior, factor) in enumerate(zip(self.priors, self._factor, strict=True)):
            explained = factor @ (prior.amplitude * prior.family.cross[prior.kernel, :n] + _OFFSET)
            self.mean[i] = self._targets[i] @ factor.T @ explained
            self.variance[i] -= np.einsum("ij,ij->j", explained, explained)

    @property
    def shares(self) -> NDArray:
        """The posterior probability of each prior."""
        odds = np.exp(self.evidence - self.evidence.max())
        return odds / odds.sum()

    def logits(self, mean: NDArray, variance: NDArray) -> NDArray:
        """(classes, rows): the average of the priors' logits, where their scores are these."""
        return np.einsum("pn,pcn->cn", self.shares[:, None] * moderation(variance), mean)

    def add(self, truth: NDArray) -> NDArray:
        """Take the answer for the next labelled row. Return the logits that it had before."""
        factor, n = self._factor, self._factor.shape[1]
        line = self._scaled([p.family.gram[p.kernel, n, : n + 1] for p in self.priors])
        explained = factor @ line[:, :n, None]
        solved = explained.swapaxes(1, 2) @ factor
        mean = self._targets @ solved.swapaxes(1, 2)
        variance = np.maximum(line[:, n:] - (explained**2).sum(axis=1), 0)
        forecast = self.logits(mean, variance)[:, 0]

        precision, shift, fit = _sites(mean, variance, truth[:, None])
        target, deviation = shift / precision[:, None], np.sqrt(variance + 1 / precision)
        self._factor = np.zeros((len(factor), n + 1, n + 1))
        self._factor[:, :n, :n], self._factor[:, n, :n], self._factor[:, n, n] = (
            factor,
            -solved[:, 0],
            1,
        )
        step = self._factor[:, n]
        step /= deviation
        moves = np.array(
            [
                p.amplitude * s @ p.family.cross[p.kernel, : n + 1]
                for p, s in zip(self.priors, step, strict=True)
            ]
        )
        moves += _OFFSET * step.sum(axis=1, keepdims=True)
        self.mean += (target - mean) / deviation[:, None] * moves[:, None]
        self.variance = np.maximum(self.variance - moves**2, 1e-9)
        self.evidence = self.evidence + fit[:, 0]
        self._targets = np.concatenate([self._targets, target], axis=2)
        self._noise = np.concatenate([self._noise, 1 / precision], axis=1)
        return forecast

    def left_out(self) -> tuple[NDArray, NDArray]:
        """The mean and the variance at each labelled row, without its own answer."""
        factor = self._factor
        diagonal = np.einsum("pij,pij->pj", factor, factor)
        mean = self._targets - self._targets @ factor.swapaxes(1, 2) @ factor / diagonal[:, None]
        return mean, np.maximum(1 / diagonal - self._noise, 0)

    def covariance(self, i: int, rows: Rows, others: Rows) -> NDArray:
        """That of prior `i`, between two sets of positions among the watched rows."""
        (family, kernel, amplitude, _), factor = self.priors[i], self._factor[i]
        cross = family.cross[kernel, : len(factor)]
        left, right = (amplitude * cross[:, places] + _OFFSET for places in (rows, others))
        prior = amplitude * family.between(kernel, rows, others) + _OFFSET
        return prior - left.T @ (factor.T @ (factor @ right))

    def _scaled(self, values: list[NDArray]) -> NDArray:
        return (np.array(values).T * [prior.amplitude for prior in self.priors]).T + _OFFSET

    def _evidence(self, mean: NDArray, variance: NDArray, fits: NDArray) -> NDArray:
        """That of the sites, with each one's leave-one-out term replaced by its answer's."""
        total, factor = variance + self._noise, self._factor
        volume = np.log(np.einsum("pii->pi", factor) ** 2 * total).sum(axis=1)
        errors = self._targets - mean
        misfit = (errors * mean / total[:, None]).sum(axis=(1, 2))
        prior = [prior.log_probability for prior in self.priors]
        return fits.sum(axis=1) + ((mean.shape[1] - 1) * volume - misfit) / 2 + prior

    def _keep(self, kept: NDArray) -> None:
        self.priors, self.evidence = [self.priors[i] for i in kept], self.evidence[kept]
        self._noise, self._targets = self._noise[kept], self._targets[kept]
        self._factor = self._factor[kept]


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


def _sites(mean: NDArray, variance: NDArray, truth: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each answer's precision, precision times target, and log probability, given these scores."""
    factor = moderation(variance)
    chances = softmax(mean * factor[:, None])
    gained = information(chances, variance)
    precision = gained / (1 - variance * gained)
    pull = (truth - chances) * (factor * (1 + variance * precision))[:, None]
    fits = np.log((chances * truth).sum(axis=1) + 1e-300)
    return precision, precision[:, None] * mean + pull, fits


def _inverse_factor(gram: NDArray, noise: NDArray) -> NDArray:
    lower = lapack.dpotrf((gram + np.diag(noise)).T, lower=1, overwrite_a=1)[0]
    return lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
