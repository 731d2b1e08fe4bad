"""Train a kernel model: measure the labelled rows, and solve for their coefficients."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious._blas import few_threads
from qurious.errors import ConcentrationWarning, InputError
from qurious.models._pool import PseudoLabels
from qurious.models.kernel._diagnosis import (
    CHECKED_ROWS,
    LEAST_CHECKED_ROWS,
    concentration,
)
from qurious.models.kernel._landmarks import solve_on_landmarks, usual_landmarks
from qurious.models.kernel._lssvm import Solution, spread_out
from qurious.models.kernel._probes import Overlaps
from qurious.models.kernel._setup import KernelSetup
from qurious.models.kernel._shots import (
    measure_affordable,
)

_MOST_FULL_ROWS = 5000  # the whole matrix is then 200 MB, and its solve takes seconds


class Batch(NamedTuple):
    """All the labelled rows, as positions in the kernel's readings, with their labels and weights.

    They are `pooled` in the active loop, and `growing` if earlier rounds have solved for most.
    """

    rows: NDArray
    y: NDArray
    weights: NDArray
    pooled: bool
    growing: bool
    pseudo: PseudoLabels | None = None


@dataclass(eq=False, repr=False)
class KernelTraining(KernelSetup):
    """A task turns its labels into columns of targets, and calls `_fit_targets` from `_learn`."""

    _training_set: tuple[NDArray, NDArray, NDArray] = field(init=False)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train afresh, and return the model.

        Parameters
        ----------
        X
            A table of the shape (n_rows, n_columns), `States` or `Shadows`.
        y
            A label for each row.
        sample_weight
            A weight for each row. A weight of 2 is exactly a repeated row.

        Raises
        ------
        BudgetExceededError
            If the budget pays for no row at all. A budget that pays for some leaves a model of
            those, and `stop_reason_` is then "budget".
        """
        self._reset()
        return self._add(X, y, sample_weight, self._learn)

    @abstractmethod
    def _learn(self, batch: Batch) -> None:
        """Call `_fit_targets`, and set the task's own attributes."""

    @abstractmethod
    def _publish_loo(self, scores: NDArray) -> None:
        """Keep the training rows' leave-one-out scores in the task's public attribute."""

    def _measure_again(self, rows: NDArray, targets: NDArray, weights: NDArray) -> bool:
        """Give more shots to the training rows that need them. Return whether all were paid for."""
        return True

    def _admit(self, X: NDArray, y: NDArray, weights: NDArray, first: bool) -> NDArray:
        """Call `_start` if these rows are the `first`, and return the weights to fit them with."""
        if first:
            self._start(X, weights, y)
        return weights

    def _resume(self) -> None:
        """Prepare for `partial_fit`."""
        if not self.__sklearn_is_fitted__():
            self._reset()
        elif not hasattr(self, "_training_set"):
            raise InputError("A model file keeps no training labels; fit this model afresh.")

    def _add(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        learn: Callable[[Batch], None],
    ) -> Self:
        """`learn` from these rows and all the earlier ones."""
        first = not self.__sklearn_is_fitted__()
        X = self._read_to_train(X, first, y)
        rows, labels, weights = self._check_training_set(X, y, sample_weight, first)
        given = self._check_targets(np.asarray(y).ravel())
        n_labels = self.cost_.labels + len(given)
        with self._spending(n_labels), few_threads(n_labels):
            weights = self._admit(rows, labels, weights, first)
            places = self.kernel_.readings.locate(rows)
            if not first:
                pairs = zip(self._training_set, (places, labels, weights), strict=True)
                places, labels, weights = map(np.concatenate, pairs)
            learn(Batch(places, labels, weights, pooled=False, growing=not first))
        self._publish_loo(self._in_given_order(self._check_rows(X), given))
        return self

    def _fit_targets(self, batch: Batch, targets: NDArray, weights: NDArray) -> NDArray:
        """Measure the batch's rows and solve. Return a mask of those that the budgets paid for."""
        kernel, rows, growing = self.kernel_, batch.rows, batch.growing
        kept, refused = measure_affordable(kernel, rows, targets)
        training = rows[kept], targets[kept], weights[kept]
        if kernel.has_second_round and not (growing or refused):
            refused = not self._measure_again(*training)
        n_kept = len(training[0])
        most = n_kept if batch.pooled else self._n_support(n_kept)
        solution = self._solve(*training, most, growing)
        self.dual_coef_, self.intercept_ = solution.alpha, solution.offset
        self.stop_reason_ = "budget" if refused or kernel.readings.is_cut_short else "solved"
        self._training_set = rows, batch.y, batch.weights
        self._loo = np.full(targets.shape, np.nan)
        self._loo[kept] = solution.loo
        self._check_concentration(training[0])
        return kept

    def _check_concentration(self, rows: NDArray) -> None:
        """Warn once for a kernel, as soon as it has enough rows to judge by."""
        if self._is_checked or len(rows := np.unique(rows)) < LEAST_CHECKED_ROWS:
            return
        self._is_checked = True
        if found := concentration(self.kernel_, rows[spread_out(len(rows), CHECKED_ROWS)]):
            self.concentration_ = found
            warnings.warn(found, ConcentrationWarning, stacklevel=2)

    def _n_support(self, n_rows: int) -> int:
        most = usual_landmarks(n_rows) if n_rows > _MOST_FULL_ROWS else n_rows
        # Where overlaps are measured, the user's landmarks have gone into the kernel already.
        return most if isinstance(self.kernel_.probe, Overlaps) else self.n_landmarks or most

    def _solve(
        self, rows: NDArray, targets: NDArray, weights: NDArray, most: int, growing: bool
    ) -> Solution:
        """Past `most` rows, that many stand for the rest."""
        kernel, n = self.kernel_, len(rows)
        if most >= n:
            solution = self._solver.solve(rows, targets, weights, self.gamma, growing)
            self._support, self.gamma_ = self._solver.support, self._solver.gamma
        else:
            every, rows = rows, rows[spread_out(n, most)]
            self._support = kernel.embedded(rows)
            solution, self.gamma_ = solve_on_landmarks(
                kernel, every, self._support, targets, weights, self.gamma, self._gamma_search
            )
        self.support_vectors_ = kernel.readings.X[rows]
        self.support_readings_ = None if kernel.probe is None else kernel.readings.values[rows]
        return solution

    def _in_given_order(self, X: NDArray, labels: NDArray) -> NDArray:
        """Training merges and sorts its rows; find each of the user's among them."""
        rows, trained_on, _ = self._training_set
        pairs = zip(rows.tolist(), trained_on.tolist(), strict=True)
        places = {pair: i for i, pair in enumerate(pairs)}
        asked = zip(self.kernel_.readings.find(X), labels.tolist(), strict=True)
        found = np.array([places.get(pair, -1) for pair in asked])
        loo = self._loo[found]
        loo[found < 0] = np.nan
        return loo
