"""The photonic processor: its twin, real instruments and their emulators, and stage routes."""

from qurious.devices.photonic._bench import PhotonicBench
from qurious.devices.photonic._drivers import COUNTERS, STAGES
from qurious.devices.photonic._optics import coincidence_chances
from qurious.devices.photonic._parts import Detectors, Imperfections, Motion, Plate
from qurious.devices.photonic._rig import Counter, InstrumentError, Stage
from qurious.devices.photonic._routes import Route, plan_route, u_route
from qurious.devices.photonic._settings import zeros_path, zeros_text
from qurious.devices.photonic._zeros import Zero, find_zeros

__all__ = [
    "COUNTERS",
    "STAGES",
    "Counter",
    "Detectors",
    "Imperfections",
    "InstrumentError",
    "Motion",
    "PhotonicBench",
    "Plate",
    "Route",
    "Stage",
    "Zero",
    "coincidence_chances",
    "find_zeros",
    "plan_route",
    "u_route",
    "zeros_path",
    "zeros_text",
]
