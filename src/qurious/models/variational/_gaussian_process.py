"""A Gaussian process for one observable, as a function of all a circuit's angles.

An expectation is a sum of products, in which each gate gives 1, or the sine or cosine of its angle.
So the covariance of two circuits is

    size * fidelity * prod_g (1 - a_g + a_g cos(angle_g - angle'_g)),

where a_g, the gate's influence, is the share of those products that hold its angle, and the
fidelity is that of the amplitudes that the two load, if any. Angles set by rows and by weights are
treated alike, so each measurement informs every row and every weight. Nothing is simulated.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import expit, logit

from qurious.engine.jit import compiled

_MEMORY = 320  # measurements; older ones had fewer shots, and were taken far from the weights
_PRIOR_SPREAD = 3.0  # of an influence's logit, and of the logarithm of the size
_LONGEST_MOVE = 0.7  # of those, after each batch of measurements
_LEAST_NOISE = 1e-4  # of the size: it keeps the covariance positive in single precision


class Points(NamedTuple):
    """Circuits, by their angles' cosines and sines (2, n_gates, n) and each load's states."""

    waves: NDArray
    states: tuple[NDArray, ...]

    @staticmethod
    def of(phases: NDArray, amplitudes: list[NDArray]) -> Points:
        waves = np.array([np.cos(phases.T), np.sin(phases.T)], np.float32, order="C")
        return Points(waves, tuple(x / np.linalg.norm(x, axis=1)[:, None] for x in amplitudes))

    def then(self, other: Points, first: int = 0) -> Points:
        """These and the others, from position `first` on."""
        states = (np.vstack(pair)[first:] for pair in zip(self.states, other.states, strict=True))
        return Points(np.dstack([self.waves, other.waves])[..., first:].copy(), tuple(states))


class GaussianProcess:
    """Starts from these influences and this variance, and learns both by marginal likelihood."""

    def __init__(self, influences: NDArray, size: float) -> None:
        self._seen = influences > 0
        self._prior = np.append(logit(np.where(self._seen, influences, 0.5)), np.log(size))
        self._logs, self._ascent = self._prior, np.zeros(len(self._prior))
        self._values = self._noise = np.zeros(0)
        self._known: Points

    def add(self, points: Points, values: NDArray, noise: NDArray) -> None:
        """Learn from measured `values`, whose variances are `noise`."""
        self._logs = self._logs + _LONGEST_MOVE * np.tanh(self._ascent / 2)
        self._influences = (expit(self._logs[:-1]) * self._seen).astype(np.float32)
        self._known = self._known.then(points, -_MEMORY) if len(self._values) else points
        self._values = np.append(self._values, values)[-_MEMORY:]
        self._noise = np.append(self._noise, noise)[-_MEMORY:]

        covariance = self._covariance(self._known, self._known)
        noisy = covariance + np.diag(self._noise + _LEAST_NOISE * np.exp(self._logs[-1]))
        self._whiten = dtrtri(dpotrf(noisy.T, lower=1, overwrite_a=1)[0], lower=1)[0]
        self._coefficients = self._whiten.T @ (self._whiten @ self._values)

        pull = np.outer(self._coefficients, self._coefficients) - self._whiten.T @ self._whiten
        pull *= covariance / 2
        by_influence = self._sums(self._known, self._known, pull)[1].sum(axis=0)
        self._ascent = np.append(by_influence * (1 - self._influences), pull.sum())
        self._ascent -= (self._logs - self._prior) / _PRIOR_SPREAD**2

    def values(self, points: Points) -> NDArray:
        """The posterior mean."""
        return self._covariance(points, self._known) @ self._coefficients

    def slopes(self, points: Points) -> NDArray:
        """The mean's derivatives by the angles: (n_points, n_gates)."""
        terms = self._covariance(points, self._known) * self._coefficients
        return self._sums(points, self._known, terms)[0]

    def prospects(
        self, candidates: Points, at: Points, by_value: NDArray, by_slope: NDArray, chain: NDArray
    ) -> tuple[NDArray, NDArray]:
        """The posterior covariance of the candidates with each other, and with a vector.

        The vector sums value * by_value + slopes @ chain * by_slope over the points `at`.
        """
        every, n = self._known.then(candidates), len(self._values)
        with_points = self._covariance(every, at)
        # Turning one angle of a pair is the same as turning the other one back.
        with_slopes = -self._sums(every, at, with_points * by_slope)[0]
        with_vector = with_points @ by_value + with_slopes @ chain
        with_candidates = self._covariance(every, candidates)
        explained = (self._whiten @ with_candidates[:n]).T
        return (
            with_candidates[n:] - explained @ explained.T,
            with_vector[n:] - explained @ (self._whiten @ with_vector[:n]),
        )

    def _covariance(self, left: Points, right: Points) -> NDArray:
        covariance = _products(left.waves, right.waves, self._influences) * np.exp(self._logs[-1])
        for one, other in zip(left.states, right.states, strict=True):
            covariance *= abs(one @ other.conj().T) ** 2
        return covariance

    def _sums(self, left: Points, right: Points, terms: NDArray) -> NDArray:
        return _derivatives(left.waves, right.waves, self._influences, terms.astype(np.float32))


