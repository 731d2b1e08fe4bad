"""A small circuit's Fourier surrogate: measured once on a grid of angles, then free to evaluate.

Joint and kept weights are trigonometric polynomials in each gate's angle, whatever the gate's zero
offset, so a Fourier transform of a few evenly spaced angles gives them at every angle.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import pi, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import (
    AngleTable,
    Circuit,
    Observables,
    per_circuit,
    template,
    trained_coefficients,
)
from qurious.devices import Cost, Device, Estimates
from qurious.measurement import (
    CircuitPrices,
    affordable_shots,
    bases_of,
    frequencies,
    spare_jobs,
    times_affordable,
)
from qurious.models.variational._pruning import cone_in_any_basis

MOST_BINDINGS = 3**6  # six plain angles; a larger grid costs more than stochastic training
_FULL_SHOT_BINDINGS = 27  # a grid up to this size gets the device's full shots for each circuit
_LEAST_SHOTS = 64  # for each circuit of a large grid, so that its noise can be estimated
_TERM_VARIANCE = 2e-4  # of a Fourier term: a standard error of 0.014, which hardly moves a boundary
_ROUNDING = 1e-24  # a smaller squared term is rounding error
_LEAST_KEPT = 1e-3  # of the mean kept weight


class FourierGrid(NamedTuple):
    """Angle k takes `sizes[axes[k]]` values, over one period of the frequency `speeds[k]`.

    `seen[o, k]` says whether observable o depends on it. Angles that no observable sees together
    share an axis, so ten classes on a qubit each need no more circuits than one.
    """

    axes: NDArray
    sizes: tuple[int, ...]
    speeds: NDArray
    seen: NDArray

    @property
    def n_bindings(self) -> int:
        return prod(self.sizes)


@dataclass(frozen=True, eq=False)
class FourierSurrogate:
    """joint = Re sum_t joint[t] exp(i frequencies[t] . angles), and likewise kept.

    The sums have one column for each observable, and are scaled to a mean kept weight of 1.
    """

    angles: AngleTable
    frequencies: NDArray
    joint: NDArray
    kept: NDArray

    def measure(self, X: NDArray, w: NDArray) -> Estimates:
        """What the device would give on average, at no cost."""
        waves = self._waves(X, w)
        # Noise in the fit must not take the divisor through zero.
        kept = np.hypot(self._sum(waves, self.kept), _LEAST_KEPT)
        return Estimates(self._sum(waves, self.joint), kept, np.zeros(kept.shape), Cost())

    def pull_back(
        self, X: NDArray, w: NDArray, at: Estimates, cotangents: NDArray, per_row: bool = False
    ) -> NDArray:
        """The gradient of sum(cotangents * values) by the circuit's weights."""
        waves, scaled = self._waves(X, w), cotangents / at.kept
        by_kept = scaled * at.values * self._sum(waves, self.kept) / at.kept
        by_phase = -(
            waves * (self._spread(scaled, self.joint) - self._spread(by_kept, self.kept))
        ).imag
        gradient = np.zeros((len(X), len(w)))
        gradient[:, : self.angles.n_weights] = self.angles.pull_back(
            by_phase @ self.frequencies, X.real, w
        )
        return gradient if per_row else gradient.sum(axis=0)

    def _sum(self, waves: NDArray, terms: NDArray) -> NDArray:
        return (waves @ terms).real

    def _spread(self, factors: NDArray, terms: NDArray) -> NDArray:
        return factors @ terms.T

    def _waves(self, X: NDArray, w: NDArray) -> NDArray:
        return np.exp(1j * (self.angles.evaluate(X.real, w) @ self.frequencies.T))


def is_small(circuit: Circuit, observables: Observables) -> bool:
    """Whether the surrogate can be measured: rows enter as angles, and there are few of those.

    It holds whole observables, so their coefficients must be fixed.
    """
    if circuit.loads or not template(circuit).positions or trained_coefficients(observables):
        return False
    return grid(circuit, observables).n_bindings <= MOST_BINDINGS


def n_circuits(circuit: Circuit, observables: Observables) -> int:
    """What `measure_surrogate` runs."""
    return grid(circuit, observables).n_bindings * len(bases_of(circuit, observables))


