"""The travelling salesman's open path, compiled. Node 0 is the start and the last node the end."""

import numpy as np
from numpy.typing import NDArray

from qurious.engine.jit import compiled, subroutine

STILL_DEG = 1e-6  # a smaller turn is rounding error, and no move
MOST_EXACT = 11  # stops; the exact search's time doubles with each one more
WINDOW = 128  # stops improved at a time, since the local search is quadratic in them

_MOST_KICKED = 24  # stops; on longer paths, shaking takes too long for what it saves
_KICKS = 24  # shaken restarts of the local search
_GAIN = 1e-9  # seconds; a smaller saving is rounding error, and could loop for ever


@subroutine
def _seconds(first: NDArray, second: NDArray, periods: NDArray, motion: tuple) -> float:
    speed, settle, together = motion
    total = 0.0
    for k in range(len(periods)):
        gap = abs(first[k] - second[k])
        gap = min(gap, periods[k] - gap)
        if gap > STILL_DEG:
            move = settle + gap / speed
            total = max(total, move) if together else total + move
    return total


@subroutine
def _length(costs: NDArray, tour: NDArray) -> float:
    total = 0.0
    for i in range(len(tour) - 1):
        total += costs[tour[i], tour[i + 1]]
    return total


@subroutine
def _flip(tour: NDArray, first: int, last: int) -> None:
    while first < last:
        tour[first], tour[last] = tour[last], tour[first]
        first, last = first + 1, last - 1


@subroutine
def _solve(costs: NDArray, tour: NDArray) -> None:
    """Held and Karp: the best path through each subset that ends at each of its members."""
    n = len(tour) - 2
    best = np.empty((1 << n, n))
    for subset in range(1, 1 << n):
        for end in range(n):
            rest, least = subset ^ (1 << end), np.inf
            if rest == 0:
                least = costs[0, end + 1]
            elif rest < subset:
                for before in range(n):
                    least = min(least, best[rest, before] + costs[end + 1, before + 1])
            best[subset, end] = least
    subset = (1 << n) - 1
    for place in range(n, 0, -1):
        least = np.inf
        for end in range(n):
            total = best[subset, end] + costs[end + 1, tour[place + 1]]
            if total < least:
                least, tour[place] = total, end + 1
        subset ^= 1 << (tour[place] - 1)


@subroutine
def _greedy(costs: NDArray, tour: NDArray) -> None:
    for i in range(1, len(tour) - 2):
        for j in range(i + 1, len(tour) - 1):
            if costs[tour[i - 1], tour[j]] < costs[tour[i - 1], tour[i]]:
                tour[i], tour[j] = tour[j], tour[i]


@subroutine
def _descend(costs: NDArray, tour: NDArray) -> None:
    """Reverse a stretch, or carry up to three stops elsewhere, until neither helps."""
    n, improved = len(tour) - 2, True
    while improved:
        improved = False
        for i in range(1, n + 1):
            for j in range(i + 1, n + 1):
                old = costs[tour[i - 1], tour[i]] + costs[tour[j], tour[j + 1]]
                if costs[tour[i - 1], tour[j]] + costs[tour[i], tour[j + 1]] < old - _GAIN:
                    _flip(tour, i, j)
                    improved = True
            for j in range(i, min(i + 3, n + 1)):
                improved |= _carry(costs, tour, i, j)


@subroutine
def _carry(costs: NDArray, tour: NDArray, i: int, j: int) -> bool:
    head, tail = tour[i], tour[j]
    saved = costs[tour[i - 1], head] + costs[tail, tour[j + 1]] - costs[tour[i - 1], tour[j + 1]]
    for k in range(len(tour) - 1):
        if i - 1 <= k <= j:
            continue
        left, right = tour[k], tour[k + 1]
        forward = costs[head, left] + costs[tail, right]
        backward = costs[tail, left] + costs[head, right]
        if min(forward, backward) - costs[left, right] < saved - _GAIN:
            if forward < backward:
                _flip(tour, i, j)
            _flip(tour, j + 1 if k > j else k + 1, k if k > j else i - 1)
            _flip(tour, min(i, k + 1), max(j, k))
            return True
    return False


@subroutine
def _search(costs: NDArray, tour: NDArray) -> None:
    """Descend from the given order and from a greedy one, and on short paths from shaken ones."""
    n, trial, state = len(tour) - 2, tour.copy(), 1
    _descend(costs, tour)
    for attempt in range(_KICKS if n <= _MOST_KICKED else 1):
        if attempt == 0:
            _greedy(costs, trial)
        else:
            for i in range(n + 2):
                trial[i] = tour[i]
            for _ in range(3):
                state = state * 48271 % 2147483647
                first, last = 1 + state % n, 1 + state // n % n
                _flip(trial, min(first, last), max(first, last))
        _descend(costs, trial)
        if _length(costs, trial) < _length(costs, tour) - _GAIN:
            for i in range(n + 2):
                tour[i] = trial[i]


@compiled
def shorten(points: NDArray, order: NDArray, periods: NDArray, motion: tuple) -> None:
    """Improve `order`, a path through `points` from its first entry, in place.

    Points lie in [0, period). A long path is improved a window at a time, in linear time.
    """
    for first in range(0, len(order) - 1, WINDOW):
        n = min(WINDOW, len(order) - 1 - first)
        stops = order[first : first + n + 2].copy()
        costs, tour = np.empty((n + 2, n + 2)), np.empty(n + 2, np.int64)
        for i in range(n + 2):
            tour[i] = i
            for j in range(i + 1):
                # Past the last window the path may end anywhere.
                costs[i, j] = costs[j, i] = (
                    _seconds(points[stops[i]], points[stops[j]], periods, motion)
                    if i < len(stops)
                    else 0.0
                )
        if n <= MOST_EXACT:
            _solve(costs, tour)
        else:
            _search(costs, tour)
        for i in range(1, n + 1):
            order[first + i] = stops[tour[i]]
