"""The paper's answer, from the sign of one carbon line."""

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.devices.nmr import Molecule, Spectrum, fit_lines, load_molecule, read_spectrum
from qurious.errors import InputError
from qurious.models.hhl import TRAINING_DIGITS

Folder = str | os.PathLike[str]


def answer_line(spectrum: Spectrum, reference: Spectrum, molecule: Molecule) -> float:
    """<X000>: the first spin's line where all the others are 0, in phase with the reference's."""
    return float(fit_lines(spectrum, molecule, molecule.names[0], reference)[0].real)


def digits(lines: ArrayLike) -> NDArray[np.str_]:
    return np.where(np.greater(lines, 0), *TRAINING_DIGITS)


def classify_folders(
    folders: Iterable[Folder], reference: Folder, molecule: Folder = "iodotrifluoroethylene"
) -> list[dict[str, str | float]]:
    """Read a 6 or a 9 from each Bruker experiment that ran the paper's circuit.

    Parameters
    ----------
    folders
        The experiments. Reading them needs the `lab` extra.
    reference
        The experiment of the pseudo-pure state after ry(pi / 2) on the first spin, acquired with
        the same settings. Without it, a line's sign would be the receiver's arbitrary phase.
    molecule
        The sample, by name or file. Its first spin is the one that is read.

    Returns
    -------
    list of dict
        Each experiment's `folder`, the height of its answer `line`, and its `prediction`.

    Raises
    ------
    InputError
        If a folder cannot be read, or its spectrum does not show the spin's lines.
    """
    sample, unit = load_molecule(molecule), read_spectrum(reference)

    def line(spectrum: Spectrum, folder: Folder) -> float:
        try:
            return answer_line(spectrum, unit, sample)
        except InputError as error:
            raise InputError(f"In {os.fspath(folder)!r}: {error}") from None

    line(unit, reference)
    lines = [(os.fspath(folder), line(read_spectrum(folder), folder)) for folder in folders]
    return [{"folder": name, "line": x, "prediction": str(digits(x))} for name, x in lines]
