"""How long a molecule's gates take, and how finely their pulses are sliced."""

import math
from itertools import combinations

import numpy as np

from qurious.devices.nmr._molecule import Molecule

MOST_SLICES = 50_000  # a longer pulse would take hours to design
_LEAST_SLICES = 150  # so that even a short pulse has freedom to be robust
_TICK_SECONDS = 1e-7  # slices are whole ticks, so that a console's clock can play them


def turn_seconds(molecule: Molecule) -> float:
    """Time to turn one spin robustly, telling it from its neighbours and undoing the couplings."""
    gaps = [
        abs(first.shift_hz - second.shift_hz)
        for first, second in combinations(molecule.spins, 2)
        if first.nucleus == second.nucleus
    ]
    return max(9 / molecule.max_rf_hz, 4 / min(gaps, default=math.inf))


def coupling_seconds(molecule: Molecule, j: int, k: int) -> float:
    """Time for cz by a pair's own coupling, 1 / 2J, with room to refocus the rest."""
    hz = abs(molecule.couplings[j, k])
    seconds = 0.6 / hz + turn_seconds(molecule) if hz else math.inf
    return seconds if seconds <= MOST_SLICES / 2 * _longest_slice(molecule) else math.inf


def slice_seconds(molecule: Molecule, duration: float) -> float:
    """A slice short enough to follow every offset, in whole tenths of a microsecond."""
    seconds = min(_longest_slice(molecule), duration / _LEAST_SLICES)
    return max(1, round(seconds / _TICK_SECONDS)) * _TICK_SECONDS


def _longest_slice(molecule: Molecule) -> float:
    fastest = max(np.abs(molecule.offsets_hz).max(), 10 * np.abs(molecule.couplings).max(), 100)
    return 0.07 / fastest
