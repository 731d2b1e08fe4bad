"""scikit-learn estimators and their trainers."""

from qurious.models._ansatz import Ansatz
from qurious.models._pool import PoolModel
from qurious.models._readout import Readout
from qurious.models._scaling import Direction, Scaler, Unscaled
from qurious.models._variational import VariationalClassifier

__all__ = [
    "Ansatz",
    "Direction",
    "PoolModel",
    "Readout",
    "Scaler",
    "Unscaled",
    "VariationalClassifier",
]
