"""The NMR twin: molecules, GRAPE pulses, spectra and Bruker files."""

from qurious.devices.nmr._bruker import bruker_shape, read_spectrum, write_spectrum
from qurious.devices.nmr._fitting import fit_lines
from qurious.devices.nmr._library import LIBRARY_FIDELITY, library_names, pulse_library
from qurious.devices.nmr._molecule import Molecule, Spin
from qurious.devices.nmr._molecule_file import load_molecule
from qurious.devices.nmr._preparation import pseudo_pure_fidelity, pseudo_pure_state
from qurious.devices.nmr._processor import NMRProcessor
from qurious.devices.nmr._pulse import Pulse, design_pulse, pulse_fidelities
from qurious.devices.nmr._sequence import PulseSequence, pulse_sequence
from qurious.devices.nmr._spectrum import Spectrum, line_frequencies

__all__ = [
    "LIBRARY_FIDELITY",
    "Molecule",
    "NMRProcessor",
    "Pulse",
    "PulseSequence",
    "Spectrum",
    "Spin",
    "bruker_shape",
    "design_pulse",
    "fit_lines",
    "library_names",
    "line_frequencies",
    "load_molecule",
    "pseudo_pure_fidelity",
    "pseudo_pure_state",
    "pulse_fidelities",
    "pulse_library",
    "pulse_sequence",
    "read_spectrum",
    "write_spectrum",
]
