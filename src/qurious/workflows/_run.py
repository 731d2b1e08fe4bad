"""One seeded run: learn from the pool, and score on the held-out rows along the way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.active import ActiveLearner
from qurious.devices import Budget, Cost, Ledger
from qurious.workflows._split import Split

# Scoring each time that the labels have grown by 4% keeps a long run's curve to few points.
_GROWTH = 1.04


@dataclass(frozen=True)
class Run:
    """A learner, and its learning curve: held-out `accuracies` against the `costs` of learning.

    `queried` numbers rows as the data set does. `predictions` are the last, for the held-out rows.
    `travel_deg` is how far a bench's stages turned for the learning, and `n_pseudo_labels` the most
    pseudo-labels that the model was trained on at once.
    """

    learner: ActiveLearner
    queried: NDArray[np.intp]
    accuracies: tuple[float, ...]
    costs: tuple[Cost, ...]
    predictions: NDArray[Any]
    scoring_cost: Cost
    travel_deg: float = 0.0
    n_pseudo_labels: int = 0

    @property
    def accuracy(self) -> float:
        return self.accuracies[-1]

    @property
    def cost(self) -> Cost:
        return self.learner.cost_


def run(
    data: Split,
    model: Any,
    strategy: str = "auto",
    *,
    max_labels: int | None = None,
    batch_size: int = 1,
    pseudo_labels: bool | str = "auto",
    budget: Budget | None = None,
    curve: bool = True,
    callback: Callable[[ActiveLearner], object] | None = None,
) -> Run:
    """Train `model` on `data`. Runs on one `Split` share their seed.

    Without `curve`, the held-out rows are scored only at the end.
    """
    learner = ActiveLearner(
        model,
        strategy,
        batch_size=batch_size,
        pseudo_labels=pseudo_labels,
        budget=budget,
        random_state=data.seed,
    )
    learning, scoring = Ledger(), Ledger(apart=True)
    with learning:
        learner.start(data.X[data.pool]).skip(np.searchsorted(data.pool, data.unlabelled))
    points: dict[int, tuple[float, Cost]] = {}
    predictions, n_pseudo_labels = data.y[:0], 0

    def score() -> None:
        nonlocal predictions
        with scoring:
            predictions = learner.predict(data.X[data.held_out])
        accuracy = float(np.mean(predictions == data.y[data.held_out]))
        points[len(learner.queried_)] = accuracy, learner.cost_

    with learning:
        for _ in learner.steps(lambda rows: data.y[data.pool[rows]], max_labels):
            n_pseudo_labels = max(n_pseudo_labels, len(learner.guessed_))
            if curve and len(learner.queried_) >= _GROWTH * max(points, default=0):
                score()
            if callback is not None:
                callback(learner)
    if len(learner.queried_) not in points:
        score()
    return Run(
        learner,
        queried=data.pool[learner.queried_],
        accuracies=tuple(accuracy for accuracy, _ in points.values()),
        costs=tuple(cost for _, cost in points.values()),
        predictions=predictions,
        scoring_cost=scoring.cost,
        travel_deg=learning.other_costs.get("travel_deg", 0.0),
        n_pseudo_labels=n_pseudo_labels,
    )
