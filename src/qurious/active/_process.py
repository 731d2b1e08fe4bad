"""An average of Gaussian-process classifiers, which takes further answers one at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.active._covariance import Covariances, enlarged
from qurious.active._inputs import Rows
from qurious.active._sites import OFFSET, Sites, match, moderation, propagate

_MORE_ROOM = 32  # answers between one copying of the factors and the next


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
        grams = self._scaled([p.family.gram[p.kernel, :n, :n] for p in priors])
        log_priors = np.array([prior.log_probability for prior in priors])
        alive, self.sites, self.evidence = propagate(grams, truth, log_priors)
        self.priors = [priors[i] for i in alive]
        self._room = self.sites.factor  # of which the factor is the top left corner
        self.variance = self._scaled([p.family.diagonal[p.kernel] for p in self.priors])
        self.mean = np.empty((len(alive), len(truth), self.variance.shape[1]))
        for i, (prior, factor) in enumerate(zip(self.priors, self.sites.factor, strict=True)):
            explained = factor @ (prior.amplitude * prior.family.cross[prior.kernel, :n] + OFFSET)
            self.mean[i] = self.sites.targets[i] @ factor.T @ explained
            self.variance[i] -= np.einsum("ij,ij->j", explained, explained)
        self.variance = np.maximum(self.variance, 1e-9)

    def logits(self, mean: NDArray, variance: NDArray) -> NDArray:
        """(classes, rows): the priors' logits at these scores, averaged by the evidence."""
        odds = np.exp(self.evidence - self.evidence.max())
        return np.einsum("pn,pcn->cn", (odds / odds.sum())[:, None] * moderation(variance), mean)

    def add(self, truth: NDArray) -> Iterator[NDArray]:
        """Take the answers for the next labelled rows in turn. Yield the logits each had before.

        Each gets a site of its own, and the earlier sites are not revised.
        """
        targets, noise, factor = self.sites
        n, end = factor.shape[1], factor.shape[1] + truth.shape[1]
        if end > self._room.shape[1]:
            self._room = enlarged(factor, end + _MORE_ROOM, end + _MORE_ROOM)
        # Given the old sites, the new rows have these `lines` of the factor, these `means`, and
        # covariances `among` themselves and `across` to the watched rows.
        gram = self._scaled([p.family.gram[p.kernel, n:end, :end] for p in self.priors])
        explained, lines = gram[:, :, :n] @ factor.swapaxes(1, 2), self._room[:, n:end, :end]
        lines[:, :, :n], lines[:, :, n:] = -explained @ factor, np.eye(end - n)
        means = -targets @ lines[:, :, :n].swapaxes(1, 2)
        among = gram[:, :, n:] - explained @ explained.swapaxes(1, 2)
        across = np.empty((len(lines), end - n, self.variance.shape[1]))
        for i, (family, kernel, amplitude, _) in enumerate(self.priors):
            across[i] = amplitude * lines[i] @ family.cross[kernel, :end]
        across += OFFSET * lines.sum(axis=2, keepdims=True)

        # Cholesky's algorithm goes on through the new rows, and finds each one's site on the way.
        for j, answer in enumerate(truth.T):
            shared = among[:, None, :j, j]
            mean, variance = means[:, :, [j]], among[:, j, [j]] - (shared**2).sum(axis=2)
            variance = np.maximum(variance, 0)
            forecast = self.logits(mean, variance)[:, 0]
            precision, shift, fit = match(mean, variance, answer[:, None])
            target, deviation = shift / precision[:, None], np.sqrt(variance + 1 / precision)
            for part in lines, among, across:
                part[:, j] = (part[:, j] - (shared @ part[:, :j])[:, 0]) / deviation
            surprise = (target - mean) / deviation[:, None]
            means += surprise * among[:, j, None]
            self.mean += surprise * across[:, j, None]
            self.variance = np.maximum(self.variance - across[:, j] ** 2, 1e-9)
            targets, noise = np.dstack([targets, target]), np.hstack([noise, 1 / precision])
            self.sites = Sites(targets, noise, self._room[:, : n + j + 1, : n + j + 1])
            self.evidence = self.evidence + fit[:, 0]
            yield forecast

    def covariance(self, i: int, rows: Rows, others: Rows) -> NDArray:
        """That of prior `i`, between two sets of positions among the watched rows."""
        (family, kernel, amplitude, _), factor = self.priors[i], self.sites.factor[i]
        cross = family.cross[kernel, : len(factor)]
        left, right = (amplitude * cross[:, places] + OFFSET for places in (rows, others))
        prior = amplitude * family.between(kernel, rows, others) + OFFSET
        return prior - left.T @ (factor.T @ (factor @ right))

    def _scaled(self, values: list[NDArray]) -> NDArray:
        return (np.array(values).T * [prior.amplitude for prior in self.priors]).T + OFFSET
