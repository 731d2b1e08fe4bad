"""Which trainer serves which case, and the schedule that it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import NDArray

from qurious.errors import check_choice, check_index, check_number
from qurious.measurement import jobs_are_scarce
from qurious.models.variational._ansatz import Ansatz
from qurious.models.variational._bayes import suits_posterior
from qurious.models.variational._large_steps import large_steps
from qurious.models.variational._lbfgs import lbfgs
from qurious.models.variational._model_based import model_based, suits_model_based
from qurious.models.variational._natural import MOST_PARAMETERS, natural
from qurious.models.variational._newton import newton, suits_newton
from qurious.models.variational._objective import Objective
from qurious.models.variational._optimizers import Report, Schedule, adam, spsa
from qurious.models.variational._rotosolve import BATCH_SIZE, rotosolve

_NAMED = ("lbfgs", "natural", "adam", "spsa", "rotosolve")  # those that a user may ask for
_PARTIAL_STEPS = 10  # enough to learn from a batch, and too few to forget the earlier ones
# In the active loop, a round with few new rows takes a step or two more than half their number,
# and plans on a share of the budget that leaves enough for some dozens of rounds.
_FEW_NEW_ROWS, _ROUND_STEPS, _ROUND_SHARE = 16, 2, 1 / 30
_NOISY_ROWS, _NOISY_SHOTS = 4, 32  # for Adam and SPSA, many cheap steps beat a few precise ones


@dataclass(frozen=True)
class Options:
    """The estimator's parameters of the same names.

    `partial` is for a call of `partial_fit`. `refines` is for going on from a fit that has already
    chosen between a linear and a non-linear boundary.
    """

    loss: str
    optimizer: str
    max_iter: int | None
    tol: float
    learning_rate: float | None
    batch_size: int | None
    train_shots: int | None
    partial: bool = False
    refines: bool = False

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, ["auto", *_NAMED])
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

    def infers(self, ansatz: Ansatz, n_classes: int | None) -> bool:
        """Whether a posterior takes an optimiser's place. Naming a loss asks for its minimum."""
        left_open = self.loss == "auto" and self.automatic and not self.partial
        return left_open and n_classes in (0, 1, 2) and suits_posterior(ansatz)


class Case(NamedTuple):
    """`is_round` is for a round of the active loop that has only a few new rows."""

    options: Options
    objective: Objective
    is_round: bool

    @property
    def is_smooth(self) -> bool:
        """Whether every step can see all the rows, without noise, until it converges."""
        return self.objective.noiseless and self.options.automatic and not self.options.partial

    @property
    def is_whole(self) -> bool:
        """Whether this is a whole training, of a kind left open, and not a few steps onwards."""
        return self.options.automatic and not (self.is_round or self.options.partial)


class Trainer(NamedTuple):
    """An optimiser, its default steps and learning rate, and the cases that it serves."""

    minimize: Callable[[Objective, NDArray, Schedule, Report], None]
    max_iter: int
    serves: Callable[[Case], bool]
    learning_rate: float = 0.05


def _needs_adam(case: Case) -> bool:
    too_large = len(case.objective.leverage) > MOST_PARAMETERS
    return case.objective.noiseless or case.options.learning_rate is not None or too_large


# Unless `Options.infers`, optimizer="auto" takes the first of these that serves the case.
TRAINERS = {
    "newton": Trainer(newton, 400, lambda case: case.is_smooth and suits_newton(case.objective)),
    "lbfgs": Trainer(lbfgs, 400, lambda case: case.is_smooth),
    "adam": Trainer(adam, 200, _needs_adam),
    "model_based": Trainer(
        model_based, 100, lambda case: case.is_whole and suits_model_based(case.objective)
    ),
    "natural": Trainer(natural, 300, lambda case: True),
    "rotosolve": Trainer(rotosolve, 1000, lambda case: False),
    "spsa": Trainer(spsa, 1000, lambda case: False, learning_rate=0.03),
}


def plan_steps(options: Options, objective: Objective, n_new: int | None = None) -> Schedule:
    """Choose the trainer, and fill in its options. `n_new` rows are new since the last round."""
    case = Case(options, objective, n_new is not None and n_new <= _FEW_NEW_ROWS)
    if (name := options.optimizer) == "auto":
        name = next(name for name, trainer in TRAINERS.items() if trainer.serves(case))
    schedule = Schedule(
        name,
        options.max_iter or (_PARTIAL_STEPS if options.partial else TRAINERS[name].max_iter),
        options.tol,
        TRAINERS[name].learning_rate if options.learning_rate is None else options.learning_rate,
        options.batch_size,
        options.train_shots,
    )
    if name == "natural" and n_new is not None and case.is_round:
        n_steps = options.max_iter or _ROUND_STEPS + n_new // 2
        schedule = schedule._replace(max_iter=n_steps, n_new=n_new, share=_ROUND_SHARE)
    if not objective.noiseless and jobs_are_scarce(objective.device):
        return large_steps(objective, schedule, is_named=options.max_iter is not None)
    if objective.noiseless or name in ("lbfgs", "natural", "model_based"):
        return schedule
    if name == "rotosolve":
        return schedule._replace(batch_size=options.batch_size or BATCH_SIZE)
    shots = options.train_shots or min(_NOISY_SHOTS, objective.device.shots or _NOISY_SHOTS)
    return schedule._replace(batch_size=options.batch_size or _NOISY_ROWS, shots=shots)
