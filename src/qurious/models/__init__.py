"""scikit-learn estimators and their trainers."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.models._scaling import Direction, Scaler, Unscaled

if TYPE_CHECKING:
    from qurious.models._pool import PoolModel, TakesGuesses
    from qurious.models.hhl import HHLClassifier
    from qurious.models.kernel import KernelClassifier
    from qurious.models.variational import Ansatz, Readout, VariationalClassifier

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
    Ansatz="variational",
    HHLClassifier="hhl",
    KernelClassifier="kernel",
    PoolModel="_pool",
    Readout="variational",
    TakesGuesses="_pool",
    VariationalClassifier="variational",
)
