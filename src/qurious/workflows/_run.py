"""One seeded run: learn from the pool, and score on the held-out rows along the way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.active import ActiveLearner
from qurious.circuits import States
from qurious.devices import Budget, Cost, Ledger
from qurious.errors import TooLargeError
from qurious.workflows._split import Split

# Scoring each time that the labels have grown by 4% keeps a long run's curve to few points.
_GROWTH = 1.04


@dataclass(frozen=True)
class Run:
    """One trained learner and its learning curve, as `run` returns them.

    Attributes
    ----------
    learner
        The `ActiveLearner`, whose `model_` is the trained model.
    queried
        The rows whose labels it asked for, in order, as positions in the data set.
    accuracies, costs
        The learning curve: each held-out score, and the `Cost` of learning up to that point. For a
        numeric target, the scores are R^2.
    predictions
        The final predictions for the held-out rows.
    scoring_cost
        What all the scoring cost, apart from the learning.
    travel_deg
        How far a photonic bench's stages turned for the learning, in degrees.
    n_pseudo_labels
        The most pseudo-labels that the model was trained on at once.
    previewed
        Whether the curve's points before the last came from an emulator. Of their costs, only the
        labels then mean anything.
    """

    learner: ActiveLearner
    queried: NDArray[np.intp]
    accuracies: tuple[float, ...]
    costs: tuple[Cost, ...]
    predictions: NDArray[Any]
    scoring_cost: Cost
    travel_deg: float = 0.0
    n_pseudo_labels: int = 0
    previewed: bool = False

    @property
    def accuracy(self) -> float:
        """The final held-out score."""
        return self.accuracies[-1]

    @property
    def cost(self) -> Cost:
        """What the learning cost in all."""
        return self.learner.cost_

    @property
    def has_varied_labels(self) -> bool:
        """Whether the learner met two different labels or more, and so had something to learn."""
        return len(np.unique(self.learner.labels_)) > 1


def run(
    data: Split,
    model: Any,
    strategy: str = "auto",
    *,
    max_labels: int | None = None,
    batch_size: int = 1,
    pseudo_labels: bool | str = "auto",
    budget: Budget | None = None,
    scoring_jobs: int | None = None,
    total: Budget | None = None,
    curve: bool = True,
    preview: bool = False,
    callback: Callable[[ActiveLearner], object] | None = None,
) -> Run:
    """Train any estimator by active learning on a `Split`, and trace its learning curve.

    Nothing is written. Runs on one split share its seed, so they can be compared.

    Parameters
    ----------
    data
        The split, from `split`.
    model
        A qurious or scikit-learn estimator, which is copied.
    strategy, batch_size, pseudo_labels
        As for `ActiveLearner`.
    max_labels
        The number of labels to ask for. By default the run goes on until they stop helping.
    budget
        Limits on the learning.
    scoring_jobs
        A limit on the jobs of the scoring.
    total
        Limits on the learning and one scoring together.
    curve
        Whether to score the held-out rows along the way, or only at the end.
    preview
        Where jobs are scarce, score along the way on an emulator, with or without `curve`.
    callback
        Called with the learner after each round.

    Returns
    -------
    Run
        The learner, its curve and its costs.

    Examples
    --------
    >>> from qurious import KernelClassifier
    >>> from qurious.data import load_dataset
    >>> from qurious.workflows import run, split
    >>> found = run(split(load_dataset("iris")), KernelClassifier(), max_labels=4)
    >>> [cost.labels for cost in found.costs]
    [1, 2, 3, 4]
    """
    learner = ActiveLearner(
        model,
        strategy,
        batch_size=batch_size,
        pseudo_labels=pseudo_labels,
        budget=budget,
        random_state=data.seed,
    )
    learning, scoring = Ledger(), Ledger(Budget(jobs=scoring_jobs))
    with learning:
        learner.start(data.X[data.pool]).skip(np.searchsorted(data.pool, data.unlabelled))
    points: dict[int, tuple[float, Cost]] = {}
    predictions, n_pseudo_labels = data.y[:0], 0

    previewed = preview and learner.defers_training
    # Each point of a curve on the device is a training, which would soon use up a budget of jobs.
    curve = previewed or (curve and not (learner.defers_training and budget and budget.jobs))

    if isinstance(data.X, States) and (scoring_jobs or (model.device and model.device.queued)):
        curve = False  # unknown states cannot be previewed, and each point would be a job

    def score(on_device: bool) -> None:
        nonlocal predictions
        predict = (
            learner.catch_up().predict if on_device else partial(learner.preview, fall_back=False)
        )
        both = Ledger(total, apart=True)
        both.cost = learner.cost_
        with both, scoring:
            predictions = predict(data.X[data.held_out])
        points[len(learner.queried_)] = data.assess(predictions).scores[0], learner.cost_

    with learning:
        for _ in learner.steps(lambda rows: data.y[data.pool[rows]], max_labels):
            n_pseudo_labels = max(n_pseudo_labels, len(learner.guessed_))
            if curve and len(learner.queried_) >= _GROWTH * max(points, default=0):
                try:
                    score(on_device=not previewed)
                except TooLargeError:
                    if not previewed:
                        raise
                    curve = False  # only the device can run this circuit
            if callback is not None:
                callback(learner)
    if previewed or len(learner.queried_) not in points:
        score(on_device=True)
    return Run(
        learner,
        queried=data.pool[learner.queried_],
        accuracies=tuple(accuracy for accuracy, _ in points.values()),
        costs=tuple(cost for _, cost in points.values()),
        predictions=predictions,
        scoring_cost=scoring.cost,
        travel_deg=learning.other_costs.get("travel_deg", 0.0),
        n_pseudo_labels=n_pseudo_labels,
        previewed=previewed,
    )
