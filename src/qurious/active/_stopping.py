"""When the loop ends, and why."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import softmax

from qurious.active._lookahead import SHARPNESS
from qurious.active._pool import Pool
from qurious.devices import Budget, Cost
from qurious.errors import BudgetExceededError, InputError

SPENT = "It used its budget of {:,} labels."
EXHAUSTED = "No row is left to ask about."

_LABELS_PER_CLASS = 100
_MOST_LABELS = 500
_LEAST_PER_CLASS = 10
_LEAST_WINDOW = 10
_LEAST_GAIN = 0.002


class WatchedBudget(Budget):
    """A budget that remembers a refusal, since a model that meets one in training keeps quiet."""

    refusals: list[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "refusals", [])

    def check(self, cost: Cost) -> None:
        try:
            super().check(cost)
        except BudgetExceededError as refusal:
            # Too large a batch of labels may be followed by a smaller one that fits.
            if self.labels is None or cost.labels <= self.labels:
                self.refusals.append(str(refusal))
            raise


def watch(budget: Budget | None, model: Any) -> WatchedBudget:
    """Return the learner's budget, held also to the model's limit on labels."""
    if not isinstance(budget, Budget | None):
        raise InputError(f"budget must be a Budget or None, but it was {budget!r}.")
    limits = asdict(budget or Budget())
    if isinstance(own := getattr(model, "budget", None), Budget) and own.labels is not None:
        limits["labels"] = (
            own.labels if limits["labels"] is None else min(limits["labels"], own.labels)
        )
    return WatchedBudget(**limits)


def measuring_stopped(pool: Pool, budget: WatchedBudget) -> str | None:
    """Say why, if a budget has cut training short. More labels would then go unused."""
    if budget.refusals:
        return budget.refusals[0]
    if pool.labels and getattr(pool.fitted, "stop_reason_", None) == "budget":
        return "The model's own budget, or one around the learner, ran out in training."
    return None


def advice(pool: Pool) -> str | None:
    """Say so, if the latest third of the labels has added next to nothing.

    The guide judges it, with no test set and no measurement: it adds up how much likelier each
    row's class is than the one that it would have predicted without those labels.
    """
    rows, y = pool.rows, pool.y
    classes, window = np.unique(y), max(_LEAST_WINDOW, len(y) // 3)
    if len(classes) < 2 or len(y) < _LEAST_PER_CLASS * len(classes) or not pool.features.any():
        return None
    if len(np.unique(y[:-window])) < len(classes):
        return None
    chances = softmax(SHARPNESS * pool.guide_belief().mean, axis=1)
    before = pool.guide.belief(rows[:-window], y[:-window]).mean.argmax(axis=1)
    gain = np.mean(chances.max(axis=1) - chances[np.arange(len(chances)), before])
    if gain > _LEAST_GAIN:
        return None
    return (
        f"More labels no longer help: the last {window:,} added about "
        f"{100 * gain:.1f} points of accuracy."
    )


def label_limit(pool: Pool, max_labels: int | None, budget: Budget) -> tuple[int, str]:
    """Return the number of labels at which the loop ends, and the reason to give when it does."""
    limits = [(len(pool.order) - int(pool.skipped.sum()), EXHAUSTED)]
    if max_labels is not None:
        limits.append((max_labels, f"It reached the limit of {max_labels:,} labels."))
    if budget.labels is not None:
        limits.append((int(min(budget.labels, len(pool.order))), SPENT.format(budget.labels)))
    if max_labels is None and budget.labels is None:
        n_classes = max(len(set(pool.labels.values())), 2)
        default = min(_LABELS_PER_CLASS * n_classes, _MOST_LABELS)
        limits.append((default, f"It reached the default limit of {default:,} labels."))
    return min(limits, key=lambda limit: limit[0])