def most_informative(among: NDArray, with_vector: NDArray, noise: NDArray, n: int) -> list[int]:
    """Choose `n` candidates in turn, each to lower the vector's total variance the most.

    The arguments stack each observable's `prospects`, and the variance of its next measurements.
    """
    variances = np.einsum("occ->oc", among) + noise[:, None]
    factors, chosen = np.zeros((len(among), n, among.shape[1])), list[int]()
    for k in range(n):
        gains = np.einsum("ocp,ocp->oc", with_vector, with_vector) / variances
        chosen.append(best := gains.sum(axis=0).argmax())
        deviation = np.sqrt(variances[:, best, None])
        factors[:, k] = (among[:, best] - (factors[:, None, :, best] @ factors)[:, 0]) / deviation
        learnt = with_vector[:, best] / deviation
        with_vector = with_vector - factors[:, k, :, None] * learnt[:, None]
        variances -= factors[:, k] ** 2
    return chosen


_vectorised = partial(compiled, fastmath={"contract", "reassoc", "arcp", "nsz"})
_ONE, _ZERO, _TINY = np.float32(1), np.float32(0), np.float32(1e-14)


@_vectorised
def _products(left: NDArray, right: NDArray, influences: NDArray) -> NDArray:
    """The product over the gates, for each pair of points."""
    out = np.ones((left.shape[2], right.shape[2]), np.float32)
    for i in range(len(out)):
        row = out[i]
        for g in np.flatnonzero(influences):
            a, cosines, sines = influences[g], right[0, g], right[1, g]
            c, s = a * left[0, g, i], a * left[1, g, i]
            for j in range(len(row)):
                row[j] *= _ONE - a + c * cosines[j] + s * sines[j]
    return out


@_vectorised
def _derivatives(left: NDArray, right: NDArray, influences: NDArray, terms: NDArray) -> NDArray:
    """The derivatives of each row's sum of `terms`, which are multiples of `_products`.

    They are by each left angle, and by the logarithm of each influence: (2, n_left, n_gates).
    """
    out = np.zeros((2, len(terms), len(influences)))
    for i in range(len(terms)):
        row = terms[i]
        for g in np.flatnonzero(influences):
            a, cosines, sines = influences[g], right[0, g], right[1, g]
            c, s = a * left[0, g, i], a * left[1, g, i]
            by_angle = by_influence = _ZERO
            for j in range(len(row)):
                factor = _ONE - a + c * cosines[j] + s * sines[j]
                others = row[j] * factor / (factor * factor + _TINY)
                by_angle += others * (c * sines[j] - s * cosines[j])
                by_influence += others * (factor - _ONE)
            out[0, i, g], out[1, i, g] = by_angle, by_influence
    return out
