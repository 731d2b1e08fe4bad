"""What the one loop does differently for classes and for numbers."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from qurious.active import _stopping, regression
from qurious.active._pool import Pool
from qurious.active._state import BasePool
from qurious.active._strategies import STRATEGIES, Strategy
from qurious.active._teaching import BaseTeacher, Teacher
from qurious.errors import InputError, check_choice


class Task(NamedTuple):
    """The functions take this task's `pool`. `fallback` is predicted while a model cannot fit."""

    pool: type[BasePool]
    teacher: Callable[[Any], BaseTeacher]
    strategies: Mapping[str, Strategy]
    advice: Callable[[Any], str | None]
    default_limit: Callable[[Any], int]
    with_spot_checks: Callable[[Strategy], Strategy]
    fallback: str

    def __reduce__(self) -> str:
        """A pickled learner finds the same task again, by its name."""
        return "REGRESSION" if self is REGRESSION else "CLASSIFICATION"

    def check_options(self, strategy: str | Strategy, pseudo_labels: bool | str) -> None:
        """Raise `InputError` unless the learner's options suit this task."""
        if not isinstance(pseudo_labels, bool | np.bool_):
            check_choice("pseudo_labels, if not True or False,", pseudo_labels, ["auto"])
        if self is REGRESSION and pseudo_labels not in ("auto", False):
            raise InputError("Pseudo-labels are only for classes. Leave them out for a regressor.")
        if callable(strategy):
            return
        if isinstance(strategy, str) and strategy in STRATEGIES.keys() - self.strategies.keys():
            raise InputError(
                f"The strategy {strategy!r} is only for classes. For a numeric target, choose one "
                f"of {', '.join(self.strategies)}."
            )
        check_choice("strategy", strategy, self.strategies)


CLASSIFICATION = Task(
    Pool,
    Teacher,
    STRATEGIES,
    _stopping.advice,
    _stopping.default_limit,
    _stopping.with_spot_checks,
    "the commonest class",
)
REGRESSION = Task(
    regression.RegressionPool,
    regression.RegressionTeacher,
    regression.REGRESSION_STRATEGIES,
    regression.advice,
    default_limit=lambda pool: regression.DEFAULT_LIMIT,
    with_spot_checks=lambda strategy: strategy,  # every answer shows the size of an error
    fallback="their mean",
)
