"""Lines fitted to one spectrum, from the twin or from a spectrometer."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._relaxation import line_decay
from qurious.devices.nmr._spectrum import Spectrum, Window, line_frequencies, receiver
from qurious.errors import InputError

_LEAST_SHARE = 0.6  # of all its amplitudes, for a reference's one line
_SEARCH_PPM = 10  # wide enough for another solvent or lock, but short of the solvent's own lines


def fit_lines(
    spectrum: Spectrum, molecule: Molecule, spin: str, reference: Spectrum | None = None
) -> NDArray:
    """The complex amplitude of each line of `spin`, by least squares, as `line_frequencies` orders them.

    Line i measures X + iY on the spin where the other spins' bits spell i. A `reference` is the
    pseudo-pure state after ry(pi / 2) on that spin. Its one line gives the phase and the scale,
    and how far a real sample's lines are shifted and broadened.
    """
    j = molecule.index(spin)
    for each in (spectrum, reference or spectrum):
        if each.nucleus != molecule.spins[j].nucleus:
            raise InputError(
                f"The spectrum must be of {molecule.spins[j].nucleus} to show {spin}, "
                f"but it was of {each.nucleus!r}."
            )
    if reference is None:
        return _fit(spectrum, molecule, j, 0, 0)[0]
    shift, broadening = _calibrate(reference, molecule, j)
    unit = _fit(reference, molecule, j, shift, broadening)[0]
    if not abs(unit[0]) > _LEAST_SHARE * np.abs(unit).sum():
        raise InputError(
            f"The reference must show one line, that of the pseudo-pure state after ry(pi / 2) on "
            f"{spin}, but it showed several or none."
        )
    return _fit(spectrum, molecule, j, shift, broadening)[0] / unit[0]


def _fit(
    spectrum: Spectrum, molecule: Molecule, spin: int, shift_hz: float, broadening: float
) -> tuple[NDArray, NDArray]:
    """The spin's amplitudes, and what the fit leaves of the decay."""
    window = Window(len(spectrum.fid), spectrum.dwell_seconds, spectrum.centre_hz - shift_hz)
    model = receiver(molecule, spin, window, broadening)
    if not model.complete:
        hz, half = line_frequencies(molecule, spin) + shift_hz, 0.5 / spectrum.dwell_seconds
        raise InputError(
            f"The spectrum must cover the lines of {molecule.names[spin]}, {hz.min():.0f} to "
            f"{hz.max():.0f} Hz, but it spans {spectrum.centre_hz - half:.0f} to "
            f"{spectrum.centre_hz + half:.0f} Hz."
        )
    amplitudes = spectrum.fid @ model.inverse
    return amplitudes[: model.n_lines], spectrum.fid - amplitudes @ model.shapes


@lru_cache(maxsize=4)
def _calibrate(reference: Spectrum, molecule: Molecule, spin: int) -> tuple[float, float]:
    """The shift and the extra decay that fit the reference's line: the tallest near its place."""
    hz, values = reference.transform(4 * len(reference.fid))
    expected, decay = line_frequencies(molecule, spin)[0], line_decay(molecule, spin)
    near = abs(hz - expected) < _SEARCH_PPM * reference.base_mhz
    start = hz[np.argmax(abs(values) * near)] - expected if near.any() else 0.0
    size = np.abs(reference.fid).max() or 1.0

    def misfit(guess: NDArray) -> NDArray:
        return _fit(reference, molecule, spin, *guess)[1].view(float) / size

    shift, broadening = least_squares(misfit, [start, 0], bounds=([-np.inf, -decay], np.inf)).x
    return shift, broadening
