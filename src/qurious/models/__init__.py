"""scikit-learn estimators and their trainers."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.models._scaling import Direction, Scaler, Unscaled

if TYPE_CHECKING:
    from qurious.models._ansatz import Ansatz
    from qurious.models._pool import PoolModel, TakesGuesses
    from qurious.models._readout import Readout
    from qurious.models._variational import VariationalClassifier
    from qurious.models.hhl import HHLClassifier
    from qurious.models.kernel import KernelClassifier

__all__ = [
    "Ansatz",
    "Direction",
    "HHLClassifier",
    "KernelClassifier",
    "PoolModel",
    "Readout",
    "Scaler",
    "TakesGuesses",
    "Unscaled",
    "VariationalClassifier",
]

__getattr__ = lazy_names(
    __name__,
    Ansatz="_ansatz",
    HHLClassifier="hhl",
    KernelClassifier="kernel",
    PoolModel="_pool",
    Readout="_readout",
    TakesGuesses="_pool",
    VariationalClassifier="_variational",
)
