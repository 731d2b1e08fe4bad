"""Shaped pulses, and their design for a given unitary."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious._blas import few_threads
from qurious.circuits import Circuit
from qurious.devices.nmr import _timing
from qurious.devices.nmr._grape import Problem, optimise
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._program import coupling_time
from qurious.devices.nmr._propagation import (
    circuit_unitary,
    dense_propagator,
    gate_fidelity,
    z_rotations,
)
from qurious.errors import InputError, TooLargeError, check_index, check_number

RF_SCALES = (0.95, 1.0, 1.05)  # the spread of RF strength over a typical sample tube
_TRIES, _STRETCH = 3, 1.4  # a pulse that falls short is designed again, this much longer
_MOST_TURN = 0.12  # of a cycle, by the field in one slice


@dataclass(frozen=True, eq=False)
class Pulse:
    """A shaped pulse, whose field on each radio channel is constant within each slice of time.

    Attributes
    ----------
    rf_hz
        The field x + iy, as a nutation frequency, with a row a slice and a column a channel. The
        channels are those of the molecule's `carriers_hz`, in whose frame the gate holds.
    slice_seconds
        The length of a slice.
    frame_shifts
        The angle of an rz on each spin, which follows the gate.
    fidelity
        The mean of `pulse_fidelities` over the RF strengths that it was designed for.
    """

    rf_hz: NDArray
    slice_seconds: float
    frame_shifts: NDArray
    fidelity: float

    @property
    def seconds(self) -> float:
        """The length of the pulse."""
        return len(self.rf_hz) * self.slice_seconds


@few_threads()
def pulse_fidelities(
    molecule: Molecule,
    pulse: Pulse,
    gate: Circuit | ArrayLike,
    rf_scales: Sequence[float] = RF_SCALES,
) -> NDArray:
    r"""Return a pulse's average gate fidelity at each RF strength, without relaxation.

    .. math::

        F = \frac{|\mathrm{tr}(V^\dagger U)|^2 + d}{d^2 + d}

    V is the gate, and d its dimension. The propagator U is a product of dense exponentials, so
    this checks the quicker method by which pulses are designed.

    Parameters
    ----------
    molecule, pulse
        The sample, and the pulse that is played on it.
    gate
        A circuit whose qubit k is spin k, or a unitary on all the spins.
    rf_scales
        The factors on the pulse's field.
    """
    wanted = z_rotations(molecule, pulse.frame_shifts)[:, None] * _unitary(molecule, gate)
    actual = (dense_propagator(molecule, s * pulse.rf_hz, pulse.slice_seconds) for s in rf_scales)
    return np.array([gate_fidelity(wanted, each) for each in actual])


@few_threads()
def design_pulse(
    molecule: Molecule,
    gate: Circuit | ArrayLike,
    *,
    fidelity: float = 0.999,
    seconds: float | None = None,
    slice_seconds: float | None = None,
    rf_scales: Sequence[float] = RF_SCALES,
    free_frames: bool = False,
    max_iter: int = 10_000,
    random_state: int | None = 0,
    on_step: Callable[[float], None] = lambda error: None,
) -> Pulse:
    """Design one shaped pulse for a gate, by gradient ascent pulse engineering (GRAPE).

    Parameters
    ----------
    molecule
        The sample.
    gate
        A circuit whose qubit k is spin k, or a unitary on all the spins.
    fidelity
        The average gate fidelity to reach, as a mean over `rf_scales`.
    seconds
        The pulse's length. By default it follows from the couplings that the gate needs, and
        grows by 40%, at most twice, if the pulse falls short.
    slice_seconds
        The length of a slice. By default it is short enough to follow every offset.
    rf_scales
        The factors on the radio-frequency (RF) field that the pulse must withstand.
    free_frames
        Let the pulse end with any rz on each spin, which makes it easier to find.
    max_iter
        The most steps of one search.
    random_state
        Fixes the random start.
    on_step
        Called with the error at each step.

    Returns
    -------
    Pulse
        The best that was found, even if it falls short, so check its `fidelity`.

    Raises
    ------
    InputError
        If the gate has features, weights or too many qubits, or needs over 50,000 slices.

    Notes
    -----
    In each slice, a spin's offset and field make one exact rotation, and the couplings are applied
    by halves before and after it. A compiled kernel sweeps these forward, and then back for the
    exact gradient. L-BFGS works on variables that cannot pass the limit on the field. Shapes are
    not smoothed or ramped, and no model of the probe or the amplifier is applied.

    Examples
    --------
    >>> from qurious.devices.nmr import load_molecule
    >>> pulse = design_pulse(load_molecule("chloroform"), Circuit(2).h(0).cx(0, 1))
    >>> pulse.fidelity > 0.999
    True
    """
    target = _unitary(molecule, gate)
    goal = 1 - check_number("fidelity", fidelity, 0.5, 1 - 1e-9)
    check_index("max_iter", max_iter, least=1)
    if not [check_number("An RF scale", scale, 0.5, 1.5) for scale in rf_scales]:
        raise InputError("rf_scales must hold one scale at least, such as 1.0, but it was empty.")
    if seconds is None:
        if not isinstance(gate, Circuit):
            gate = Circuit(molecule.n_spins).unitary(range(molecule.n_spins), target)
        least = max(_timing.turn_seconds(molecule), coupling_time(gate, molecule))
        durations = [least * _STRETCH**k for k in range(_TRIES)]
    else:
        durations = [check_number("seconds", seconds, 1e-6, 10)]

    rng, pulses = np.random.default_rng(random_state), list[Pulse]()
    for duration in durations:
        n_slices, width = _slices(molecule, duration, slice_seconds)
        limit = min(molecule.max_rf_hz, _MOST_TURN / width)
        problem = Problem(molecule, target, n_slices, width, limit, rf_scales, free_frames)
        found = optimise(problem, goal, max_iter, rng, on_step)
        shifts = problem.frame_shifts(found) % (2 * math.pi)
        pulse = Pulse(problem.rf_hz(found), width, shifts, math.nan)
        reached = float(pulse_fidelities(molecule, pulse, target, rf_scales).mean())
        pulses.append(Pulse(pulse.rf_hz, width, shifts, reached))
        if reached >= fidelity:
            break
    return max(pulses, key=lambda pulse: pulse.fidelity)


def _slices(molecule: Molecule, duration: float, width: float | None) -> tuple[int, float]:
    if width is None:
        width = _timing.slice_seconds(molecule, duration)
    n_slices = round(duration / check_number("slice_seconds", width, 1e-8, duration))
    if n_slices > _timing.MOST_SLICES:
        raise TooLargeError(
            f"A pulse must have {_timing.MOST_SLICES:,} slices at most, but {duration:g} s in "
            f"slices of {width:g} s is {n_slices:,}. Shorten the pulse or lengthen its slices."
        )
    return n_slices, width


def _unitary(molecule: Molecule, gate: Circuit | ArrayLike) -> NDArray:
    whole = Circuit(molecule.n_spins)
    if not isinstance(gate, Circuit):
        return whole.unitary(range(whole.n_qubits), gate).gates[0].matrix()
    selects = any(step.post_selects for step in gate.gates)
    if gate.n_qubits > whole.n_qubits or gate.n_features or gate.n_weights or selects:
        raise InputError(
            f"gate must be a circuit of {whole.n_qubits} qubits at most, with constant angles and "
            f"no post-selection, but it was {gate!r}."
        )
    return circuit_unitary(whole.then(gate))
