"""A pulse with relaxation, as one real matrix that acts on a density matrix.

A Hermitian rho is held as the real matrix Re rho + Im rho, flattened, which loses nothing and
quarters the arithmetic. T1 and T2 enter as the Lindblad terms r (P rho P - rho) for each spin's
X, Y and Z. Regrowth towards equilibrium is left out: inverting the starting magnetisation and the
receiver on alternate scans cancels it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._propagation import FINE, SplitStep, paulis
from qurious.devices.nmr._pulse import Pulse

_SAMPLES = 64  # points along a pulse's path at which relaxation is averaged


def pauli_rates(molecule: Molecule) -> NDArray:
    """The rates r of X, Y and Z for each spin, per second."""
    t1, t2 = np.transpose([(spin.t1_seconds, spin.t2_seconds) for spin in molecule.spins])
    return np.transpose([0.25 / t1, 0.25 / t1, 0.5 / t2 - 0.25 / t1])


def line_decay(molecule: Molecule, spin: int) -> float:
    """The decay rate of a spin's lines: 1 / T2, and the rate at which the other spins flip."""
    rates = pauli_rates(molecule)
    return float(rates[:, :2].sum() + 2 * rates[spin, 2])


def pulse_channel(molecule: Molecule, pulse: Pulse, rf_scale: float) -> NDArray:
    """U exp(integral of U(t)^H L U(t) dt), for relaxation L and the pulse's propagator U(t).

    Relaxation is thus averaged along the path that the pulse really takes. The result is a true
    channel, exact to first order in the pulse's length over T2.
    """
    step, d = SplitStep(molecule, pulse.slice_seconds, FINE), 2**molecule.n_spins
    parts = np.array_split(pulse.rf_hz, min(_SAMPLES, len(pulse.rf_hz)))
    sizes = np.array([len(part) for part in parts])
    stops = [*(sizes.cumsum() - sizes + sizes // 2).tolist(), len(pulse.rf_hz)]
    *middles, propagator = step.path(rf_scale * pulse.rf_hz, stops)
    rates = pauli_rates(molecule)
    path = (sizes[:, None, None] * pulse.slice_seconds) ** 0.25 * middles
    operators = (np.sqrt(rates)[..., None, None] * paulis(molecule.n_spins)).reshape(-1, d)
    jumps = path.conj().swapaxes(1, 2)[:, None] @ (operators @ path).reshape(len(path), -1, d, d)
    generator = _jump_sum(jumps.real + jumps.imag, d) - rates.sum() * pulse.seconds * np.eye(d * d)
    return _conjugation(propagator) @ expm(generator)


def _conjugation(unitary: NDArray) -> NDArray:
    """rho -> U rho U^H, on the real form."""
    action = unitary[:, None, :, None] * unitary.conj()[:, None, :]
    return (action.real + action.imag.swapaxes(2, 3)).reshape(unitary.size, -1)


def _jump_sum(jumps: NDArray, d: int) -> NDArray:
    """rho -> sum_k A_k rho A_k, where rho and the Hermitian A_k are all in real form."""
    flat = jumps.reshape(-1, d * d)
    pairs = (flat.T @ flat).reshape(d, d, d, d)
    plus = sum(np.einsum(f"{order}->ikjl", pairs) for order in ("ijkl", "jilk", "iljk"))
    return (plus - np.einsum("likj->ikjl", pairs)).reshape(d * d, d * d) / 2