def measure_surrogate(
    device: Device,
    circuit: Circuit,
    observables: Observables,
    shots: int | None,
    rng: np.random.Generator,
    precision: int = 1,
) -> FourierSurrogate:
    """Run the grid as one job, and keep the terms that stand out from its shot noise.

    Unless `shots` is given, they are chosen for `precision` times less variance than usual.
    """
    axes, sizes, speeds, seen = layout = grid(circuit, observables)
    steps = np.indices(sizes).reshape(len(sizes), -1).T
    bindings = (2 * pi * steps / sizes)[:, axes] / speeds
    free, angles, _ = template(circuit)

    def measure(shots: int | None) -> Estimates:
        return device.measure(free, observables, bindings, shots=shots, rng=rng)

    if shots or device.shots is None:
        at = measure(shots)
    else:
        counts = layout.n_bindings, n_circuits(circuit, observables)
        at = _measure_enough(CircuitPrices(device, free, observables), measure, *counts, precision)

    unit = at.kept.mean() or 1.0
    measured = np.reshape([at.joint, at.kept], (2, *sizes, -1)) / unit
    terms = np.fft.fftn(measured, axes=range(1, 1 + len(sizes)), norm="forward")
    terms = terms.reshape(2, len(steps), -1)
    # A term of pure noise has an exponential square, so about one grid in ten lets one through.
    terms[:, 1:] *= abs(terms[:, 1:]) ** 2 > (np.log(len(steps)) + 2) * _noise(at) + _ROUNDING

    # Terms come in conjugate pairs, of which one is kept and doubled.
    harmonics = np.where(2 * steps > sizes, steps - sizes, steps)
    leading = np.take_along_axis(harmonics, (harmonics != 0).argmax(axis=1)[:, None], axis=1)
    terms *= 1 + np.sign(leading)
    term, column = np.nonzero(terms.any(axis=0))
    joint, kept = terms[:, term] * np.eye(len(observables))[column]
    return FourierSurrogate(angles, harmonics[term][:, axes] * speeds * seen[column], joint, kept)


@per_circuit
def grid(circuit: Circuit, observables: Observables) -> FourierGrid:
    """The smallest grid that fixes the surrogate, found by first fit."""
    positions = template(circuit).positions
    seen = np.array(
        [np.isin(positions, cone_in_any_basis(circuit, (name,))) for name in observables]
    )
    gates = [circuit.gates[i] for i in positions]
    axes, sizes = np.zeros(len(gates), int), list[int]()
    for k, gate in enumerate(gates):
        taken = set(axes[:k][seen[seen[:, k], :k].any(axis=0)])
        axes[k] = axis = min(set(range(len(sizes) + 1)) - taken)
        sizes += [0] * (axis == len(sizes))
        sizes[axis] = max(sizes[axis], 2 * frequencies(gate)[1] + 1)
    return FourierGrid(axes, tuple(sizes), np.array([frequencies(gate)[0] for gate in gates]), seen)


def _measure_enough(
    device: CircuitPrices,
    measure: Callable[[int], Estimates],
    n_bindings: int,
    n_circuits: int,
    precision: int,
) -> Estimates:
    """Measure the grid, and once more if the device's usual shots leave it too noisy."""
    usual = device.shots or 1
    # Every circuit informs every term, so a larger grid needs fewer shots at each.
    wanted = min(precision * max(usual * _FULL_SHOT_BINDINGS // n_bindings, _LEAST_SHOTS), usual)
    at = measure(shots := affordable_shots(device, n_circuits, wanted, share=0.5))
    excess = precision * _noise(at).max() / _TERM_VARIANCE - 1
    more = affordable_shots(device, n_circuits, max(int(shots * excess), 1), share=0.5)
    affordable = times_affordable(device, n_circuits, more) >= 1 and spare_jobs(device)
    if excess < 1 or more < shots or not affordable:
        return at
    return at.pooled(np.arange(n_bindings), measure(more), more / (shots + more))


def _noise(at: Estimates) -> NDArray:
    """The variance of each observable's Fourier terms."""
    return (at.variance * (at.kept / (at.kept.mean() or 1.0)) ** 2).mean(axis=0) / len(at.kept)
