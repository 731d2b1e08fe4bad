"""Measure every row with a few shots, and only the doubtful ones with more."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Device, Estimates
from qurious.errors import BudgetExceededError

_GROWTH = 4
_DEVIATIONS = 3.0


def measure_until_sure(
    device: Device,
    n_rows: int,
    measure: Callable[[NDArray, int | None], Estimates],
    in_doubt: Callable[[Estimates], NDArray],
    *,
    first: int = 32,
    most: int | None = None,
) -> Estimates:
    """Return the pooled estimates of all rounds, with their whole cost.

    `measure(rows, shots)` gives one row of estimates for each row number. `in_doubt` is shown the
    estimates of all `n_rows` so far, and returns a mask of those that need more shots. A row's
    total grows fourfold a round, from `first` up to `most` (the device's own shots by default).
    A budget that refuses a later round ends the rounds; one that refuses the first is an error.
    """
    rows = np.arange(n_rows)
    if device.shots is None:
        return measure(rows, None)
    most = most or device.shots
    taken = min(first, most)
    # Fewer shots save little while the time goes on starting jobs and circuits.
    overhead = device.quote(n_rows, 1).device_seconds
    while taken < most and device.quote(n_rows, taken).device_seconds < 2 * overhead:
        taken = min(2 * taken, most)
    pooled = measure(rows, taken)
    while taken < most and len(rows := rows[in_doubt(pooled)[rows]]):
        total = min(_GROWTH * taken, most)
        try:
            more = measure(rows, total - taken)
        except BudgetExceededError:
            break
        pooled, taken = pool_rounds(pooled, rows, more, 1 - taken / total), total
    return pooled


def undecided(scores: NDArray, deviations: NDArray) -> NDArray:
    """A mask of the rows whose best class could be overtaken, given each score's deviation.

    Deviations are added as they are, which is safe however the scores are correlated.
    """
    best = scores.argmax(axis=1, keepdims=True)
    floor = np.take_along_axis(scores - _DEVIATIONS * deviations, best, axis=1)
    return (scores + _DEVIATIONS * deviations > floor).sum(axis=1) > 1


def pool_rounds(old: Estimates, rows: NDArray, new: Estimates, share: float) -> Estimates:
    """Add `new` at `rows`, where it has `share` of all the shots."""
    joint, kept, variance = old.joint.copy(), old.kept.copy(), old.variance.copy()
    joint[rows] += share * (new.joint - joint[rows])
    kept[rows] += share * (new.kept - kept[rows])
    # A round weighs in the ratio by the counts that it kept, not by the shots that it took.
    weight = np.divide(
        share * new.kept, kept[rows], out=np.full(new.kept.shape, share), where=kept[rows] > 0
    )
    variance[rows] = (1 - weight) ** 2 * variance[rows] + weight**2 * new.variance
    return replace(old, joint=joint, kept=kept, variance=variance, cost=old.cost + new.cost)
