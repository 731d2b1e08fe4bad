"""What the active loop asks of a model that can learn one label at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq
from sklearn.exceptions import NotFittedError

from qurious.devices import Cost

_HOTTEST = 30.0
_Kept = TypeVar("_Kept")


@runtime_checkable
class PoolModel(Protocol):
    """A classifier that keeps what it has measured on a pool of rows between labels.

    It may also set `pool_is_bayesian`. Then `pool_proba` is a posterior that needs no labels, and
    has two columns at least: those past `classes_` stand for classes not yet met.
    """

    def start_pool(self, X: ArrayLike) -> None:
        """Forget everything, and fix the scaling from these unlabelled rows."""

    def update_pool(self, rows: ArrayLike, y: ArrayLike) -> None:
        """Learn from all the pool rows labelled so far. Afterwards the model counts as fitted."""

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """The probabilities of these pool rows, in the order of `classes_`."""


def check_pool(pool: _Kept | None) -> _Kept:
    """Return what `start_pool` kept, or say that it has not been called."""
    if pool is None:
        raise NotFittedError("This model has no pool yet. Call start_pool(X) first.")
    return pool


class TakesGuesses:
    """For a `PoolModel` that can train on a few hundred rows a round.

    Its logits are divided by `temperature_`, which its `update_pool` sets back to 1.
    """

    cost_: Cost
    temperature_: float
    update_pool: Callable[[ArrayLike, ArrayLike], None]
    pool_proba: Callable[[ArrayLike], NDArray]

    def update_pool_with_guesses(
        self, rows: ArrayLike, y: ArrayLike, n_answers: int, accuracy: float
    ) -> None:
        """Learn from labels that are guesses of about this `accuracy`, all but `n_answers`."""
        self.update_pool(rows, y)
        self.cost_ = replace(self.cost_, labels=n_answers)
        # Guesses are cleaner than true labels, so the model would be surer than it has a right to.
        self.temperature_ = _temperature(self.pool_proba(rows), accuracy)


def _temperature(proba: NDArray, confidence: float) -> float:
    """The divisor of the logits that brings the mean confidence down to `confidence`."""
    logits = np.log(np.maximum(proba.T, 1e-300, order="C"))
    logits -= logits.max(axis=0)

    def excess(temperature: float) -> float:
        return (1 / np.exp(logits / temperature).sum(axis=0)).sum() / len(proba) - confidence

    if excess(1.0) <= 0:
        return 1.0
    return _HOTTEST if excess(_HOTTEST) >= 0 else brentq(excess, 1.0, _HOTTEST, xtol=1e-3)
