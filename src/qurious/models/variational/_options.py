"""The training options: checked as given, then filled in to suit the circuit and the device."""

from dataclasses import dataclass

from qurious.errors import check_choice, check_index, check_number
from qurious.models.variational._natural import MOST_PARAMETERS
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Schedule
from qurious.models.variational._rotosolve import BATCH_SIZE, suits_rotosolve

_STEPS = {"lbfgs": 400, "natural": 300, "adam": 200, "spsa": 1000, "rotosolve": 1000}
_PARTIAL_STEPS = 10
_FEW_NEW_ROWS, _ROUND_STEPS, _ROUND_SHARE = 16, 2, 1 / 30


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
        check_number("tol", self.tol)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate)

    @property
    def automatic(self) -> bool:
        """Whether the way of training was left open. A batch size asks for steps on the device."""
        return self.optimizer == "auto" and self.batch_size is None

    def schedule(self, objective: Objective, n_new: int | None = None) -> Schedule:
        """`n_new` is given in the active loop: the rows labelled since the last round."""
        is_round = n_new is not None and n_new <= _FEW_NEW_ROWS
        optimizer = (
            self._choose(objective, is_round) if self.optimizer == "auto" else self.optimizer
        )
        rate = 0.03 if optimizer == "spsa" else 0.05
        schedule = Schedule(
            optimizer,
            self.max_iter or (_PARTIAL_STEPS if self.partial else _STEPS[optimizer]),
            self.tol,
            rate if self.learning_rate is None else self.learning_rate,
            self.batch_size,
            self.train_shots,
        )
        if optimizer == "natural" and n_new is not None and is_round:
            n_steps = self.max_iter or _ROUND_STEPS + n_new // 2
            return schedule._replace(max_iter=n_steps, n_new=n_new, share=_ROUND_SHARE)
        if objective.exact or optimizer in ("lbfgs", "natural"):
            return schedule
        if optimizer == "rotosolve":
            return schedule._replace(batch_size=self.batch_size or BATCH_SIZE)
        return schedule._replace(
            batch_size=self.batch_size or 4,
            shots=self.train_shots or min(32, objective.device.shots or 32),
        )

    def _choose(self, objective: Objective, is_round: bool) -> str:
        if objective.exact:
            return "lbfgs" if self.automatic and not self.partial else "adam"
        if self.learning_rate is not None or len(objective.leverage) > MOST_PARAMETERS:
            return "adam"
        # A sweep over the gates suits a whole fit; a few steps should move every weight at once.
        is_brief = is_round or self.partial or self.max_iter is not None
        return "rotosolve" if not is_brief and suits_rotosolve(objective) else "natural"
