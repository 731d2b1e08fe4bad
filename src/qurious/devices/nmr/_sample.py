"""The spins in the tube, for a batch of bindings at once: under shaped pulses, or ideal gates.

Both kinds evolve in the carriers' frame, and a pulse at transmitter phase p is the pulse between
rz(-p) and rz(p) on every spin. `turn` applies such an rz, and `play` a pulse at phase 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.devices.nmr._library import library_gate, library_pulse
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._preparation import pseudo_pure_state
from qurious.devices.nmr._program import PulseProgram, Spins
from qurious.devices.nmr._propagation import FINE, SplitStep, circuit_unitary
from qurious.devices.nmr._relaxation import pulse_channel
from qurious.devices.nmr._spectrum import line_states


class State(NamedTuple):
    """A sample's own form of the spins' state, and each spin's frame, for each binding."""

    spins: NDArray
    frames: NDArray


class IdealSample:
    """State vectors under exact gates: no relaxation, and no pulses to design."""

    def __init__(self, molecule: Molecule) -> None:
        self.molecule = molecule
        self._orders = molecule.signs.sum(axis=1) / 2

    def start(self, n_rows: int) -> State:
        return State(self._ground(), np.zeros((n_rows, self.molecule.n_spins)))

    def run(self, program: PulseProgram, bindings: NDArray, state: State) -> State:
        shifts = [self._shifts(spins) for spins in program.pulses]
        phases, frames = program.phases(bindings, state.frames, shifts)
        turns = -np.diff(phases, axis=1, prepend=0, append=0)
        now = state.spins
        for spins, angles in zip(program.pulses, turns.T, strict=False):
            # All bindings share one state until their phases first differ.
            now = self._play(self._turn(now, angles if np.ptp(angles) else angles[:1]), spins)
        return State(self._turn(now, turns[:, -1]), frames)

    def lines(self, state: State, read: int, others: Sequence[int] = ()) -> NDArray:
        """<X + iY> on each line of spin `read`, then of `others`, received in its frame."""
        low, high = np.hstack([line_states(self.molecule, j) for j in (read, *others)])
        return 2 * self._entries(state.spins, high, low) * np.exp(-1j * state.frames[:, [read]])

    def seconds(self, program: PulseProgram) -> float:
        return 0.0

    def _ground(self) -> NDArray:
        return np.eye(1, len(self._orders), dtype=complex)

    def _shifts(self, spins: Spins) -> NDArray:
        return np.zeros(self.molecule.n_spins)

    def _turn(self, now: NDArray, angles: NDArray) -> NDArray:
        return now * np.exp(-1j * angles[:, None] * self._orders)

    def _play(self, now: NDArray, spins: Spins) -> NDArray:
        return now @ _ideal_gate(self.molecule, spins).T

    def _entries(self, now: NDArray, rows: NDArray, columns: NDArray) -> NDArray:
        return now[:, rows] * now[:, columns].conj()


class CoherentSample(IdealSample):
    """State vectors under the library's pulses at one RF strength, without relaxation."""

    def __init__(self, molecule: Molecule, rf_scale: float) -> None:
        super().__init__(molecule)
        self._rf_scale = rf_scale

    def seconds(self, program: PulseProgram) -> float:
        return sum(library_pulse(self.molecule, spins).seconds for spins in program.pulses)

    def _shifts(self, spins: Spins) -> NDArray:
        return library_pulse(self.molecule, spins).frame_shifts

    def _play(self, now: NDArray, spins: Spins) -> NDArray:
        return now @ _propagator(self.molecule, spins, self._rf_scale).T


class PulsedSample(CoherentSample):
    """Density matrices (scales, rows, 4^n) in real form, one for each RF strength in the tube."""

    def __init__(self, molecule: Molecule, rf_scales: tuple[float, ...]) -> None:
        super().__init__(molecule, 1.0)
        self._rf_scales, d = rf_scales, len(self._orders)
        starts = np.array([pseudo_pure_state(molecule, scale) for scale in rf_scales])
        self._start = (starts.real + starts.imag).reshape(len(rf_scales), 1, d * d)
        self._steps, self._step_of = np.unique(
            np.subtract.outer(self._orders, self._orders).ravel(), return_inverse=True
        )
        self._transposed = np.arange(d * d).reshape(d, d).T.ravel()

    def _ground(self) -> NDArray:
        return self._start

    def _turn(self, now: NDArray, angles: NDArray) -> NDArray:
        phases = angles[:, None] * self._steps
        mirrored = now.take(self._transposed, axis=2) * np.sin(-phases).take(self._step_of, axis=1)
        mirrored += now * np.cos(phases).take(self._step_of, axis=1)
        return mirrored

    def _play(self, now: NDArray, spins: Spins) -> NDArray:
        return now @ _channels(self.molecule, spins, self._rf_scales)

    def _entries(self, now: NDArray, rows: NDArray, columns: NDArray) -> NDArray:
        d = len(self._orders)
        direct, mirrored = now[..., rows * d + columns], now[..., columns * d + rows]
        return ((1 + 1j) / 2 * direct + (1 - 1j) / 2 * mirrored).mean(axis=0)


@lru_cache(maxsize=64)
def _ideal_gate(molecule: Molecule, spins: Spins) -> NDArray:
    return circuit_unitary(library_gate(molecule, spins))


@lru_cache(maxsize=256)
def _propagator(molecule: Molecule, spins: Spins, rf_scale: float) -> NDArray:
    pulse = library_pulse(molecule, spins)
    return SplitStep(molecule, pulse.slice_seconds, FINE).propagator(rf_scale * pulse.rf_hz)


@lru_cache(maxsize=20)
def _channels(molecule: Molecule, spins: Spins, rf_scales: tuple[float, ...]) -> NDArray:
    pulse = library_pulse(molecule, spins)
    return np.array([pulse_channel(molecule, pulse, scale).T for scale in rf_scales])
