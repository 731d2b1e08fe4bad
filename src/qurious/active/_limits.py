"""The hard limits on a run: its labels, its budgets and the size of its pool."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from qurious.active._state import BasePool
from qurious.devices import Budget, Cost, Ledger
from qurious.errors import BudgetExceededError, InputError

SPENT = "It used its budget of {:,} labels."
EXHAUSTED = "No row is left to ask about."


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


def watch(budget: Budget | None, own: Budget | None) -> WatchedBudget:
    """Return the learner's budget, held also to the limit on labels of the model's `own`."""
    if not isinstance(budget, Budget | None):
        raise InputError(f"budget must be a Budget or None, but it was {budget!r}.")
    limits = asdict(budget or Budget())
    if own and own.labels is not None:
        limits["labels"] = (
            own.labels if limits["labels"] is None else min(limits["labels"], own.labels)
        )
    return WatchedBudget(**limits)


def is_unlimited(model: Any) -> bool:
    """Whether no budget holds the model: its own, its device's, or one around the learner."""
    holders = model, *model.get_params().values()
    return not (Ledger().is_limited or any(getattr(each, "budget", None) for each in holders))


def measuring_stopped(pool: BasePool, budget: WatchedBudget) -> str | None:
    """Say why, if a budget has cut training short. More labels would then go unused."""
    if budget.refusals:
        return budget.refusals[0]
    if pool.labels and pool.traits.ran_out:
        return "The model's own budget, or one around the learner, ran out in training."
    return None


def label_limit(
    pool: BasePool, max_labels: int | None, budget: Budget, default_limit: Callable[[Any], int]
) -> tuple[int, str]:
    """Return the number of labels at which the loop ends, and the reason to give when it does."""
    limits = [(len(pool.order) - int(pool.skipped.sum()), EXHAUSTED)]
    if max_labels is not None:
        limits.append((max_labels, f"It reached the limit of {max_labels:,} labels."))
    if budget.labels is not None:
        limits.append((int(min(budget.labels, len(pool.order))), SPENT.format(budget.labels)))
    if max_labels is None and budget.labels is None:
        default = default_limit(pool)
        limits.append((default, f"It reached the default limit of {default:,} labels."))
    return min(limits, key=lambda limit: limit[0])
