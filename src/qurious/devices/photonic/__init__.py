"""The photonic processor: its twin, real instruments and their emulators, and stage routes."""

from qurious.devices.photonic._bench import PhotonicBench
from qurious.devices.photonic._optics import coincidence_chances
from qurious.devices.photonic._parts import Detectors, Imperfections, Motion, Plate
from qurious.devices.photonic._routes import Route, plan_route, u_route
from qurious.devices.photonic._settings import zeros_path, zeros_text

__all__ = [
    "Detectors",
    "Imperfections",
    "Motion",
    "PhotonicBench",
    "Plate",
    "Route",
    "coincidence_chances",
    "plan_route",
    "u_route",
    "zeros_path",
    "zeros_text",
]
