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
    """A circuit as library pulses, played back to back.

    Attributes
    ----------
    names, pulses
        Each pulse's name in the library, and the `Pulse` itself.
    phases
        Each pulse's transmitter phase in radians, which is the same on all its channels.
    frames
        The receiver's phase for each spin at the end.
    starts, ends
        The spin on which each qubit starts, and that on which it ends.
    fidelities
        The whole sequence's average gate fidelity at each RF strength, without relaxation.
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
        """The length of the sequence."""
        return sum(pulse.seconds for pulse in self.pulses)

    @property
    def fidelity(self) -> float:
        """The mean of `fidelities`."""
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
    """Return the `PulseSequence` that plays a circuit for one row of data.

    Parameters
    ----------
    molecule, circuit
        The sample, and the circuit to play on it.
    x, w
        The row's features, and the circuit's weights.
    ends
        The spin on which each qubit must end. By default, qubit k ends on spin k.
    rf_scales
        The factors on the RF field at which the fidelity is found.

    Notes
    -----
    Every angle becomes an rz between the fixed pulses of `pulse_library`, so a new row or weight
    designs nothing. An rz is never played. It moves a record of that spin's frame, which the next
    pulse that turns the spin takes as its phase. That phase reaches every spin of the channel, but
    does no harm, since a library pulse does only rz and cz to the others. A swap renames the spins.

    Examples
    --------
    >>> from qurious.devices.nmr import load_molecule
    >>> pulse_sequence(load_molecule("chloroform"), Circuit(2).cx(0, 1)).names
    ['x90 H', 'cz C H', 'x90 H']
    """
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
