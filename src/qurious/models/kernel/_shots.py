"""Where the shots go: a few for every row, and more where they can change the answer."""

from collections.abc import Callable
from math import ceil

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Estimates
from qurious.engine import row_chunks
from qurious.errors import BudgetExceededError
from qurious.measurement import could_be_overtaken, measure_adaptively
from qurious.models.kernel._kernel import QuantumKernel

Scorer = Callable[[NDArray], NDArray]
_FEWEST = 8
_N_DRAWS, _DRAWN_ROWS = 6, 1024
_NERVE = 2 / 3  # two deviations, not three: a row that is that near is often wrong anyway
_SECOND_ROUND_SHARE, _SECOND_ROUND_GROWTH = 0.25, 3
_MOST_GROWTH = 8


def scorer(kernel: QuantumKernel, support: NDArray, alpha: NDArray, offset: NDArray) -> Scorer:
    """From the readings of some rows to their scores, in bounded memory."""

    def score(readings: NDArray) -> NDArray:
        chunks = row_chunks(len(readings), 8 * len(alpha))
        parts = [kernel.between(kernel.embed(readings[c]), support) @ alpha for c in chunks]
        return np.concatenate(parts) + offset

    return score


def measure_affordable(
    kernel: QuantumKernel, rows: NDArray, targets: NDArray
) -> tuple[NDArray, bool]:
    """Measure the training rows. Return a mask of those measured, and whether a budget refused.

    A budget first takes shots away, and then rows, from the classes in turn. One that does not
    pay for a single row is an error.
    """
    known, shots = kernel.readings, kernel.shots
    try:
        kernel.top_up(rows, shots)
        return np.ones(len(rows), bool), False
    except BudgetExceededError as error:
        refusal = error
    while not kernel.device.exact and shots > _FEWEST:
        shots = max(3 * shots // 4, _FEWEST)
        if _paid(kernel, rows, shots):
            break
    shuffled = np.random.default_rng(kernel.seed).permutation(len(rows))
    own = targets[shuffled] > 0
    waiting = rows[shuffled[np.argsort(own.cumsum(axis=0)[own], kind="stable")]]
    waiting = waiting[known.shots[waiting] == 0]
    size = len(waiting)
    while len(waiting) and (size := size // 2):
        while len(waiting) and _paid(kernel, waiting[:size], shots):
            waiting = waiting[size:]
    if not known.shots[rows].any():
        raise refusal
    return known.shots[rows] > 0, True


def measure_again(kernel: QuantumKernel, rows: NDArray, loo: NDArray) -> bool:
    """Give more shots to the rows nearest a boundary. Return whether all could be paid for."""
    shots = min(_SECOND_ROUND_GROWTH * kernel.shots, kernel.device.shots or 1)
    ranked = np.sort(loo, axis=1)
    nearest = rows[np.argsort(ranked[:, -1] - ranked[:, -min(2, loo.shape[1])], kind="stable")]
    size = wanted = int(_SECOND_ROUND_SHARE * len(rows))
    while size and not _paid(kernel, nearest[:size], shots):
        size //= 2
    return size == wanted


def scan(kernel: QuantumKernel, rows: NDArray, score: Scorer | None) -> None:
    """Give pool rows a quarter of a training row's shots, and the rest if their class is in doubt.

    What a row has been given stays with it, so it is measured twice at most in a whole run.
    """
    known = kernel.readings
    kernel.top_up(rows, min(max(ceil(kernel.shots / 4), _FEWEST), kernel.shots))
    if score is not None and len(rows := rows[known.shots[rows] < kernel.shots]):
        rng = np.random.default_rng([kernel.seed, 3, known.shots.sum()])
        parts = [rows[chunk] for chunk in row_chunks(len(rows), kernel.row_bytes)]
        doubtful = [p[_in_doubt(known.values[p], known.variance[p], score, rng)] for p in parts]
        _paid(kernel, np.concatenate(doubtful), kernel.shots)


def measure_scores(
    kernel: QuantumKernel, X: NDArray, score: Scorer, rng: np.random.Generator
) -> NDArray:
    """The scores of new rows. Nothing is kept, so a prediction does not depend on earlier ones."""
    if kernel.device.shots is None:
        chunks = row_chunks(len(X), kernel.row_bytes)
        return np.concatenate([score(kernel.read(X[chunk])[0]) for chunk in chunks])
    most = max(kernel.shots, min(_MOST_GROWTH * kernel.shots, kernel.device.shots))
    jobs = kernel.jobs(len(X), most)
    return np.concatenate([_sampled_scores(kernel, X[job], score, most, rng) for job in jobs])


def _sampled_scores(
    kernel: QuantumKernel, X: NDArray, score: Scorer, most: int, rng: np.random.Generator
) -> NDArray:
    def measure(rows: NDArray, shots: int | None) -> Estimates:
        return kernel.measure(X[rows], shots, rng)

    def in_doubt(so_far: Estimates) -> NDArray:
        return _in_doubt(so_far.values, so_far.variance, score, rng)

    first = max(kernel.shots // 2, min(_FEWEST, kernel.shots))
    found = measure_adaptively(kernel.device, len(X), measure, in_doubt, first=first, most=most)
    return score(found.values)


def _in_doubt(
    values: NDArray, variance: NDArray, score: Scorer, rng: np.random.Generator
) -> NDArray:
    """Shake the readings by their own errors, and see how far the scores move."""
    scores, errors = score(values), np.sqrt(variance)
    # Drawing costs more than scoring, so rows far apart share their draws.
    draws = rng.standard_normal((_N_DRAWS, min(len(values), _DRAWN_ROWS), values.shape[1]))
    moves = [score(values + errors * np.resize(draw, values.shape)) for draw in draws]
    return could_be_overtaken(scores, _NERVE * np.sqrt(np.mean((moves - scores) ** 2, axis=0)))


def _paid(kernel: QuantumKernel, rows: NDArray, shots: int) -> bool:
    try:
        kernel.top_up(rows, shots)
    except BudgetExceededError:
        return False
    return True
