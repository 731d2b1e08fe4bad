"""Molecules: H = sum_j pi nu_j Z_j + sum_{j<k} (pi / 2) J_jk Z_j Z_k, with nu and J in Hz."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from qurious.errors import InputError, TooLargeError, check_choice, check_number

MOST_SPINS = 5  # a pulse's channel is a matrix of 16^n entries
# Each spin-1/2 nucleus's resonance frequency over the proton's.
NUCLEI = {
    "1H": 1.0,
    "13C": 0.25145020,
    "15N": 0.10136767,
    "19F": 0.94094011,
    "29Si": 0.19867187,
    "31P": 0.40480742,
}
_WEAK_COUPLING = 5  # the least ratio of a pair's separation to its coupling
_WIDEST_HZ = 200_000  # between spins of one channel; slices must follow the fastest offset


@dataclass(frozen=True)
class Spin:
    """One nucleus of a molecule.

    Parameters
    ----------
    name
        A letter, and then any letters or digits.
    nucleus
        "1H", "13C", "15N", "19F", "29Si" or "31P".
    shift_hz
        Its shift from the spectrometer's base frequency for that isotope, which rises with ppm.
    t1_seconds, t2_seconds
        Its relaxation times. T2 cannot pass twice T1.
    """

    name: str
    nucleus: str
    shift_hz: float
    t1_seconds: float
    t2_seconds: float

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]*", self.name)):
            raise InputError(
                f"A spin's name must be a letter, then letters or digits, but it was {self.name!r}."
            )
        check_choice(f"The nucleus of {self.name}", self.nucleus, NUCLEI)
        check_number(f"shift_hz of {self.name}", self.shift_hz, -1e6, 1e6)
        check_number(f"t1_seconds of {self.name}", self.t1_seconds, 1e-3, 1e4)
        check_number(
            f"t2_seconds of {self.name}, which cannot pass twice T1,",
            self.t2_seconds,
            1e-3,
            2 * self.t1_seconds,
        )


@dataclass(frozen=True)
class Molecule:
    r"""One to five weakly coupled spins in a magnet.

    .. math::

        H = \sum_j \pi \nu_j Z_j + \sum_{j<k} \frac{\pi}{2} J_{jk} Z_j Z_k

    Spins of one isotope share a radio channel, and all feel its field. Arrays have an entry for
    each spin, in the order of `spins`.

    Parameters
    ----------
    name
        The name that reports show.
    spins
        Each `Spin`.
    couplings_hz
        A tuple (name, name, J) for each coupled pair.
    proton_mhz
        The magnet, as the frequency of a proton in it.
    max_rf_hz
        The fastest nutation that a shaped pulse may ask of a channel.

    Raises
    ------
    InputError
        If two spins of one isotope are closer than 20 Hz, or than five times their coupling.

    Examples
    --------
    >>> spins = Spin("P", "31P", 1900, 8, 0.5), Spin("H", "1H", 2720, 5, 1)
    >>> Molecule("mine", spins, [("P", "H", 697)]).couplings
    array([[  0., 697.],
           [697.,   0.]])
    """

    name: str
    spins: tuple[Spin, ...]
    couplings_hz: tuple[tuple[str, str, float], ...] = ()
    proton_mhz: float = 400.0
    max_rf_hz: float = 15_000.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "spins", tuple(self.spins))
        object.__setattr__(self, "couplings_hz", tuple(map(tuple, self.couplings_hz)))
        if not isinstance(self.name, str):
            raise InputError(f"name must be text, but it was {self.name!r}.")
        if not 1 <= len(self.spins) <= MOST_SPINS:
            raise (TooLargeError if self.spins else InputError)(
                f"A molecule must have 1 to {MOST_SPINS} spins, but it had {len(self.spins)}."
            )
        if len(set(self.names)) < len(self.names):
            raise InputError(f"Each spin must have a name of its own, but they were {self.names}.")
        check_number("proton_mhz", self.proton_mhz, 1, 2000)
        check_number("max_rf_hz", self.max_rf_hz, 100, 1e5)
        for j, k in combinations(range(self.n_spins), 2):
            self._check_pair(j, k, abs(self.couplings[j, k]))

    @property
    def n_spins(self) -> int:
        """The number of spins."""
        return len(self.spins)

    @property
    def names(self) -> list[str]:
        """The spins' names, in order."""
        return [spin.name for spin in self.spins]

    @cached_property
    def carriers_hz(self) -> dict[str, float]:
        """Each channel's transmitter offset, by isotope: midway between its outermost shifts."""
        shifts: dict[str, list[float]] = {}
        for spin in self.spins:
            shifts.setdefault(spin.nucleus, []).append(spin.shift_hz)
        return {nucleus: (min(hz) + max(hz)) / 2 for nucleus, hz in shifts.items()}

    @cached_property
    def channels(self) -> NDArray:
        """Each spin's place in `carriers_hz`."""
        return np.array([list(self.carriers_hz).index(spin.nucleus) for spin in self.spins])

    @cached_property
    def offsets_hz(self) -> NDArray:
        """Each spin's distance from its carrier."""
        return np.array([spin.shift_hz - self.carriers_hz[spin.nucleus] for spin in self.spins])

    @cached_property
    def couplings(self) -> NDArray:
        """The symmetric matrix of J, in Hz."""
        matrix, seen = np.zeros((self.n_spins, self.n_spins)), set()
        for first, second, hz in self.couplings_hz:
            j, k = self.index(first), self.index(second)
            if j == k or frozenset((j, k)) in seen:
                raise InputError(
                    f"A coupling must join two spins and be given once, but {first}-{second} "
                    "repeats a spin or a pair."
                )
            seen.add(frozenset((j, k)))
            matrix[j, k] = matrix[k, j] = check_number(f"Coupling {first}-{second}", hz, -1e4, 1e4)
        return matrix

    @cached_property
    def signs(self) -> NDArray:
        """Z of each spin in each basis state, (2^n, n). Spin 0 is the highest bit."""
        bits = np.arange(2**self.n_spins)[:, None] >> np.arange(self.n_spins)[::-1] & 1
        return 1.0 - 2.0 * bits

    @cached_property
    def coupling_energies(self) -> NDArray:
        """The couplings' part of H's diagonal, in radians a second."""
        return math.pi / 4 * np.einsum("aj,jk,ak->a", self.signs, self.couplings, self.signs)

    def index(self, name: str) -> int:
        """Return the place of the spin called `name`, or raise `InputError` if there is none."""
        check_choice(f"A spin of {self.name}", name, self.names)
        return self.names.index(name)

    def with_t2(self, seconds: float) -> Molecule:
        """Return the same molecule with one T2 for every spin. It needs no new pulses."""
        return replace(self, spins=tuple(replace(s, t2_seconds=seconds) for s in self.spins))

    def _check_pair(self, j: int, k: int, coupling: float) -> None:
        first, second = self.spins[j], self.spins[k]
        gap, least = abs(first.shift_hz - second.shift_hz), max(_WEAK_COUPLING * coupling, 20)
        if first.nucleus == second.nucleus and not least <= gap <= _WIDEST_HZ:
            raise InputError(
                f"{first.name} and {second.name} share a channel, so their shifts must be "
                f"{least:g} to {_WIDEST_HZ:,} Hz apart to be weakly coupled and told apart, "
                f"but they were {gap:g} Hz apart. Shifts are in Hz, not ppm."
            )
