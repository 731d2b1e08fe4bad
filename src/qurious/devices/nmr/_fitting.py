"""Lines fitted to one spectrum, from the twin or from a spectrometer."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from qurious._blas import few_threads
from qurious.devices.nmr._molecule import Molecule
from qurious.devices.nmr._relaxation import line_decay
from qurious.devices.nmr._spectrum import Spectrum, Window, line_frequencies, receiver
from qurious.errors import InputError

_TALLEST_RIVAL = 0.5  # of the reference line's height
_SEARCH_PPM = 10  # wide enough for another solvent or lock, but short of the solvent's own lines


@few_threads()
def fit_lines(
    spectrum: Spectrum, molecule: Molecule, spin: str, reference: Spectrum | None = None
) -> NDArray:
    """Fit the amplitude of each line of one spin to a spectrum, by least squares.

    Parameters
    ----------
    spectrum
        From the twin, or from `read_spectrum`.
    molecule
        The sample, whose shifts and couplings say where the lines are.
    spin
        The name of the spin.
    reference
        The pseudo-pure state after ry(pi / 2) on that spin, acquired with the same settings. A
        spectrometer's phase is arbitrary, so its spectra need one. Its one line gives the phase,
        the scale, the lines' width, and any shift of up to 10 ppm.

    Returns
    -------
    ndarray
        Complex amplitudes, in the order of `line_frequencies`. Entry i is X + iY on the spin,
        where the other spins' bits spell i.

    Raises
    ------
    InputError
        If a spectrum is of another nucleus or misses a line, or the reference has not one line.

    Notes
    -----
    No first-order phase is fitted, so a dead time turns the lines that are far from line 0.

    Examples
    --------
    >>> from qurious import Circuit
    >>> from qurious.devices import NMRProcessor
    >>> device = NMRProcessor(molecule="chloroform", ideal_gates=True, noise=0)
    >>> (spectrum,) = device.spectra(Circuit(2).x(1).h(0))
    >>> abs(fit_lines(spectrum, device.molecule, "C")).round(2)
    array([0., 1.])
    """
    j = molecule.index(spin)
    for each in (spectrum, reference or spectrum):
        if each.nucleus != molecule.spins[j].nucleus:
            raise InputError(
                f"The spectrum must be of {molecule.spins[j].nucleus} to show {spin}, "
                f"but it was of {each.nucleus!r}."
            )
    shift, broadening, unit = _calibrate(reference, molecule, j) if reference else (0.0, 0.0, 1.0)
    window = Window(len(spectrum.fid), spectrum.dwell_seconds, spectrum.centre_hz - shift)
    model = receiver(molecule, j, window, broadening)
    if not model.complete:
        hz, half = line_frequencies(molecule, j) + shift, 0.5 / spectrum.dwell_seconds
        raise InputError(
            f"The spectrum must cover the lines of {spin}, {hz.min():.0f} to {hz.max():.0f} Hz, "
            f"but it spans {spectrum.centre_hz - half:.0f} to {spectrum.centre_hz + half:.0f} Hz."
        )
    return spectrum.fid @ model.fitter / unit


@lru_cache(maxsize=4)
def _calibrate(reference: Spectrum, molecule: Molecule, spin: int) -> tuple[float, float, complex]:
    """The shift, extra decay and amplitude of the reference's line: the tallest near its place."""
    hz, values = reference.transform(n_points := 4 * len(reference.fid))
    expected, decay = line_frequencies(molecule, spin)[0], line_decay(molecule, spin)
    heights = abs(values) * (abs(hz - expected) < _SEARCH_PPM * reference.base_mhz)
    times = np.arange(len(reference.fid)) * reference.dwell_seconds
    size = np.abs(reference.fid).max() or 1.0

    def fit(guess: NDArray) -> tuple[complex, NDArray]:
        shape = np.exp((2j * np.pi * (guess[0] - reference.centre_hz) - guess[1]) * times)
        amplitude = np.vdot(shape, reference.fid) / np.vdot(shape, shape)
        return amplitude, reference.fid - amplitude * shape

    start, bounds = [hz[heights.argmax()], decay], ([-np.inf, 0], np.inf)
    found = least_squares(lambda guess: fit(guess)[1].view(float) / size, start, bounds=bounds).x
    amplitude, rest = fit(found)
    multiplet = abs(hz - start[0]) < 1.1 * np.abs(molecule.couplings[spin]).sum() + 10 * decay
    rivals = abs(replace(reference, fid=rest).transform(n_points)[1]) * multiplet
    if not rivals.max() < _TALLEST_RIVAL * heights.max():
        raise InputError(
            f"The reference must show one line near {expected:.0f} Hz, that of the pseudo-pure "
            f"state after ry(pi / 2) on {molecule.names[spin]}, but it showed several or none."
        )
    return found[0] - expected, found[1] - decay, amplitude
