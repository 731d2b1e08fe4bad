"""Jobs for the NMR twin: its paper, pulses for a console, and spectra from one."""

from qurious.workflows.nmr._export import GATES, export_gate, export_library
from qurious.workflows.nmr._reading import classify_folders
from qurious.workflows.nmr._reproduce import Reproduction, reproduce

__all__ = [
    "GATES",
    "Reproduction",
    "classify_folders",
    "export_gate",
    "export_library",
    "reproduce",
]
