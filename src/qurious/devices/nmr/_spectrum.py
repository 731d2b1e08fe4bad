"""Free induction decays, their spectra, and the receiver that makes and fits them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._relaxation import line_decay

_RESOLUTION = 0.02  # lines whose difference is a weaker signal than this are fitted as one
_LEAST_POINTS, _MOST_POINTS = 128, 16_384  # enough to fit the lines; quick to simulate


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One acquisition, held as its free induction decay.

    Frequencies are in Hz from `base_mhz`, as a molecule's shifts are. A line at f is the signal
    exp(2 pi i (f - `centre_hz`) t).

    Attributes
    ----------
    fid
        The complex points of the decay, as the mean over the scans.
    dwell_seconds
        The time from one point to the next.
    centre_hz
        The receiver's frequency.
    nucleus, base_mhz
        The isotope that was observed, and the spectrometer's base frequency for it.
    scans
        The number of scans.
    """

    fid: NDArray
    dwell_seconds: float
    centre_hz: float
    nucleus: str
    base_mhz: float
    scans: int = 1

    def transform(self, n_points: int | None = None) -> tuple[NDArray, NDArray]:
        """Return rising frequencies in Hz, and the complex spectrum at them.

        The decay is filled with zeros to `n_points`, which by default is twice its length.
        """
        n_points = n_points or 2 * len(self.fid)
        # Halving the first point keeps the baseline at zero.
        values = np.fft.fft(np.r_[self.fid[0] / 2, self.fid[1:]], n_points) * self.dwell_seconds
        offsets = np.fft.fftfreq(n_points, self.dwell_seconds)
        return self.centre_hz + np.fft.fftshift(offsets), np.fft.fftshift(values)


def line_states(molecule: Molecule, spin: int) -> NDArray:
    """The two basis states that each of a spin's lines joins, (2, 2^(n-1)), its 0 first."""
    low = np.flatnonzero(molecule.signs[:, spin] > 0)
    return np.array([low, low + (1 << molecule.n_spins - 1 - spin)])


def line_frequencies(molecule: Molecule, spin: int) -> NDArray:
    """Return the frequency in Hz of each line in one spin's spectrum.

    Line i is the one where the other spins' bits spell i.

    Parameters
    ----------
    molecule
        The molecule, with its shifts and couplings.
    spin
        The spin's place in the molecule, counted from 0.
    """
    signs = molecule.signs[line_states(molecule, spin)[0]]
    return molecule.spins[spin].shift_hz + signs @ molecule.couplings[spin] / 2


class Window(NamedTuple):
    """When a decay is sampled, and about which frequency."""

    n_points: int
    dwell_seconds: float
    centre_hz: float


class Receiver:
    """A window on one spin's lines, which may also show those of `others` on its channel."""

    def __init__(self, molecule: Molecule, spin: int, window: Window, broadening: float) -> None:
        self.window, self.n_lines = window, 2 ** (molecule.n_spins - 1)
        self.seconds = window.n_points * window.dwell_seconds
        same = np.flatnonzero(molecule.channels == molecule.channels[spin]).tolist()
        offsets = {j: line_frequencies(molecule, j) - window.centre_hz for j in same}
        visible = {j: abs(hz) < 0.5 / window.dwell_seconds for j, hz in offsets.items()}
        self.complete = bool(visible[spin].all())
        self.others = [j for j in same if j != spin and visible[j].any()]
        times = np.arange(window.n_points) * window.dwell_seconds
        shapes = []
        for j in (spin, *self.others):
            rates = 2j * math.pi * offsets[j] - line_decay(molecule, j) - broadening
            shapes.append(np.exp(np.outer(rates, times)) * visible[j][:, None])
        self.shapes = np.vstack(shapes)
        self.fitter = np.linalg.pinv(self.shapes, rtol=_RESOLUTION)[:, : self.n_lines].copy()

    def acquire(self, lines: NDArray, noise: float, rng: np.random.Generator) -> NDArray:
        """The decay of each row's lines, with white noise of density `noise` per root hertz."""
        hiss = rng.standard_normal((len(lines), 2 * self.window.n_points)).view(complex)
        hiss *= noise / math.sqrt(self.window.dwell_seconds)
        hiss += lines @ self.shapes
        return hiss

    def covariance(self, noise: float) -> NDArray:
        """That of the real parts of the fitted lines."""
        return noise**2 / self.window.dwell_seconds * (self.fitter.conj().T @ self.fitter).real

    def resolves(self, weights: NDArray) -> bool:
        """Whether this weighted sum of the spin's lines survives their overlaps."""
        wanted = np.pad(weights, (0, len(self.shapes) - self.n_lines))
        return bool(np.abs(self.shapes @ self.fitter @ weights - wanted).max() < 0.02)


@lru_cache(maxsize=32)
def receiver(
    molecule: Molecule, spin: int, window: Window | None = None, broadening: float = 0.0
) -> Receiver:
    """The default window is wide enough for the multiplet, and long enough for it to fade."""
    if window is None:
        decay = line_decay(molecule, spin)
        width = 1.25 * np.abs(molecule.couplings[spin]).sum() + 10 * decay + 20
        n_points = 2 ** round(math.log2(np.clip(2 * width / decay, _LEAST_POINTS, _MOST_POINTS)))
        window = Window(n_points, 1 / float(width), molecule.spins[spin].shift_hz)
    return Receiver(molecule, spin, window, broadening)
