"""The variational classifier: a circuit with trained weights, and the trainers that fit them."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names

if TYPE_CHECKING:
    from qurious.models.variational._ansatz import Ansatz
    from qurious.models.variational._classifier import VariationalClassifier
    from qurious.models.variational._readout import Readout

__all__ = ["Ansatz", "Readout", "VariationalClassifier"]

__getattr__ = lazy_names(
    __name__, Ansatz="_ansatz", Readout="_readout", VariationalClassifier="_classifier"
)
