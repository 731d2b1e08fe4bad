"""A posterior over the few weights of a two-class circuit whose surrogate is known.

A particle is one classifier. Each label is wrong with an unknown chance, so
the likelihood of a particle depends only on how many labels it contradicts. That forgives a few
wrong labels, and a circuit that cannot draw the true boundary.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import pi

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, ndtr, ndtri, softmax
from scipy.stats import qmc

from qurious.engine import row_chunks
from qurious.models.variational._surrogate import FourierSurrogate

MOST_WEIGHTS = 4  # a fixed cloud of particles cannot cover more dimensions
_N_PARTICLES = 4096  # in the cloud drawn from the prior; a power of two, as Sobol points need
_N_KEPT = 512  # after resampling, when each must be moved several times
_LEAST_EFFECTIVE = 128  # with fewer effective particles, the labels are brought in by stages
_MOST_ROWS = 1000  # so few weights learn nothing from more labels
_N_PROBES = 512  # unlabelled points on which classifiers are compared
_N_MOVES = 4  # Metropolis steps after each resampling
_ROWS_FOR_BALANCE = 32  # enough to see whether a classifier puts nearly all rows in one class
_OTHER_THRESHOLD = 0.75  # the prior chance that the true threshold is one that the model cannot use
# The accuracy by which a new choice must beat the last, over the number of labels.
_HYSTERESIS = 0.03
_SPREAD = 2.0  # radians: nearly uniform round the circle
# The chance that a label is wrong, and its prior: one in twenty on average, and most likely none.
_WRONG = np.array([0.002, 0.02, 0.08, 0.2, 0.35])
_WRONG_PRIOR = np.array([0.55, 0.2, 0.13, 0.08, 0.04])


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """Classifiers that say 1 where sign * (<O> - threshold) > 0, as points of a standard normal.

    A point's first entries times `spreads` are the weights, and its last two give the threshold and
    the sign. Without a `free_readout` the model must use 0 and 1. The truth need not, so some
    hypotheses keep another threshold: they describe boundaries that the circuit cannot draw.
    """

    surrogate: FourierSurrogate
    like: NDArray
    spreads: NDArray
    free_readout: bool

    @staticmethod
    def of(
        surrogate: FourierSurrogate, X: NDArray, n_weights: int, free_readout: bool
    ) -> "Hypotheses":
        """Give each weight the spread at which it turns its gates by a couple of radians.

        `X` holds features such as the model will meet, labelled or not, in a random order.
        """
        X = X[:_N_PROBES, : surrogate.angles.n_features]
        angles, spreads = surrogate.angles, np.full(n_weights, _SPREAD)
        picks = np.eye(len(angles.starts) - 1)[:, None].repeat(len(X), axis=1)
        slopes = np.array([angles.pull_back(pick, X, np.ones(n_weights)) for pick in picks])
        sizes = np.sqrt((slopes**2).mean(axis=1)).max(axis=0)
        spreads[: len(sizes)] /= np.where(sizes > 0, sizes, 1)
        return Hypotheses(surrogate, X, spreads, free_readout)

    def unpack(self, points: NDArray, usable: bool = False) -> tuple[NDArray, NDArray, NDArray]:
        """Each point's weights, threshold and sign; with `usable`, as the model would have them."""
        weights, threshold = points[:, :-2] * self.spreads, np.cos(pi * ndtr(points[:, -2]))
        if self.free_readout:
            return weights, threshold, np.where(points[:, -1] > 0, 1.0, -1.0)
        is_beyond = (ndtr(points[:, -1]) < _OTHER_THRESHOLD) & (not usable)
        return weights, threshold * is_beyond, np.ones(len(points))

    def votes(self, points: NDArray, X: NDArray, usable: bool = False) -> NDArray:
        """1 or 0 for each point and row. Single precision is ample, and several times quicker."""
        surrogate, table = self.surrogate, self.surrogate.angles
        weights, threshold, sign = self.unpack(points, usable)
        is_weight = table.symbols < table.n_weights
        by_weights = _products(weights, np.where(is_weight, table.symbols, -1)) * table.coefficients
        features = np.where(is_weight, table.n_features, table.symbols - table.n_weights)
        by_rows = _products(X[:, : table.n_features], features).T.astype(np.float32)
        # joint - threshold * kept has the sign of the ratio less the threshold.
        terms = sign * (surrogate.joint - threshold * surrogate.kept)
        speeds = surrogate.frequencies.repeat(np.diff(table.starts), axis=1)
        total = np.zeros((len(points), len(X)), np.float32)
        for speed, term in zip(speeds, terms.astype(np.complex64), strict=True):
            if term.any():
                phase = (by_weights * speed).astype(np.float32) @ by_rows
                total += abs(term)[:, None] * np.cos(phase + np.angle(term)[:, None])
        return (total > 0).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ParticlePosterior:
    """Weighted particles, and the expected chance that a label is wrong."""

    hypotheses: Hypotheses
    points: NDArray
    shares: NDArray
    wrong: float
    n_labels: int

    def chance(self, X: NDArray) -> NDArray:
        """The posterior predictive: the probability that each row's label is 1."""
        chunks = row_chunks(len(X), 16 * len(self.points))
        votes = [self.shares @ self.hypotheses.votes(self.points, X[rows]) for rows in chunks]
        return self.wrong + (1 - 2 * self.wrong) * np.concatenate([[], *votes])

    def best(self, incumbent: NDArray | None, rng: np.random.Generator) -> NDArray:
        """The point whose usable classifier has the fewest expected mistakes.

        Weights cannot be averaged, since different ones give one classifier. An `incumbent` stays
        unless it is clearly beaten, so that the boundary does not wander among equals.
        """
        hypotheses, X = self.hypotheses, self.hypotheses.like
        # Twice Scott's bandwidth, so that chance clumps in a small pool do not steer the choice.
        blur = 2 * X.std(axis=0) * len(X) ** (-1 / (X.shape[1] + 4))
        probes = np.random.default_rng(0).normal(X[np.arange(_N_PROBES) % len(X)], blur)
        points = self.points[_resample(self.shares, rng)]
        preferences = 2 * hypotheses.votes(points, probes).mean(axis=0) - 1
        if incumbent is not None:
            points = np.vstack([incumbent, points])
        gains = hypotheses.votes(points, probes, usable=True) @ preferences / _N_PROBES
        gains[0] += (incumbent is not None) * _HYSTERESIS / max(self.n_labels, 1)
        return points[gains.argmax()]


