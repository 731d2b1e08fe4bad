"""The training options: checked as given, then filled in to suit the circuit and the device."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from qurious.circuits import check_index
from qurious.errors import InputError, check_choice
from qurious.models._objective import Objective
from qurious.models._optimizers import Schedule

_STEPS = {"lbfgs": 400, "adam": 200, "spsa": 1000}
_PARTIAL_STEPS = 10


@dataclass(frozen=True)
class Options:
    """The estimator's parameters of the same names. `partial` is for a call of `partial_fit`."""

    optimizer: str
    max_iter: int | None
    tol: float
    learning_rate: float | None
    batch_size: int | None
    train_shots: int | None
    partial: bool = False

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, ["auto", *_STEPS])
        for name in ("max_iter", "batch_size", "train_shots"):
            if (count := getattr(self, name)) is not None:
                check_index(name, count, least=1)
        check_amount("tol", self.tol)
        if self.learning_rate is not None:
            check_amount("learning_rate", self.learning_rate)

    @property
    def automatic(self) -> bool:
        """Whether the way of training was left open. A batch size asks for steps on the device."""
        return self.optimizer == "auto" and self.batch_size is None

    def schedule(self, objective: Objective) -> Schedule:
        optimizer, rate = self.optimizer, self.learning_rate
        if optimizer == "auto":
            whole = objective.exact and self.automatic and not self.partial
            optimizer = "lbfgs" if whole else "adam"
        frugal = not objective.exact and optimizer != "lbfgs"
        return Schedule(
            optimizer,
            self.max_iter or (_PARTIAL_STEPS if self.partial else _STEPS[optimizer]),
            self.tol,
            (0.03 if optimizer == "spsa" else 0.05) if rate is None else rate,
            self.batch_size or (4 if frugal else None),
            self.train_shots or (min(32, objective.device.shots or 32) if frugal else None),
        )


def check_amount(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 <= value < np.inf):
        raise InputError(f"{name} must be a finite number from 0 up, but it was {value!r}.")
    return float(value)
