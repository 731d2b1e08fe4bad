"""Where the next shots go: a few to everything, and more to whatever is still uncertain."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from qurious.errors import BudgetExceededError
from qurious.measurement._cost import Cost
from qurious.measurement._estimates import Estimates

GROWTH = 4  # each round multiplies the shots by this, and so halves the standard error
_FIRST_SHOTS = 32  # enough to settle the sign of an expectation of 0.5 or more
_DEVIATIONS = 3.0  # a margin this wide is reversed by noise about once in a thousand

_Round = TypeVar("_Round")


class Prices(Protocol):
    """What planning needs to know of a device."""

    @property
    def shots(self) -> int | None: ...

    def quote(self, n_circuits: int, shots: int | None = None) -> Cost: ...

    def times_affordable(self, cost: Cost) -> float: ...


def times_affordable(device: Prices, n_circuits: int, shots: int | None) -> float:
    """How many such jobs the budgets in force could still pay for."""
    return device.times_affordable(device.quote(n_circuits, shots))


def affordable_shots(device: Prices, n_circuits: int, shots: int, share: float = 1.0) -> int:
    """The most shots, from 1 to `shots`, at which `n_circuits` cost `share` of what is left."""
    floor = min(1 / share, times_affordable(device, n_circuits, 1))
    while shots > 1 and times_affordable(device, n_circuits, shots) < floor:
        shots = shots * 7 // 8
    return shots


def allocate(
    items: NDArray,
    rounds: Iterable[_Round],
    measure: Callable[[NDArray, _Round], object],
    is_uncertain: Callable[[NDArray], NDArray],
) -> None:
    """Call `measure(items, round)` on all the items, and in later rounds on the uncertain ones.

    `is_uncertain(items)` gives a mask, from all that has been measured. A budget that refuses a
    later round ends the rounds; one that refuses the first raises `BudgetExceededError`.
    """
    for n_done, this in enumerate(rounds):
        if n_done and not len(items := items[is_uncertain(items)]):
            return
        try:
            measure(items, this)
        except BudgetExceededError:
            if not n_done:
                raise
            return


def measure_adaptively(
    device: Prices,
    n_rows: int,
    measure: Callable[[NDArray, int | None], Estimates],
    is_uncertain: Callable[[Estimates], NDArray],
    *,
    first: int = _FIRST_SHOTS,
    most: int | None = None,
) -> Estimates:
    """`allocate` to rows of which nothing is known, and return the pooled estimates of all rounds.

    `measure(rows, shots)` gives one row of estimates for each row number. A row's total grows from
    `first` shots up to `most`, by default the device's own. Without shots there is one round.
    """
    if device.shots is None:
        return measure(np.arange(n_rows), None)
    most = most or device.shots
    totals = [min(first, most)]
    # Fewer shots save little while the time goes on starting jobs and circuits.
    overhead = device.quote(n_rows, 1).device_seconds
    while totals[0] < most and device.quote(n_rows, totals[0]).device_seconds < 2 * overhead:
        totals[0] = min(2 * totals[0], most)
    while totals[-1] < most:
        totals.append(min(GROWTH * totals[-1], most))
    pooled: Estimates
    taken = 0

    def top_up(rows: NDArray, total: int) -> None:
        nonlocal pooled, taken
        more = measure(rows, total - taken)
        pooled, taken = pooled.pooled(rows, more, 1 - taken / total) if taken else more, total

    allocate(np.arange(n_rows), totals, top_up, lambda rows: is_uncertain(pooled.take(rows)))
    return pooled


def could_be_overtaken(scores: NDArray, deviations: NDArray) -> NDArray:
    """A mask of the rows whose highest score is not surely so, given each score's deviation.

    Deviations are added as they are, which is safe however the scores are correlated.
    """
    best = scores.argmax(axis=1, keepdims=True)
    floor = np.take_along_axis(scores - _DEVIATIONS * deviations, best, axis=1)
    return (scores + _DEVIATIONS * deviations > floor).sum(axis=1) > 1
