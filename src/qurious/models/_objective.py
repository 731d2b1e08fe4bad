"""The variational classifier's loss, as a function of one vector of parameters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.devices import Device, Estimates
from qurious.errors import InputError
from qurious.models._ansatz import Ansatz
from qurious.models._lean import lean
from qurious.models._readout import Readout
from qurious.models._response import Response

# The read-out's starting scale. Scores of cross-entropy are logits; those of squared error are
# the expectations themselves, with targets of -1 and 1, and their read-out is not trained.
_GAIN = 4.0
GAINS = {"cross_entropy": _GAIN, "squared_error": 1.0}
_READOUT_STIFFNESS = 0.3
_READOUT_LEVERAGE = 8.0
_CURVED_EASE = 0.1
_CURVATURE = 0.02  # of the loss by a score, typical near a good fit

Rows = NDArray | slice
ALL = slice(None)


@dataclass(frozen=True)
class Objective:
    """(sum of weight * loss over the rows, plus the prior's penalty) / sum of weight.

    The parameters are the circuit's weights, then the read-out's scales and offsets if trained.
    Unless `curved`, the weights that would curve the boundary are held back, however many the rows;
    on a sampled device they stay at zero, so that their gates need not be run or shifted.
    With a `response`, that stands in for the device.
    """

    device: Device
    ansatz: Ansatz
    readout: Readout
    loss: str
    alpha: float
    X: NDArray
    codes: NDArray
    sample_weight: NDArray
    rng: np.random.Generator
    curved: bool = True
    response: Response | None = None

    @property
    def exact(self) -> bool:
        """Whether evaluations are free of noise."""
        return self.device.exact or self.response is not None

    @cached_property
    def held(self) -> NDArray:
        """A mask of the weights that stay at zero."""
        return (self.ansatz.bends > 0) & (not self.curved and not self.device.exact)

    @cached_property
    def circuit(self) -> Circuit:
        """What is sent to the device."""
        whole = self.ansatz.circuit
        return whole if self.device.exact else lean(whole, self.readout.observables, self.held)

    def pack(self, weights: NDArray, readout: Readout) -> NDArray:
        if self.loss == "squared_error":
            return weights
        return np.concatenate([weights, readout.scale, readout.offset])

    def unpack(self, theta: NDArray) -> tuple[NDArray, Readout]:
        n = self.ansatz.circuit.n_weights
        if self.loss == "squared_error":
            return theta, self.readout
        scale, offset = theta[n:].reshape(2, -1)
        return theta[:n], replace(self.readout, scale=scale, offset=offset)

    def value(self, theta: NDArray, rows: Rows = ALL, shots: int | None = None) -> float:
        """The objective, estimated from `rows`."""
        return self._forward(theta, rows, shots)[0]

    def value_and_gradient(
        self, theta: NDArray, rows: Rows = ALL, shots: int | None = None
    ) -> tuple[float, NDArray]:
        value, at, by_score = self._forward(theta, rows, shots)
        weights, readout = self.unpack(theta)
        by_value = readout.pull_back(by_score)
        gradient = self.pull_back(weights, rows, at, by_value, shots)
        if self.loss == "cross_entropy":
            by_scale = (by_score * at.values[:, readout.columns]).sum(axis=0)
            gradient = np.concatenate([gradient, by_scale, by_score.sum(axis=0)])
        centre, stiffness = self.prior
        return value, gradient + stiffness * (theta - centre)

    def measure(self, weights: NDArray, rows: Rows, shots: int | None) -> Estimates:
        """The read-out's observables on `rows`."""
        if self.response:
            return self.response.measure(self.X[rows], weights)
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
        if self.response:
            return self.response.pull_back(self.X[rows], weights, at, cotangents, per_row)
        return self.device.pull_back(
            self.circuit, self.readout.observables, self.X[rows], weights, at, cotangents,
            per_row=per_row, shots=shots, rng=self.rng,
        )  # fmt: skip

    def losses(self, scores: NDArray, truth: NDArray) -> tuple[NDArray, NDArray]:
        """Each row's loss against its one-hot `truth`, and the derivatives by its scores."""
        if self.loss == "squared_error":
            errors = scores - (2 * truth - 1)
            return (errors**2).mean(axis=-1), 2 * errors / errors.shape[-1]
        totals = np.logaddexp.reduce(scores, axis=-1, keepdims=True)
        return (truth * (totals - scores)).sum(axis=-1), np.exp(scores - totals) - truth

    def jacobian(self, weights: NDArray, shots: int | None) -> NDArray:
        """The derivatives of the scores by the weights: (n_rows, n_classes, n_weights)."""
        at, picks = self.measure(weights, ALL, shots), np.eye(len(self.readout.observables))
        slopes = [self.pull_back(weights, ALL, at, pick[None], shots, True) for pick in picks]
        return np.stack(slopes, axis=1)[:, self.readout.columns] * self.readout.scale[:, None]

    def subset(self, rows: Rows) -> "Objective":
        return replace(
            self, X=self.X[rows], codes=self.codes[rows], sample_weight=self.sample_weight[rows]
        )

    def mistakes(self, theta: NDArray, shots: int | None = None) -> float:
        """The weight of the rows that are classified wrongly."""
        scores = self.unpack(theta)[1].scores(self._forward(theta, ALL, shots)[1].values)
        return self.sample_weight @ (scores.argmax(axis=1) != self.codes)

    def draw(self, reach: float = 1.0) -> NDArray:
        """Random parameters to start from."""
        spread = self.ansatz.spread * (1.0 if self.curved else 0.03 * (1 - self.ansatz.bends))
        return self.pack(self.rng.normal(self.ansatz.centre, reach * spread), self.readout)

    def _forward(
        self, theta: NDArray, rows: Rows, shots: int | None
    ) -> tuple[float, Estimates, NDArray]:
        """The value, the measurements, and the value's derivative by each row's scores."""
        weights, readout = self.unpack(theta)
        at = self.measure(weights, rows, shots)
        scores, truth = readout.scores(at.values), self._one_hot[rows]
        losses, slopes = self.losses(scores, truth)
        shares = self.sample_weight[rows] / (self.sample_weight.mean() * len(truth))
        centre, stiffness = self.prior
        value = float(shares @ losses + stiffness @ (theta - centre) ** 2 / 2)
        if not np.isfinite(value):
            raise InputError(f"The loss became {value}. Lower learning_rate, or scale the rows.")
        return value, at, slopes * shares[:, None]

    @cached_property
    def _one_hot(self) -> NDArray:
        return np.eye(len(self.readout.columns))[self.codes]

    @cached_property
    def leverage(self) -> NDArray:
        """How hard each parameter is damped, against a plain angle. A loose read-out collapses."""
        return self._with_readout(self.ansatz.leverage, _READOUT_LEVERAGE)

    @cached_property
    def step_sizes(self) -> NDArray:
        """Steps that change the objective about equally: one over the root of its curvature."""
        return (
            _CURVATURE * self._with_readout(_GAIN**2 * self.ansatz.leverage, 1.0) + self.prior[1]
        ) ** -0.5

    @cached_property
    def prior(self) -> tuple[NDArray, NDArray]:
        """Each parameter's centre, and the stiffness that pulls it there."""
        # Scores are gain * angle near the centre, so alpha means what it does for a linear model.
        gain, signs = GAINS[self.loss], self.readout.signs
        start = replace(self.readout, scale=gain * signs, offset=0 * signs)
        pull = self.alpha / self.sample_weight.sum()
        stiffness = pull * _GAIN**2 * self.ansatz.stiffness
        stiffness = _CURVED_EASE * stiffness if self.curved else stiffness + self.ansatz.bends
        centre = self.pack(self.ansatz.centre, start)
        return centre, self._with_readout(stiffness, pull * _READOUT_STIFFNESS)

    def _with_readout(self, by_weight: NDArray, value: float) -> NDArray:
        filler = np.full(len(self.readout.signs), value)
        return self.pack(by_weight, replace(self.readout, scale=filler, offset=filler))
