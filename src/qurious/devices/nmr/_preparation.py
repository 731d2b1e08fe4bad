"""From thermal equilibrium to a pseudo-pure state.

States here are deviations: the density matrix less its identity part, which gives no signal.
"""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit
from qurious.devices.nmr._molecule import NUCLEI, Molecule
from qurious.devices.nmr._propagation import circuit_unitary
from qurious.devices.nmr._pulse import RF_SCALES

_SWEEPS = 6  # over all the spins; each one shrinks what a wrong RF strength leaves


def thermal_state(molecule: Molecule) -> NDArray:
    """sum_j gamma_j Z_j, the deviation at high temperature, with gamma = 1 for a proton."""
    return np.diag(molecule.signs @ [NUCLEI[spin.nucleus] for spin in molecule.spins])


def gradient(molecule: Molecule, state: NDArray) -> NDArray:
    """A field gradient wipes out each coherence, except those of order zero in every isotope."""
    zeeman = np.diagonal(thermal_state(molecule))
    return state * np.isclose(zeeman[:, None], zeeman)


def pseudo_pure_state(molecule: Molecule, rf_scale: float = 1.0) -> NDArray:
    """Return the deviation matrix of a pseudo-pure state, which ideally is `|0><0| - I / 2^n`.

    From the thermal state, each spin in turn gets 90 degrees on all its lines except the one that
    touches 0...0, and then a field gradient. Turning one spin at a time makes no coherence that
    the gradient could miss, and six such sweeps make up for an `rf_scale` other than 1. These
    pulses are ideal, instant rotations, so a real pseudo-pure state is less pure.
    """
    n, state = molecule.n_spins, thermal_state(molecule).astype(complex)
    for j in islice(cycle(range(n)), _SWEEPS * n):
        turn = Circuit(1).ry(0, rf_scale * np.pi / 2)
        ground_line = {k: 0 for k in range(n) if k != j}
        pulse = circuit_unitary(Circuit(n).then(turn, [j]).then(turn.inverse(), [j], ground_line))
        state = gradient(molecule, pulse @ state @ pulse.conj().T)
    return state * (1 - 2.0**-n) / state[0, 0]


def pseudo_pure_fidelity(molecule: Molecule, rf_scales: Sequence[float] = RF_SCALES) -> float:
    """Return the fidelity of the pseudo-pure state, over a sample that feels these RF strengths.

    It is tr(ab) / sqrt(tr a^2 tr b^2), for the sample's mean deviation and the ideal one.
    """
    actual = np.mean([pseudo_pure_state(molecule, scale) for scale in rf_scales], axis=0)
    ideal = -np.eye(len(actual)) / len(actual)
    ideal[0, 0] += 1
    return float(np.vdot(ideal, actual).real / np.linalg.norm(ideal) / np.linalg.norm(actual))
