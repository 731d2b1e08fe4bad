"""What strategies for classes read, besides the rows and the answers: two opinions of the rest."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.active._inputs import Rows, as_classes
from qurious.active._ranking import margins
from qurious.active._state import BasePool
from qurious.active._surrogate import WATCHED, Surrogate
from qurious.models import weigh_classes

_MOST_TAUGHT = 500  # labels; with more, the answers outweigh the surrogate's sample
_RARE = 0.25  # of an even share of the rows


class Pool(BasePool):
    """What a strategy for classes may know: the rows, the answers, and the model's opinion.

    A strategy is a function `(pool, n)` that returns `n` of `pool.candidates`, best first. Most
    need only `candidates`, `proba`, `best`, and the answers so far in `rows` and `y`.

    Attributes
    ----------
    X
        The rows, as the user gave them.
    seed
        The run's seed, for a strategy that needs random numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qurious import ActiveLearner
    >>> def least_sure(pool, n):
    ...     return pool.best(-pool.proba().max(axis=1), n)
    >>> X, y = load_iris(return_X_y=True)
    >>> len(ActiveLearner(strategy=least_sure).fit(X, y, max_labels=5).queried_)
    5
    """

    # Some rows, their probabilities with the classes first, and the lessons that the model lacked.
    _scan: tuple[Rows, NDArray[np.float64], int] | None = None

    def proba(self) -> NDArray[np.float64]:
        """Return the model's probabilities, with a row for each of `candidates`.

        There is a column for each class met so far, and two even ones before any. Rows are
        measured once for each training.
        """
        return self._proba(calibrated=True)

    def margins(self) -> NDArray[np.float64]:
        """Return the gap between each candidate's two highest probabilities."""
        return margins(self.proba())

    def least_sure(self, n: int, certainty: Callable[[NDArray], NDArray] | None = None) -> Rows:
        """Return the `n` candidates of least `certainty(proba)`, which is the margin by default."""
        # With two classes every such measure gives one order, and calibration cannot change it.
        proba = self._proba(calibrated=len(set(self.labels.values())) != 2)
        if proba.shape[1] != 2:
            return self.best(-(certainty or margins)(proba), n)
        logs = np.log(proba.T.clip(1e-300))
        return self.best(-abs(logs[0] - logs[1]), n)

    def _proba(self, calibrated: bool) -> NDArray[np.float64]:
        candidates = self.candidates
        if not (self.labels or self.traits.is_bayesian):
            return np.full((len(candidates), 2), 0.5)
        self.catch_up(leave=0 if calibrated else 1)
        model, lacked = self.trainee, len(self.lessons)
        # Kept with the classes first, so that strategies' sums over them run along whole rows.
        if self._scan is None or self._scan[2] != lacked:
            self._scan = candidates, np.ascontiguousarray(model.pool_proba(candidates).T), lacked
        rows, proba, _ = self._scan
        if not np.array_equal(rows, candidates):
            table = np.full((len(proba), len(self.order)), np.nan)
            table[:, rows] = proba
            if len(unseen := candidates[np.isnan(table[0, candidates])]):
                table[:, unseen] = model.pool_proba(unseen).T
                self._scan = (rows := np.r_[rows, unseen]), table[:, rows], lacked
            proba = table[:, candidates]
        return proba.copy().T

    @cached_property
    def _surrogate(self) -> Surrogate:
        rows = self.order if self.weights is None else self.order[self.weights[self.order] > 0]
        return Surrogate(self.features, rows[:WATCHED])

    @property
    def can_judge(self) -> bool:
        """Whether the surrogate has what it needs for an opinion: two classes, and numbers."""
        return len(set(self.labels.values())) > 1 and self._has_numbers

    @property
    def surrogate(self) -> Surrogate:
        """The surrogate, up to date with the labels."""
        if self._is_behind:
            self._surrogate.learn(self.rows, self.y)
            self._is_behind = False
        return self._surrogate

    @property
    def relevance(self) -> NDArray | None:
        """The surrogate's weight for each column, or None while all count alike."""
        # It changes only when the surrogate is fitted afresh, so later answers can wait.
        is_settled = not self._is_behind or self._surrogate.only_adds(self.rows, self.y)
        return (self._surrogate if is_settled else self.surrogate).relevance

    @property
    def decisions(self) -> NDArray:
        """The surrogate's logits, (classes, watched rows), tilted as the user's weights ask."""
        surrogate, class_weight = self.surrogate, self.traits.class_weight
        if class_weight is None and self.weights is None:
            return surrogate.decisions
        classes, codes = np.unique(self.y, return_inverse=True)
        factors = np.ones(len(classes))
        if self.weights is not None:
            factors = np.bincount(codes, self.weights[self.rows]) / np.bincount(codes)
        # "balanced" goes by the classes' shares of the pool, since the answers are no fair sample.
        totals = factors * surrogate.class_shares
        factors *= weigh_classes(class_weight, classes, totals) / totals
        logits = surrogate.decisions if class_weight is None else surrogate.logits
        return logits + np.log(factors)[:, None] / surrogate.record.slope

    @property
    def rare_classes(self) -> NDArray[np.bool_]:
        """For each class met so far, whether the surrogate gives it few of the rows."""
        counts = np.bincount(self.surrogate.history[-1], minlength=len(self.surrogate.logits))
        # A surrogate that has learnt nothing also names one class, but it has no tilt.
        return (counts < _RARE * counts.mean()) & (self.surrogate.tilt > 0)

    @property
    def has_rare_class(self) -> bool:
        """Whether the surrogate gives any class few of the rows."""
        return self.can_judge and bool(self.rare_classes.any())

    @property
    def surrogate_teaches(self) -> bool:
        """Whether labels are still so few that the pool's shape knows more than the model does."""
        return self.can_judge and len(self.labels) <= _MOST_TAUGHT

    def refresh(self) -> None:
        super().refresh()
        self._scan = None

    def _check_labels(self, labels: list[Any]) -> object:
        return as_classes(labels)
