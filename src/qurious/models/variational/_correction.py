"""A simulation of the circuit, corrected by a few jobs until it gives what the device gives.

    device(x, w) = gain * simulation(x, w + shift) + offset

Each observable's gain and offset stand for gate noise and read-out error, and the shift for angles
that the device sets wrongly. Training on this costs no job, however many steps it takes.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Observables, template
from qurious.devices import Device, Estimates
from qurious.engine import seconds_of_expectations
from qurious.measurement import CircuitPrices, affordable_rows, affordable_shots, bases_of
from qurious.models._simulation import simulating

_MOST_QUBITS = 14  # L-BFGS on a few hundred rows of this width takes minutes
_MOST_ROW_SECONDS = 0.002  # about those of a circuit of that width
_ROWS, _SHOTS = 128, 128  # of one job; they fix a gain and an offset to about 0.01
_LEAST_SHOTS = 16  # a tight budget gives up rows before it goes below this
_SHARE = 0.25  # of what a budget has left, for one job
# How far a gain, an offset and an angle in radians are expected to be from their present values.
_GAIN_SPREAD, _OFFSET_SPREAD, _SHIFT_SPREAD = 0.5, 0.2, 0.1
_N_STEPS = 4  # of Gauss-Newton; the fit is nearly linear
# Fitting shot noise lowers chi-squared by one for each free parameter, and seldom by this much.
_SIGNIFICANT = 4.0


def can_be_simulated(circuit: Circuit, observables: Observables) -> bool:
    """Whether the circuit is narrow or shallow enough to train on a simulation."""
    if len({q for gate in circuit.gates for q in gate.touched}) <= _MOST_QUBITS:
        return True
    if circuit.loads:
        return False
    seconds = sum(
        seconds_of_expectations(template(basis.circuit).circuit, basis.diagonals, _ROWS, True)
        for basis in bases_of(circuit, observables)
    )
    return seconds <= _ROWS * _MOST_ROW_SECONDS


@dataclass(frozen=True, eq=False)
class CorrectedSimulation:
    """Evaluated in place of a device. As made, it has no correction."""

    circuit: Circuit
    observables: Observables
    gain: NDArray | float = 1.0
    offset: NDArray | float = 0.0
    shift: NDArray | float = 0.0

    def measure(self, X: NDArray, w: NDArray) -> Estimates:
        """What the device would give on average."""
        at = self._simulate(X, w)
        return replace(at, joint=self.gain * at.joint + self.offset * at.kept)

    def pull_back(
        self, X: NDArray, w: NDArray, at: Estimates, cotangents: NDArray, per_row: bool = False
    ) -> NDArray:
        """The gradient of sum(cotangents * values) by the circuit's weights."""
        with simulating() as simulator:
            return simulator.pull_back(
                self.circuit, self.observables, X, w + self.shift, at, cotangents * self.gain,
                per_row=per_row,
            )  # fmt: skip

    def checked(
        self, device: Device, X: NDArray, w: NDArray, shots: int | None, rng: np.random.Generator
    ) -> CorrectedSimulation | None:
        """Measure some rows in one job. Return a better correction, or None if this one holds."""
        each = len(bases_of(self.circuit, self.observables))
        usual = min(_SHOTS, device.shots or 1)
        least = shots or min(_LEAST_SHOTS, usual)
        prices = CircuitPrices(device, self.circuit, self.observables)
        n_rows = max(affordable_rows(prices, min(len(X), _ROWS), each, least, _SHARE), 1)
        X = X[rng.permutation(len(X))[:n_rows]]
        usual = min(usual * _ROWS // n_rows, device.shots or 1)
        shots = shots or affordable_shots(prices, n_rows * each, usual, _SHARE)
        found = device.measure(self.circuit, self.observables, X, w, shots=shots, rng=rng)
        return self._fitted(X, w, found)

    def _fitted(self, X: NDArray, w: NDArray, found: Estimates) -> CorrectedSimulation | None:
        """Least squares, with each parameter held near its present value."""
        n, noise = len(self.observables), np.sqrt(found.variance.mean(axis=0))
        spreads = np.repeat([_GAIN_SPREAD, _OFFSET_SPREAD, _SHIFT_SPREAD], [n, n, len(w)])

        def misfits(simulation: CorrectedSimulation) -> NDArray:
            return ((found.values - simulation.measure(X, w).values) / noise).ravel()

        fit, change = self, np.zeros(len(spreads))
        before = after = misfits(self)
        for _ in range(_N_STEPS):
            # What no correction explains counts as noise, or the angles would be bent to fit it.
            variance = max(np.mean(after**2), 1)
            slopes = (fit._slopes(X, w) / noise[:, None]).reshape(len(after), -1) * spreads
            left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
            change = (after + slopes @ change) @ left * sizes / (sizes**2 + variance) @ right
            gain, offset, shift = np.split(change * spreads, [n, 2 * n])
            fit = replace(
                self, gain=self.gain + gain, offset=self.offset + offset, shift=self.shift + shift
            )
            after = misfits(fit)
        n_free = np.sum(sizes**2 / (sizes**2 + variance))
        return fit if before @ before - after @ after > _SIGNIFICANT * n_free * variance else None

    def _slopes(self, X: NDArray, w: NDArray) -> NDArray:
        """The values' derivatives by the gains, offsets and shifts: (n_rows, n_observables, -1)."""
        at, picks = self._simulate(X, w), np.eye(len(self.observables))
        by_shift = np.stack([self.pull_back(X, w, at, pick[None], True) for pick in picks], axis=1)
        by_offset = np.broadcast_to(picks, (len(X), *picks.shape))
        return np.concatenate([at.values[:, :, None] * picks, by_offset, by_shift], axis=2)

    def _simulate(self, X: NDArray, w: NDArray) -> Estimates:
        with simulating() as simulator:
            return simulator.measure(self.circuit, self.observables, X, w + self.shift)
