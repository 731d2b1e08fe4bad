"""Where the next shots go: a few to everything, and more to whatever is still uncertain."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from qurious.errors import BudgetExceededError
from qurious.measurement._cost import Cost
from qurious.measurement._estimates import Estimates
from qurious.measurement._queue import Prices, jobs_are_scarce

#: Each round of `measure_adaptively` multiplies the shots by this, which halves the standard error.
GROWTH = 4
_FIRST_SHOTS = 32  # enough to settle the sign of an expectation of 0.5 or more
_DEVIATIONS = 3.0  # a margin this wide is reversed by noise about once in a thousand
_SMALL_JOB = 128_000  # shots: under a minute of IBM's time, which is little beside a queue

_Round = TypeVar("_Round")


def times_affordable(device: Prices, n_circuits: int, shots: int | None) -> float:
    """How many such jobs the budgets in force could still pay for."""
    return device.times_affordable(device.quote(n_circuits, shots))


def affordable_shots(device: Prices, n_circuits: int, shots: int, share: float = 1.0) -> int:
    """The most shots, from 1 to `shots`, at which `n_circuits` cost `share` of what is left."""
    least = device.quote(n_circuits, 1)
    if device.queued:  # a share that barely pays for loading the job would buy no shots
        loading = 1 / max(device.times_affordable(Cost(device_seconds=least.device_seconds)), 1)
        share = max(share, min(2 * loading, (1 + loading) / 2))
    floor = min(1 / share, device.times_affordable(least))
    while shots > 1 and times_affordable(device, n_circuits, shots) < floor:
        shots = shots * 7 // 8
    return shots


def affordable_rows(
    device: Prices, n_rows: int, circuits_per_row: int, shots: int | None, share: float = 1.0
) -> int:
    """The most rows, from 0 to `n_rows`, that cost `share` of what is left, as one request."""

    def times(rows: int) -> float:
        return times_affordable(device, rows * circuits_per_row, shots)

    floor = max(min(1 / share, times(1)), 1)
    return bisect_left(range(1, n_rows + 1), True, key=lambda rows: times(rows) < floor)


def worthwhile_shots(device: Prices, n_circuits: int, least: int, most: int) -> int:
    """The shots, from `least` to `most`, that take as long as starting the job and its circuits.

    Fewer would save little time.
    """
    shots, overhead = min(least, most), device.quote(n_circuits, 1).device_seconds
    while shots < most and device.quote(n_circuits, shots).device_seconds < 2 * overhead:
        shots = min(2 * shots, most)
    return shots


def single_round(device: Prices, n_circuits: int, first: int, most: int, share: float = 1.0) -> int:
    """Where jobs are scarce, the shots of one round in place of several from `first` to `most`.

    A small job gives every circuit the most, and a large one what the last round but one would.
    It takes `share` of what a budget has left, but never less than `first`.
    """
    wanted = min(max(_SMALL_JOB // max(n_circuits, 1), most // GROWTH, 1), most)
    return max(affordable_shots(device, n_circuits, wanted, share), min(first, most))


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
    circuits_per_row: int = 1,
) -> Estimates:
    """`allocate` to rows of which nothing is known, and return the pooled estimates of all rounds.

    `measure(rows, shots)` gives one row of estimates for each row number. A row's total grows from
    `first` shots up to `most`, by default the device's own. There is one round without shots,
    and where jobs are scarce.
    """
    if device.shots is None:
        return measure(np.arange(n_rows), None)
    most = most or device.shots
    if jobs_are_scarce(device):
        shots = single_round(device, n_rows * circuits_per_row, first, most)
        return measure(np.arange(n_rows), shots)
    totals = [worthwhile_shots(device, n_rows, first, most)]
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