def infer(
    hypotheses: Hypotheses, X: NDArray, codes: NDArray, weights: NDArray, rng: np.random.Generator
) -> ParticlePosterior:
    """Weigh a fixed cloud by the labels. If few particles survive, bring the labels in by stages.

    Each stage resamples and moves the particles (sequential Monte Carlo with tempering).
    """
    rows = rng.permutation(len(X))[:_MOST_ROWS]
    X, codes, weights = X[rows, : hypotheses.like.shape[1]], codes[rows], weights[rows]
    # Weights that sum to 1 would otherwise count as one label in all.
    weights = weights / min(1.0, weights.mean() if len(X) else 1.0)
    total = weights.sum()

    sample = hypotheses.like[:_ROWS_FOR_BALANCE]

    def log_joint(points: NDArray) -> NDArray:
        """One row for each chance of a wrong label."""
        votes = hypotheses.votes(points, np.concatenate([X, sample]))
        mistakes = weights @ codes + votes[:, : len(X)] @ (weights * (1 - 2 * codes))
        # A question is seldom asked of rows that are nearly all of one class.
        share = (votes[:, len(X) :].sum(axis=1) + 0.5) / (len(sample) + 1)
        at_none = np.log(_WRONG_PRIOR) + total * np.log1p(-_WRONG)
        balance = np.log(share * (1 - share))
        return at_none[:, None] + np.outer(logit(_WRONG), mistakes) + balance

    def log_likelihood(points: NDArray) -> NDArray:
        logs = log_joint(points)
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0))

    points = _cloud(len(hypotheses.spreads) + 2)
    logs, exponent = log_likelihood(points), 0.0
    while True:
        step = 1 - exponent
        while (shares := softmax(step * logs)) @ shares > 1 / _LEAST_EFFECTIVE:
            step *= 0.7
        if step == 1 - exponent:
            break
        exponent, chosen = exponent + step, _resample(shares, rng)
        points, logs = points[chosen], logs[chosen]
        for _ in range(_N_MOVES):
            # Steps of many lengths suit a posterior of any width.
            lengths = 10 ** rng.uniform(-2.7, -0.3, (len(points), 1))
            moved = points + lengths * rng.normal(size=points.shape)
            moved_logs = log_likelihood(moved)
            gain = exponent * (moved_logs - logs) + (points**2 - moved**2).sum(axis=1) / 2
            taken = gain > -rng.exponential(size=len(gain))
            points[taken], logs[taken] = moved[taken], moved_logs[taken]
    wrong = _WRONG @ softmax(log_joint(points[_resample(shares, rng)]), axis=0).mean(axis=1)
    return ParticlePosterior(hypotheses, points, shares, wrong, len(X))


@lru_cache
def _cloud(n_dimensions: int) -> NDArray:
    """Evenly spread draws from the prior. They are a quadrature rule, so no seed changes them."""
    return ndtri(qmc.Sobol(n_dimensions, scramble=False).random(_N_PARTICLES) + 0.5 / _N_PARTICLES)


def _resample(shares: NDArray, rng: np.random.Generator) -> NDArray:
    marks = (rng.random() + np.arange(_N_KEPT)) / _N_KEPT
    return np.searchsorted(np.cumsum(shares)[:-1], marks)


def _products(values: NDArray, columns: NDArray) -> NDArray:
    """For each row of `columns`, the product of those columns of `values`; one past is 1."""
    return np.column_stack([values, np.ones(len(values))])[:, columns].prod(axis=2)
