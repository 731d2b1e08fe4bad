"""A variational model's loss, as a function of one vector of parameters."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, template, trained_coefficients
from qurious.devices import Device, Estimates, Request
from qurious.errors import InputError
from qurious.models.variational._ansatz import Ansatz
from qurious.models.variational._correction import CorrectedSimulation
from qurious.models.variational._exact import ExactLoss
from qurious.models.variational._pruning import pruned
from qurious.models.variational._readout import Readout
from qurious.models.variational._surrogate import FourierSurrogate

# The read-out's starting scale. Scores of cross-entropy are logits; those of squared error are
# the expectations themselves, with targets of -1 and 1, and their read-out is not trained. Least
# squares fits one score to a standardised number.
_GAIN = 4.0
LEAST_SQUARES = "least_squares"
GAINS = {"cross_entropy": _GAIN, "squared_error": 1.0, LEAST_SQUARES: _GAIN}
_READOUT_PENALTY = 0.3  # a weak prior, which keeps the scales finite on separable rows
_READOUT_LEVERAGE = 8.0  # the read-out is damped harder than an angle, or noise shrinks it to zero
# A non-linear boundary needs larger weights, so its prior is this much weaker.
_NONLINEAR_EASE = 0.1
_CURVATURE = 0.02  # of the loss by a score, typical near a good fit

Rows = NDArray | slice
ALL = slice(None)


class Point(NamedTuple):
    """What measuring some rows found.

    `read` holds each class's observable, `errors` each row's derivatives by its scores, `shares`
    each row's part in the value, and `pull` the gradient of the prior's penalty.
    """

    value: float
    weights: NDArray
    readout: Readout
    at: Estimates
    read: NDArray
    errors: NDArray
    shares: NDArray
    pull: NDArray


@dataclass(frozen=True)
class Objective:
    """(sum of weight * loss over the rows, plus the prior's penalty) / sum of weight.

    The parameters are the circuit's weights, then the read-out's scales and offsets if trained.
    Unless `nonlinear`, the weights that would make the boundary non-linear stay at zero, so that
    their gates need not be run or shifted. With `penalise_only` they are free, under a penalty that
    more rows do not weaken. A `surrogate` is evaluated in place of the device.

    `targets` are the positions of the rows' classes, or for least squares the numbers themselves.
    Their `noise` is then the mean squared error that even a good model would be left with.
    """

    device: Device
    ansatz: Ansatz
    readout: Readout
    loss: str
    alpha: float
    X: NDArray
    targets: NDArray
    sample_weight: NDArray
    rng: np.random.Generator
    nonlinear: bool = True
    surrogate: FourierSurrogate | CorrectedSimulation | None = None
    penalise_only: bool = False
    noise: float = 1.0

    @property
    def n_classes(self) -> int | None:
        """None in regression."""
        return None if self.loss == LEAST_SQUARES else len(self.readout.signs)

    @property
    def noiseless(self) -> bool:
        """Whether evaluations are free of noise."""
        return self.surrogate is not None or self.device.capabilities.sampler is None

    @cached_property
    def held(self) -> NDArray:
        """A mask of the weights that stay at zero."""
        return (self.ansatz.is_nonlinear > 0) & (not self.nonlinear and not self.penalise_only)

    @cached_property
    def circuit(self) -> Circuit:
        """What is sent to the device."""
        return pruned(self.ansatz.circuit, self.readout.observables, self.held)

    @cached_property
    def exact_loss(self) -> ExactLoss | None:
        """A quicker `value_and_gradient` for all the rows, where there is one."""
        return ExactLoss(self) if ExactLoss.suits(self) else None

    @cached_property
    def free(self) -> NDArray:
        """The positions of the parameters that can change a score."""
        used = np.zeros(len(self.held))
        used[template(self.circuit).angles.trained] = 1
        used[trained_coefficients(self.readout.observables)] = 1
        return np.flatnonzero(self._with_readout(used, 1.0))

    def settled(self, theta: NDArray) -> NDArray:
        """The same, with the parameters that change no score moved to the prior's centre."""
        centre, regularisation = self.prior
        settled = np.where(regularisation > 0, centre, theta)
        settled[self.free] = theta[self.free]
        return settled

    def pack(self, weights: NDArray, readout: Readout) -> NDArray:
        if self.loss == "squared_error":
            return weights
        return np.concatenate([weights, readout.scale, readout.offset])

    def unpack(self, theta: NDArray) -> tuple[NDArray, Readout]:
        n = len(self.ansatz.centre)
        if self.loss == "squared_error":
            return theta, self.readout
        middle = n + len(self.readout.signs)
        return theta[:n], self.readout.tuned(theta[n:middle], theta[middle:])

    def look(
        self,
        theta: NDArray,
        rows: Rows = ALL,
        shots: int | None = None,
        at: Estimates | None = None,
    ) -> Point:
        """Measure `rows`, unless that has given `at` already, and estimate the objective."""
        weights, readout = self.unpack(theta)
        at = at or self.measure(weights, rows, shots)
        read = readout.read(at.values)
        losses, errors = self.losses(read * readout.scale + readout.offset, self.truth[rows])
        shares = self.shares if rows is ALL else self.shares[rows] * (len(self.X) / len(read))
        centre, regularisation = self.prior
        pull = regularisation * (gap := theta - centre)
        value = _finite(float(shares.dot(losses) + pull.dot(gap) / 2))
        return Point(value, weights, readout, at, read, errors, shares, pull)

    def value(self, theta: NDArray, rows: Rows = ALL, shots: int | None = None) -> float:
        return self.look(theta, rows, shots).value

    def values(self, thetas: list[NDArray], rows: Rows, shots: int | None) -> list[float]:
        """The value at each of several points. A device with a queue measures them in one job."""
        if self.noiseless:
            return [self.value(theta, rows) for theta in thetas]
        measured = self.circuit, self.readout.observables, self.X[rows]
        requests = [Request(*measured, self.unpack(theta)[0]) for theta in thetas]
        found = zip(
            thetas, self.device.measure_all(requests, shots=shots, rng=self.rng), strict=True
        )
        return [self.look(theta, rows, at=at).value for theta, at in found]

    def value_and_gradient(
        self, theta: NDArray, rows: Rows = ALL, shots: int | None = None
    ) -> tuple[float, NDArray]:
        if rows is ALL and self.exact_loss:
            value, gradient = self.exact_loss(theta)
            return _finite(value), gradient
        value, weights, readout, at, read, errors, shares, gradient = self.look(theta, rows, shots)
        by_score, n = errors * shares[:, None], len(weights)
        gradient[:n] += self.pull_back(weights, rows, at, readout.pull_back(by_score), shots)
        if self.loss != "squared_error":
            gradient[n:] += np.concatenate([shares.dot(errors * read), shares.dot(errors)])
        return value, gradient

    def measure(self, weights: NDArray, rows: Rows, shots: int | None) -> Estimates:
        """The read-out's observables on `rows`."""
        if self.surrogate:
            return self.surrogate.measure(self.X[rows], weights)
        return self.device.measure(
            self.circuit, self.readout.observables, self.X[rows], weights, shots=shots, rng=self.rng
        )

    def pull_back(
        self,
        weights: NDArray,
        rows: Rows,
        at: Estimates,
        cotangents: NDArray,
        shots: int | None,
        per_row: bool = False,
    ) -> NDArray:
        """The gradient by the weights of sum(cotangents * values), where `measure` gave `at`."""
        if self.surrogate:
            return self.surrogate.pull_back(self.X[rows], weights, at, cotangents, per_row)
        return self.device.pull_back(
            self.circuit, self.readout.observables, self.X[rows], weights, at, cotangents,
            per_row=per_row, shots=shots, rng=self.rng,
        )  # fmt: skip

    def losses(self, scores: NDArray, truth: NDArray) -> tuple[NDArray, NDArray]:
        """Each row's loss against its `truth`, and the derivatives by its scores."""
        if self.loss != "cross_entropy":
            errors = scores - (truth if self.loss == LEAST_SQUARES else 2 * truth - 1)
            return (errors**2).mean(axis=-1), 2 * errors / errors.shape[-1]
        behind = scores - scores.max(axis=-1, keepdims=True)
        odds = np.exp(behind)
        totals = odds.sum(axis=-1)
        return np.log(totals) - (truth * behind).sum(axis=-1), odds / totals[..., None] - truth

    def jacobian(self, weights: NDArray, shots: int | None) -> NDArray:
        """The derivatives of the scores by the weights: (n_rows, n_classes, n_weights)."""
        at, picks = self.measure(weights, ALL, shots), np.eye(len(self.readout.observables))
        slopes = [self.pull_back(weights, ALL, at, pick[None], shots, True) for pick in picks]
        return np.stack(slopes, axis=1)[:, self.readout.columns] * self.readout.scale[:, None]

    def subset(self, rows: Rows) -> "Objective":
        return replace(
            self, X=self.X[rows], targets=self.targets[rows], sample_weight=self.sample_weight[rows]
        )

    def mistakes(self, theta: NDArray, shots: int | None = None) -> NDArray:
        """Each row's weight if it is classified wrongly, and else 0.

        In regression it counts by how far its squared error is above the noise.
        """
        weights, readout = self.unpack(theta)
        scores = readout.scores(self.measure(weights, ALL, shots).values)
        if self.loss == LEAST_SQUARES:
            return self.sample_weight * ((scores[:, 0] - self.targets) ** 2 / self.noise - 1)
        return self.sample_weight * (scores.argmax(axis=1) != self.targets)

    def draw(self, reach: float = 1.0) -> NDArray:
        """Parameters to start from: the initial weights if there are any, or else random ones."""
        if self.ansatz.initial is not None:
            return self.pack(self.ansatz.initial.copy(), self.readout)
        spread = self.ansatz.spread * (
            1.0 if self.nonlinear else 0.03 * (1 - self.ansatz.is_nonlinear)
        )
        return self.pack(self.rng.normal(self.ansatz.centre, reach * spread), self.readout)

    @cached_property
    def truth(self) -> NDArray:
        """Classes are one-hot, and stored class by class as scores are, so their sums are quick."""
        if self.loss == LEAST_SQUARES:
            return self.targets[:, None]
        return np.eye(len(self.readout.columns)).take(self.targets, axis=1).T

    @cached_property
    def shares(self) -> NDArray:
        """Each row's part in the value."""
        return self.sample_weight / self.sample_weight.sum()

    @cached_property
    def leverage(self) -> NDArray:
        """How hard the natural gradient damps each parameter, relative to a plain angle."""
        return self._with_readout(self.ansatz.leverage, _READOUT_LEVERAGE)

    @cached_property
    def step_sizes(self) -> NDArray:
        """Steps that change the objective about equally: one over the root of its curvature."""
        return (
            _CURVATURE * self._with_readout(_GAIN**2 * self.ansatz.leverage, 1.0) + self.prior[1]
        ) ** -0.5

    @cached_property
    def prior(self) -> tuple[NDArray, NDArray]:
        """Each parameter's centre, and the strength of the regularisation towards it."""
        # Scores are gain * angle near the centre, so alpha means what it does for a linear model.
        gain, signs = GAINS[self.loss], self.readout.signs
        start = self.readout.tuned(gain * signs, 0 * signs)
        pull = self.alpha * self.noise / self.sample_weight.sum()
        regularisation = pull * _GAIN**2 * self.ansatz.regularisation
        regularisation = (
            _NONLINEAR_EASE * regularisation
            if self.nonlinear
            else regularisation + self.ansatz.is_nonlinear
        )
        centre = self.pack(self.ansatz.centre, start)
        regularisation = self._with_readout(regularisation, pull * _READOUT_PENALTY)
        if self.loss == LEAST_SQUARES and self.device.shots:
            # The scale magnifies a prediction's shot noise: its error gains scale^2 * variance.
            scale = len(self.ansatz.centre)
            variance = self.device.shot_deviation**2 / self.device.shots
            centre[scale], regularisation[scale] = 0, max(2 * variance, regularisation[scale])
        return centre, regularisation

    def _with_readout(self, by_weight: NDArray, value: float) -> NDArray:
        filler = np.full(len(self.readout.signs), value)
        return self.pack(by_weight, self.readout.tuned(filler, filler))


def _finite(loss: float) -> float:
    if not isfinite(loss):
        raise InputError(f"The loss became {loss}. Lower learning_rate, or scale the rows.")
    return loss
