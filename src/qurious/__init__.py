"""Quantum classifiers trained with few labels and few measurements."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qurious.active import ActiveLearner
    from qurious.circuits import Circuit, feature, weight
    from qurious.devices import Budget, Cost, Ledger, Simulator
    from qurious.models import VariationalClassifier
    from qurious.store import load, save

__all__ = [
    "ActiveLearner",
    "Budget",
    "Circuit",
    "Cost",
    "Ledger",
    "Simulator",
    "VariationalClassifier",
    "feature",
    "load",
    "save",
    "weight",
]


def __getattr__(name: str) -> Any:
    # Lightest layer first, so that a name imports only the libraries that it needs.
    if name in __all__:
        for layer in ("circuits", "devices", "models", "active", "store"):
            module = import_module(f"qurious.{layer}")
            if name in module.__all__:
                return getattr(module, name)
    raise AttributeError(f"module 'qurious' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
