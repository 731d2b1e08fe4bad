"""What the active loop asks of a model that can learn one label at a time."""

from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike, NDArray


@runtime_checkable
class PoolModel(Protocol):
    """A classifier that keeps what it has measured on a pool of rows between labels.

    It may also set `pool_is_bayesian`. Then `pool_proba` is a posterior that needs no labels, and
    has two columns at least: those past `classes_` stand for classes not yet met. If it sets
    `pool_takes_guesses`, it can train on a few hundred rows a round, and has a `temperature_`.
    """

    def start_pool(self, X: ArrayLike) -> None:
        """Forget everything, and fix the scaling from these unlabelled rows."""

    def update_pool(self, rows: ArrayLike, y: ArrayLike) -> None:
        """Learn from all the pool rows labelled so far. Afterwards the model counts as fitted."""

    def pool_proba(self, rows: ArrayLike) -> NDArray:
        """The probabilities of these pool rows, in the order of `classes_`."""
