"""What `learn` found, where the labels are classes."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qurious.devices import Cost
from qurious.report import Confusion, wilson_interval
from qurious.workflows._result import LearnResult, listed

# Where one class has over this many times the rows of another, accuracy hides the rarer one.
_UNEVEN = 2


class Score(NamedTuple):
    """A method's held-out accuracy, what it spent, and its mean recall over the classes."""

    name: str
    accuracy: float
    cost: Cost
    balanced_accuracy: float


class ClassResult(LearnResult):
    """The `LearnResult` of a run whose labels are classes.

    Each of `scores` has the fields `name`, `accuracy`, `cost` and `balanced_accuracy`.
    """

    _score_type = Score

    @cached_property
    def confusion(self) -> Confusion:
        """The saved model's predictions for the held-out rows, against their classes."""
        return Confusion.of(self.data.y[self.data.held_out], self.active.predictions)

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """A 95% Wilson interval on the accuracy, in which copies of a held-out row count as one."""
        return wilson_interval(self.active.accuracy, len(self.data.held_out) / self.data.copies)

    @property
    def interval(self) -> tuple[float, float]:
        """The same as `accuracy_interval`."""
        return self.accuracy_interval

    @property
    def never_predicted(self) -> list[Any]:
        """The classes that the model never met, or gave to no held-out row though some have it."""
        missed = [
            name for name, row in self.confusion.per_class.items() if row["precision"] is None
        ]
        return sorted({*self._never_met, *missed})

    def _warnings(self) -> Iterator[str]:
        if never := self.never_predicted:
            unmet = self._never_met
            unasked = f" No label that it asked for was {listed(unmet)}." if unmet else ""
            yield f"The model never predicts {listed(never)}.{unasked}"
        confusion, rows = self.confusion, self.confusion.counts.sum(axis=1)
        if rows.max() > _UNEVEN * rows[rows > 0].min():
            name, score, trivial = (
                "balanced accuracy",
                confusion.balanced_accuracy,
                confusion.chance,
            )
            least, _ = confusion.balanced_interval(self.data.copies)
        else:
            name, score, trivial = "accuracy", confusion.accuracy, confusion.majority_accuracy
            least, _ = self.accuracy_interval
        if len(confusion.classes) > 1 and least <= trivial:
            verdict = "no higher" if score <= trivial else "not clearly higher"
            yield f"The {name} is {verdict} than that of always naming the commonest class."

    def _details(self) -> dict[str, Any]:
        return {
            "majority_accuracy": self.confusion.majority_accuracy,
            "per_class": {str(name): row for name, row in self.confusion.per_class.items()},
            "never_predicted": self.never_predicted,
            "classes": self.active.learner.classes_.tolist(),
        }

    @property
    def _never_met(self) -> list[Any]:
        return np.setdiff1d(self.data.classes, self.data.y[self.active.queried]).tolist()
