"""All that a strategy may know: the rows, the answers so far, and the model's opinion."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.active._geometry import standardise
from qurious.active._inputs import Rows, as_classes
from qurious.active._refit import Refitted
from qurious.models import PoolModel


class Pool:
    """The state of one active-learning run.

    Attributes:
        X: the rows, as the user gave them.
        model: speaks the pool protocol, natively or through the refitting adapter.
        order: every row number, shuffled by the seed. Ties go to the row that comes first.
        labels: the answer for each labelled row, oldest first.
        skipped: a mask of the rows that must not be asked about.
    """

    def __init__(self, X: Any, model: Any, seed: int) -> None:
        self.X = X
        self.seed = seed
        self.model: Any = model if isinstance(model, PoolModel) else Refitted(model)
        self.order: Rows = np.random.default_rng(seed).permutation(X.shape[0])
        self.labels: dict[int, Any] = {}
        self.skipped = np.zeros(X.shape[0], dtype=bool)
        self._scan: NDArray[np.float64] | None = None
        self.model.start_pool(X)

    @property
    def rows(self) -> Rows:
        """The labelled rows, oldest first."""
        return np.array(list(self.labels), dtype=np.intp)

    @property
    def y(self) -> NDArray[Any]:
        """The labels of `rows`."""
        return np.array(list(self.labels.values()))

    @property
    def candidates(self) -> Rows:
        """The rows that may be asked about, in the seed's order."""
        closed = self.skipped.copy()
        closed[self.rows] = True
        return self.order[~closed[self.order]]

    @cached_property
    def features(self) -> NDArray[np.float64]:
        """Standardised real features of every row, for distances and classical helpers."""
        return standardise(self.X)

    @property
    def fitted(self) -> Any:
        """The classifier that predicts new rows."""
        return self.model.fitted if isinstance(self.model, Refitted) else self.model

    @property
    def failure(self) -> Exception | None:
        """Why the model cannot fit the labels so far, if it cannot."""
        return self.model.failure if isinstance(self.model, Refitted) else None

    @property
    def is_bayesian(self) -> bool:
        """Whether `proba` is a posterior that is useful before two classes have been met."""
        return getattr(self.model, "pool_is_bayesian", False)

    def proba(self) -> NDArray[np.float64]:
        """Return class probabilities for `candidates`, measured once per training."""
        candidates = self.candidates
        if self._scan is None:
            n_classes = max(len(getattr(self.fitted, "classes_", ())), 2 * self.is_bayesian)
            self._scan = np.full((len(self.order), n_classes), np.nan)
        if len(unseen := candidates[np.isnan(self._scan[candidates, 0])]):
            self._scan[unseen] = self.model.pool_proba(unseen)
        return self._scan[candidates]

    def best(self, scores: NDArray[np.float64], n: int) -> Rows:
        """Return the `n` candidates with the highest scores."""
        # Rounding lets the seed, and not the last bit of a sum, decide between equals.
        return self.candidates[np.argsort(-np.round(scores, 12), kind="stable")[:n]]

    def record(self, answers: dict[int, Any]) -> None:
        """Add or replace labels: all of them, or none if one cannot name a class."""
        labels = self.labels | answers
        as_classes(list(labels.values()))
        self.labels = labels

    def train(self) -> None:
        """Bring the model up to date with the labels."""
        self._scan = None
        if self.labels:
            self.model.update_pool(self.rows, self.y)
        else:
            self.model.start_pool(self.X)
