"""scikit-learn estimators and their trainers."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.models._scaling import Direction, Scaler, Unscaled
from qurious.models._warp import Warp

if TYPE_CHECKING:
    from qurious.models._pool import PoolModel
    from qurious.models.hhl import HHLClassifier
    from qurious.models.kernel import KernelClassifier
    from qurious.models.variational import VariationalClassifier

__all__ = [
    "Direction",
    "HHLClassifier",
    "KernelClassifier",
    "PoolModel",
    "Scaler",
    "Unscaled",
    "VariationalClassifier",
    "Warp",
]

__getattr__ = lazy_names(__name__)
