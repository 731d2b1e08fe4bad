"""One run of a study, as a task."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from qurious.data import Dataset
from qurious.devices import Budget, Device
from qurious.errors import InputError
from qurious.report import Confusion
from qurious.workflows._baseline import logistic_predictions, scaled_features
from qurious.workflows._catalogue import make_model
from qurious.workflows._run import run
from qurious.workflows._split import Split, split

BASELINE = "logistic"


def trial(
    *,
    dataset: Dataset,
    seed: int,
    held_out: float,
    model: Any,
    budget: dict[str, Any] | None,
    class_weight: Any = None,
    options: dict[str, Any] | None = None,
    device: Device | None = None,
    reseed: bool = False,
    **learning: Any,
) -> dict[str, Any]:
    """Split, learn and score. `learning` goes to `run`.

    Each point of `curve` is the fields of `Cost`, then the accuracy.
    """
    data, extras = split(dataset, seed, held_out), {}
    truth = data.y[data.held_out]
    if reseed and device is not None and device.random_state is None:
        device = replace(device, random_state=seed)  # a twin draws its hidden faults from this
    if model == BASELINE:
        weights = data.weights_for(class_weight)
        with_all_labels = logistic_predictions(data, data.labelled_pool, weights)
        extras["with_all_labels"] = np.mean(with_all_labels == truth)
        data = replace(data, X=scaled_features(data))
        model = LogisticRegression(max_iter=1000, class_weight=weights)
    else:
        model = build_model(data, model, device, options, class_weight)

    done = run(data, model, budget=_budget(budget), **learning)
    learner, confusion = done.learner, Confusion.of(truth, done.predictions)
    if device is not None and len(learner.classes_) > 1 and not done.scoring_cost.circuits:
        raise InputError(f"The model was never trained. {learner.stop_reason_}")
    return {
        "curve": [[*astuple(c), a] for c, a in zip(done.costs, done.accuracies, strict=True)],
        "balanced_accuracy": confusion.balanced_accuracy,
        "majority_accuracy": confusion.majority_accuracy,
        "cost": asdict(done.cost),
        "scoring_cost": asdict(done.scoring_cost),
        "queried": done.queried,
        "stop_reason": learner.stop_reason_,
        **extras,
    }


def build_model(
    data: Split,
    model: Any,
    device: Device | None,
    options: dict[str, Any] | None = None,
    class_weight: Any = None,
) -> Any:
    """The estimator on `device`, from its name and `options` or from the user's own.

    It takes the study's `class_weight` unless it has its own.
    """
    if isinstance(model, str):
        options = dict(options or {})
        options["budget"] = _budget(options.get("budget"))
        model = make_model(model, data.X[data.pool], **options)
    own = parameters_named(model, "class_weight")
    if class_weight is not None and not own:
        raise InputError(f"{type(model).__name__} takes no class_weight, but the study has one.")
    for key, value in own.items():
        if isinstance(value := value or class_weight, Mapping):
            value = data.weights_for(value)
        model.set_params(**{key: value})
    return model.set_params(**dict.fromkeys(parameters_named(model, "device"), device))


def parameters_named(model: Any, name: str) -> dict[str, Any]:
    """The parameters called `name`, those of a pipeline's steps included."""
    return {k: v for k, v in model.get_params().items() if k.rpartition("__")[2] == name}


def _budget(table: dict[str, Any] | None) -> Budget | None:
    return Budget(**table) if table else None
