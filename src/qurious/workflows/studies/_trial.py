"""One run of a study, as a task."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, replace
from typing import Any

from qurious.data import Dataset
from qurious.devices import Budget, Device
from qurious.errors import InputError
from qurious.report import ACCURACY, R2
from qurious.workflows._baseline import baseline_model, baseline_predictions
from qurious.workflows._catalogue import make_model
from qurious.workflows._run import run
from qurious.workflows._split import Split, split
from qurious.workflows._unfinished import resumable

BASELINES = ACCURACY.baseline, R2.baseline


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

    Each point of `curve` is the fields of `Cost`, then the accuracy or R^2.
    """
    data, extras = split(dataset, seed, held_out), {}
    if reseed and device is not None and device.random_state is None:
        device = replace(device, random_state=seed)  # a twin draws its hidden faults from this
    if model in BASELINES:
        weights = data.weights_for(class_weight)
        with_all_labels = baseline_predictions(data, data.labelled_pool, weights)
        extras["with_all_labels"] = data.assess(with_all_labels).scores[0]
        data = replace(data, X=data.scaled)
        model = baseline_model(data, weights)
    else:
        model = build_model(data, model, device, options, class_weight)

    # On a paid device, each point of a curve would be a training and a prediction in the queue.
    curve = not (device and device.paid)
    with resumable(device, dataset.name, seed, held_out, model, budget, learning):
        done = run(data, model, budget=_budget(budget), curve=curve, **learning)
    learner, assessed = done.learner, data.assess(done.predictions)
    if not data.numeric:
        extras["majority_accuracy"] = assessed.trivial_scores[0]
    if device is not None and done.has_varied_labels and not done.scoring_cost.circuits:
        raise InputError(f"The model was never trained. {learner.stop_reason_}")
    return {
        "curve": [[*astuple(c), a] for c, a in zip(done.costs, done.accuracies, strict=True)],
        data.metric.second.key: assessed.scores[1],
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
        model = make_model(model, data.X[data.pool], data.numeric, **options)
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
