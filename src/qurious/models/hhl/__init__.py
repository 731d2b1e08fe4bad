"""The least-squares support vector machine, solved by the HHL circuit."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.models.hhl._paper import (
    HANDWRITTEN_DIGITS,
    HANDWRITTEN_VECTORS,
    IDEAL_F,
    MEASURED_F,
    PAPER_GAMMA,
    TRAINING_DIGITS,
    TRAINING_VECTORS,
    four_qubit_blocks,
    four_qubit_circuit,
)
from qurious.models.hhl._parts import kernel_circuit
from qurious.models.hhl._solver import EigenvalueClock, solver_circuit
from qurious.models.hhl._system import PairSystem

if TYPE_CHECKING:
    from qurious.models.hhl._classifier import HHLClassifier, HHLResources

__all__ = [
    "HANDWRITTEN_DIGITS",
    "HANDWRITTEN_VECTORS",
    "IDEAL_F",
    "MEASURED_F",
    "PAPER_GAMMA",
    "TRAINING_DIGITS",
    "TRAINING_VECTORS",
    "EigenvalueClock",
    "HHLClassifier",
    "HHLResources",
    "PairSystem",
    "four_qubit_blocks",
    "four_qubit_circuit",
    "kernel_circuit",
    "solver_circuit",
]

__getattr__ = lazy_names(__name__)
