"""What a run holds for any task: the rows, the answers so far, and the model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from qurious.active._deferred import Deferred, emulated_copy
from qurious.active._geometry import features_of
from qurious.active._inputs import Rows
from qurious.active._ranking import highest
from qurious.active._refit import Refitted, as_pool_model, fitted_of
from qurious.errors import InputError
from qurious.models import DifferentiableModel, GaussianProcessModel, GuidedModel, PoolTraits


class BasePool(ABC):
    """The state of one active-learning run, whatever its labels are.

    Attributes
    ----------
    X
        The rows, as the user gave them.
    seed
        The run's seed, for a strategy that needs random numbers.
    order
        Every row number, shuffled by the seed. Ties go to the row that comes first.
    labels
        The answer for each labelled row, oldest first.
    skipped
        A mask of the rows that must not be asked about.
    weights
        Each row's weight in training, or None.
    more_rows_are_free
        Whether running the model on unlabelled rows spends nothing scarce.
    uses_pseudo_labels
        Whether the model also learns from rows that the surrogate labels.
    """

    def __init__(self, X: Any, model: Any, seed: int, weights: NDArray | None = None) -> None:
        self.X, self.seed, self.weights = X, seed, weights
        stand_in = emulated_copy(model, X)
        self._started = model if stand_in is None else stand_in
        self._trained = as_pool_model(model, probes=stand_in is None)
        self.deferred = (
            None if stand_in is None else Deferred(self._trained, as_pool_model(stand_in))
        )
        # The model as a `PoolModel`, before the `lessons` that it has yet to be given.
        self.trainee: Any = self.deferred or self._trained
        self.lessons: list[Callable[[], None]] = []
        self.is_gaussian_process = isinstance(model, GaussianProcessModel)
        self.is_differentiable = isinstance(model, DifferentiableModel)
        self.is_guided = isinstance(model, GuidedModel)
        self.order: Rows = np.random.default_rng(seed).permutation(X.shape[0])
        self.labels: dict[int, Any] = {}
        self.skipped = np.zeros(X.shape[0], dtype=bool) if weights is None else weights == 0
        self.uses_pseudo_labels, self.more_rows_are_free = False, True
        self._is_behind, self._window = True, len(self.order)

    @property
    def model(self) -> Any:
        """The model as a `qurious.models.PoolModel`, trained on the labels so far."""
        self.catch_up()
        return self.trainee

    def catch_up(self, leave: int = 0) -> None:
        """Give the model the training that was put off, but for the last `leave` steps of it."""
        try:
            while len(self.lessons) > leave:
                self.lessons[0]()
                del self.lessons[0]  # only now, so that an interrupted one is taken again
        except Exception:
            self.lessons.clear()  # the later steps build on the one that failed
            raise

    @property
    def rows(self) -> Rows:
        """The labelled rows, oldest first."""
        return np.array(list(self.labels), dtype=np.intp)

    @property
    def y(self) -> NDArray[Any]:
        """The labels of `rows`."""
        return np.array(list(self.labels.values()))

    @property
    def is_open(self) -> NDArray[np.bool_]:
        """A mask of the rows that may be asked about."""
        mask = ~self.skipped
        mask[self.rows] = False
        return mask

    @property
    def candidates(self) -> Rows:
        """The rows that may be asked about, in the seed's order."""
        rows, size = self.order[self.is_open.take(self.order)], self._window
        return rows if len(rows) <= size else np.roll(rows, -size * len(self.labels))[:size]

    @contextmanager
    def narrowed(self, size: int) -> Iterator[None]:
        """Keep `candidates` to `size` rows inside this block. They move on with each label."""
        whole, self._window = self._window, size
        try:
            yield
        finally:
            self._window = whole

    @cached_property
    def features(self) -> NDArray[np.float64]:
        """Standardised real features of every row, for distances and classical helpers."""
        return features_of(self.X, self._started, self.seed)

    @property
    def fitted(self) -> Any:
        """The estimator that predicts new rows, trained on the labels so far."""
        self.catch_up()
        return fitted_of(self._trained)

    @property
    def is_trained(self) -> bool:
        """Whether `fitted` can predict."""
        if isinstance(self._trained, Refitted):
            return self.fitted is not None
        return hasattr(self.fitted, "classes_") or (
            is_regressor(self.fitted) and _is_fitted(self.fitted)
        )

    @property
    def failure(self) -> Exception | None:
        """Why the model cannot fit the labels so far, if it cannot."""
        return self._trained.failure if isinstance(self._trained, Refitted) else None

    @property
    def traits(self) -> PoolTraits:
        """What the model costs and can do."""
        return self.trainee.pool_traits() if self.is_guided else PoolTraits()

    def best(self, scores: NDArray[np.float64], n: int) -> Rows:
        """Return the `n` candidates with the highest `scores`, which has one for each of them."""
        # Rounding lets the seed, and not the last bit of a sum, decide between equals.
        return self.candidates[highest(np.round(scores, 12), n)]

    def filled(self, rows: Rows, n: int, spare: Rows | None = None) -> Rows:
        """Return the first `n` of `rows`, made up if short from `spare`, or else at random."""
        if len(rows) < n:
            spare = self.candidates if spare is None else spare
            rows = np.r_[rows, spare[~np.isin(spare, rows)]]
        return rows[:n]

    def turns(self, n: int, every: int) -> int:
        """How many of the next `n` questions go to a rule that takes one in `every`."""
        return (len(self.labels) + n) // every - len(self.labels) // every

    def record(self, answers: dict[int, Any]) -> None:
        """Add or replace labels: all of them, or none if one does not suit the task."""
        if self.weights is not None and not self.weights[list(answers)].all():
            raise InputError("A row whose sample_weight is 0 takes no label.")
        labels = self.labels | answers
        self._check_labels(list(labels.values()))
        self.labels = labels

    def refresh(self) -> None:
        """Forget what was worked out from the earlier labels."""
        self._is_behind = True

    @cached_property
    def _has_numbers(self) -> bool:
        return bool(self.features.any())

    @abstractmethod
    def _check_labels(self, labels: list[Any]) -> object:
        """Raise `InputError` unless these can be learnt."""


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True
