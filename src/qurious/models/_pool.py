"""What the active loop may ask of a model. Only `PoolModel` is required; the rest are extras."""

from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError

from qurious.devices import Budget
from qurious.models._weights import ClassWeight

_Kept = TypeVar("_Kept")


@runtime_checkable
class PoolModel(Protocol):
    """A model that keeps what it has measured on a pool of rows between labels.

    `ActiveLearner` refits an ordinary estimator in every round. One that has these methods is
    updated instead. A classifier also needs `pool_proba(rows)`, which returns those rows'
    probabilities in the order of `classes_`. A regressor needs `pool_predict(rows)`, which returns
    their values. `rows` are always positions in the pool.
    """

    def start_pool(self, X: ArrayLike) -> None:
        """Forget everything, and fix the scaling from these unlabelled rows."""

    def update_pool(self, rows: ArrayLike, y: ArrayLike) -> None:
        """Learn from all the pool rows labelled so far. Afterwards the model counts as fitted."""


class PoolTraits(NamedTuple):
    """How a model stands now, for the loop to plan by. The defaults suit a classical model.

    Attributes
    ----------
    costs_shots
        Whether running more rows spends shots.
    suits_pseudo_labels
        Whether it can train on a few hundred rows in every round.
    is_bayesian
        Whether `pool_proba` is a posterior that needs no labels. It then has two columns at least,
        and those past `classes_` stand for classes not yet met.
    budget, ran_out
        The model's own limits, and whether any budget cut its last training short.
    class_weight
        A classifier's option of that name.
    robust
        Whether a regressor wants outliers to count less.
    """

    costs_shots: bool = False
    suits_pseudo_labels: bool = False
    is_bayesian: bool = False
    budget: Budget | None = None
    ran_out: bool = False
    class_weight: ClassWeight = None
    robust: bool = False


class PseudoLabels(NamedTuple):
    """Goes with a training set in which only `n_answers` of the labels are real ones.

    `targets` are soft labels, (rows, classes), from -1 for surely not to 1 for surely so.
    """

    n_answers: int
    targets: NDArray


@runtime_checkable
class GuidedModel(Protocol):
    """A `PoolModel` that also takes what the loop's surrogate has learnt. All of ours do.

    A classifier also has `calibrate_pool(rows, chances)`. That makes the mean confidence on those
    rows equal the accuracy that `chances` expect, which have a column for each of `classes_`.
    """

    def pool_traits(self) -> PoolTraits:
        """Return what the model costs and can do."""

    def pool_features(self) -> NDArray | None:
        """Return real coordinates for a pool of states, or None for the loop to make its own."""

    def update_pool(
        self,
        rows: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        pseudo: PseudoLabels | None,
    ) -> None:
        """As for a `PoolModel`, but rows may have weights, and most of `y` may be pseudo-labels."""

    def weigh_columns(self, relevance: NDArray | None) -> None:
        """Scale the columns afresh for the next `update_pool`, as far as the circuit allows.

        Rows' scores are expected to be alike by `exp(-|relevance * difference|^2)`, in
        standardised columns. None goes back to equal weights and the model's own length scale.
        """


@runtime_checkable
class GaussianProcessModel(Protocol):
    """A `PoolModel` whose scores have a Gaussian posterior, so that strategies can look ahead.

    The posterior must depend on the latest `update_pool` alone, since the loop may leave out the
    updates between which nothing consults the model.
    """

    def pool_posterior(self, rows: ArrayLike, others: ArrayLike) -> Any:
        """Return the mean and variance at `rows`, their covariance with `others`, and the noise."""


@runtime_checkable
class DifferentiableModel(Protocol):
    """A `PoolModel` that can say how far a label would move its weights."""

    def pool_gradients(self, rows: ArrayLike) -> NDArray:
        """Return the derivatives of these rows' scores: (n_rows, n_classes, n_weights)."""


def for_linear_model(relevance: NDArray | None) -> NDArray | None:
    """Columns that were chosen for a fine pattern would leave a linear model worse off."""
    return relevance if relevance is not None and relevance @ relevance < 1 else None


def check_pool(pool: _Kept | None) -> _Kept:
    """Return what `start_pool` kept, or say that it has not been called."""
    if pool is None:
        raise NotFittedError("This model has no pool yet. Call start_pool(X) first.")
    return pool
