"""A circuit as the pulses that a spectrometer would play, and how faithful they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.circuits import Circuit, defer, expand_loads, template
from qurious.devices._inputs import check_inputs
from qurious.devices.nmr._library import library_name, library_pulse
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._program import Spins, compile_circuit
from qurious.devices.nmr._propagation import circuit_unitary, gate_fidelity, z_rotations
from qurious.devices.nmr._pulse import RF_SCALES, Pulse
from qurious.devices.nmr._sample import CoherentSample, State
from qurious.errors import InputError


@dataclass(frozen=True, eq=False)
class PulseSequence:
    """Library pulses, back to back, each with one transmitter phase for all its channels.

    Qubit k starts on spin `starts[k]` and ends on `ends[k]`. `frames[j]` is the receiver phase for
    spin j. `fidelities` has the average gate fidelity at each RF scale, without relaxation.
    """

    names: list[str]
    pulses: list[Pulse]
    phases: NDArray
    frames: NDArray
    starts: Spins
    ends: Spins
    fidelities: NDArray

    @property
    def seconds(self) -> float:
        return sum(pulse.seconds for pulse in self.pulses)

    @property
    def fidelity(self) -> float:
        return float(self.fidelities.mean())


def pulse_sequence(
    molecule: Molecule,
    circuit: Circuit,
    x: ArrayLike = (),
    w: ArrayLike | None = None,
    *,
    ends: Sequence[int] | None = None,
    rf_scales: Sequence[float] = RF_SCALES,
) -> PulseSequence:
    """The pulses of `circuit` for one row `x`. Qubit k ends on spin `ends[k]`, by default k."""
    X, w = check_inputs(circuit, np.asarray(x)[None], w)
    circuit, X = expand_loads(circuit, X)
    unitary, n = defer(circuit).circuit, molecule.n_spins
    job, angles, _ = template(Circuit(max(n, unitary.n_qubits)).then(unitary))
    if ends is not None and sorted(ends) != list(range(n)):
        raise InputError(f"ends must hold each of the spins 0 to {n - 1} once, but it was {ends}.")
    program = compile_circuit(job, molecule, tuple(range(n) if ends is None else ends))
    binding = angles.evaluate(X, w)
    pulses = [library_pulse(molecule, spins) for spins in program.pulses]
    shifts = [pulse.frame_shifts for pulse in pulses]
    (phases,), (frames,) = program.phases(binding, np.zeros((1, n)), shifts)

    order = [*np.argsort(program.ends), *(n + np.argsort(program.starts))]
    placed = circuit_unitary(job, binding[0]).reshape([2] * 2 * n).transpose(order)
    wanted = z_rotations(molecule, frames)[:, None] * placed.reshape(2**n, -1)
    basis = State(np.eye(2**n, dtype=complex), np.zeros((1, n)))
    played = (CoherentSample(molecule, s).run(program, binding, basis).spins.T for s in rf_scales)
    return PulseSequence(
        [library_name(molecule, spins) for spins in program.pulses],
        pulses,
        phases % (2 * np.pi),
        frames % (2 * np.pi),
        program.starts,
        program.ends,
        np.array([gate_fidelity(wanted, actual) for actual in played]),
    )
