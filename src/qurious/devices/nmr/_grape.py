"""GRAPE: L-BFGS on exact gradients of the average gate fidelity, over a spread of RF strengths."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import OptimizeResult, minimize

from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._propagation import FINE, SplitStep, z_rotations

_START_RADIANS = (1, 2, 3.5, 3.5, 5)  # the strengths of the random starts, weakest first
_TRIAL_STEPS, _PROMISING = 150, 0.02  # a start is kept if these steps reach this error
_PATIENCE, _LEAST_GAIN = 300, 0.03  # stalled: so many steps cut the error by under this share


@dataclass(frozen=True, eq=False)
class Problem:
    """A pulse's error as a function of unbounded variables.

    The variables are one angle a spin, then v for each slice and channel, whose field is
    max_rf v / sqrt(1 + |v|^2), so no step can pass the amplitude limit. With `free_frames`, the
    pulse may follow `target` by rz of those angles.
    """

    molecule: Molecule
    target: NDArray
    n_slices: int
    slice_seconds: float
    max_rf_hz: float
    rf_scales: Sequence[float]
    free_frames: bool

    def start(self, radians: float, rng: np.random.Generator) -> NDArray:
        """Noise that turns each spin by about `radians` in all.

        It is kept near the spins' own frequencies. Nothing would ever remove the rest, and a
        probe could not follow it.
        """
        molecule, hz = self.molecule, np.fft.fftfreq(self.n_slices, self.slice_seconds)
        band = 4 * max(1 / self._seconds, np.abs(molecule.couplings).max())
        on_channel = molecule.channels[:, None] == np.arange(len(molecule.carriers_hz))
        near = (abs(hz[:, None] - molecule.offsets_hz) < band) @ on_channel
        spectrum = near * (rng.normal(size=(*near.shape, 2)) @ [1, 1j])
        noise = np.fft.ifft(spectrum, axis=0, norm="ortho").ravel().view(float)
        return np.r_[np.zeros(molecule.n_spins), radians / self._reach * noise]

    def rf_hz(self, variables: NDArray) -> NDArray:
        free = self._free(variables)
        return self.max_rf_hz * free / np.sqrt(1 + abs(free) ** 2)

    def frame_shifts(self, variables: NDArray) -> NDArray:
        drift = 2 * math.pi * self.molecule.offsets_hz * self._seconds
        return self.free_frames * (drift + self._reach / 2 * variables[: self.molecule.n_spins])

    def error(self, variables: NDArray, step: SplitStep) -> tuple[float, NDArray]:
        """1 - the mean of the average gate fidelity over `rf_scales`, and its gradient."""
        rf, d = self.rf_hz(variables), len(self.target)
        wanted = z_rotations(self.molecule, self.frame_shifts(variables))[:, None] * self.target
        error, by_field, by_shift = 0.0, np.zeros_like(rf), np.zeros(self.molecule.n_spins)
        for scale in self.rf_scales:
            actual = step.propagator(scale * rf)
            rows = (wanted.conj() * actual).sum(axis=1)
            overlap = rows.sum()
            error += d * d - abs(overlap) ** 2
            by_field -= 2 * scale * step.slopes(scale * rf, actual, overlap * wanted)
            by_shift += (overlap.conjugate() * rows).imag @ self.molecule.signs
        free = self._free(variables)
        shrink = 1 / (1 + abs(free) ** 2)
        by_free = by_field - shrink * free * (free.conj() * by_field).real
        by_free *= self.max_rf_hz * np.sqrt(shrink)
        gradient = np.r_[self.free_frames * self._reach / 2 * by_shift, by_free.view(float).ravel()]
        norm = len(self.rf_scales) * (d * d + d)
        return error / norm, gradient / norm

    @property
    def _seconds(self) -> float:
        return self.n_slices * self.slice_seconds

    @property
    def _reach(self) -> float:
        """The radians that a unit step in v can turn a spin. Frame angles are scaled to match."""
        return 2 * math.pi * self.max_rf_hz * self.slice_seconds * math.sqrt(self.n_slices)

    def _free(self, variables: NDArray) -> NDArray:
        return variables[self.molecule.n_spins :].view(complex).reshape(self.n_slices, -1)


def optimise(
    problem: Problem,
    goal: float,
    max_iter: int,
    rng: np.random.Generator,
    on_step: Callable[[float], None],
) -> NDArray:
    """The variables that reach an error of `goal`, or the best at which progress stalled."""

    def descend(start: NDArray, n_steps: int, substeps: int) -> tuple[float, NDArray]:
        step = SplitStep(problem.molecule, problem.slice_seconds, substeps)
        errors: list[float] = []

        def watch(intermediate_result: OptimizeResult) -> None:
            errors.append(intermediate_result.fun)
            on_step(errors[-1])
            stalled = len(errors) > _PATIENCE and errors[-1] > errors[-_PATIENCE] * (
                1 - _LEAST_GAIN
            )
            if errors[-1] < aim or stalled:
                raise StopIteration

        options = {"maxiter": n_steps, "maxfun": 10 * n_steps, "ftol": 0, "gtol": 0, "maxcor": 15}
        found = minimize(
            problem.error, start, (step,), "L-BFGS-B", True, callback=watch, options=options
        )
        return found.fun, found.x

    # What remains of the split step's error must not carry the pulse back over the goal.
    aim = 0.95 * goal
    # A weak start may fail to refocus fast couplings, which shows within a few steps. A strong one
    # tends to end as a fragile pulse, so the weakest that shows promise is taken.
    trials = []
    for radians in _START_RADIANS:
        trials.append(descend(problem.start(radians, rng), min(_TRIAL_STEPS, max_iter), substeps=1))
        if trials[-1][0] < max(aim, _PROMISING):
            break
    error, best = min(trials, key=lambda trial: trial[0])
    if error > aim:
        error, best = descend(best, max_iter, substeps=1)
    return descend(best, max(1, max_iter // 10), substeps=FINE)[1]
