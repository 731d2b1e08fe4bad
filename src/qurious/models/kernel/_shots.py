"""Where the shots go: a few for every row, and more where they can change the answer."""

from collections.abc import Callable
from math import ceil

import numpy as np
from numpy.typing import NDArray

from qurious.engine import row_chunks
from qurious.errors import BudgetExceededError
from qurious.measurement import (
    GROWTH,
    affordable_rows,
    affordable_shots,
    allocate,
    jobs_are_scarce,
    measure_adaptively,
    single_round,
)
from qurious.models.kernel._kernel import QuantumKernel
from qurious.models.kernel._probes import Overlaps

Scorer = Callable[[NDArray], NDArray]
# From some rows' scores and their deviations to a mask of the rows that need more shots.
ShotRule = Callable[[NDArray, NDArray], NDArray]
_FEWEST_SHOTS = 8  # with fewer, a reading's own variance cannot be estimated
_N_DRAWS = 6  # perturbed copies of the readings; enough to tell a score's deviation to a third
_DRAWN_ROWS = 1024  # drawing costs more than scoring, so rows this far apart share their draws
_DEVIATION_SHARE = 2 / 3  # two deviations, not three: a row that is that near is often wrong anyway
# A second round of training triples the shots of the quarter of the rows that are nearest a
# boundary, since those are the rows whose noise moves it.
_SECOND_ROUND_SHARE, _SECOND_ROUND_GROWTH = 0.25, 3
_SINGLE_ROUND_SHARE = 0.5  # of what a budget has left; later rows and predictions may need the rest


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
    pay for a single row is an error. Where jobs are scarce there will be no second round, so a
    small job takes more shots.
    """
    known, shots = kernel.readings, kernel.shots
    try:
        if jobs_are_scarce(kernel.device) and len(new := rows[known.shots[rows] == 0]):
            job = kernel.prices(known.X), len(new) * kernel.circuits_per_row
            most = min(GROWTH * shots, kernel.most_shots)
            kernel.top_up(new, single_round(*job, shots, most, _SINGLE_ROUND_SHARE))
        kernel.top_up(rows, shots)
        return np.ones(len(rows), bool), False
    except BudgetExceededError as error:
        refusal = error
    while kernel.is_noisy and shots > _FEWEST_SHOTS:
        shots = max(3 * shots // 4, _FEWEST_SHOTS)
        if _paid(kernel, rows, shots):
            break
    shuffled = np.random.default_rng(kernel.seed).permutation(len(rows))
    own = targets[shuffled].argmax(axis=1, keepdims=True) == np.arange(targets.shape[1])
    waiting = rows[shuffled[np.argsort(own.cumsum(axis=0)[own], kind="stable")]]
    waiting = waiting[known.shots[waiting] == 0]
    size = affordable_rows(kernel.device, len(waiting), kernel.circuits_per_row, shots)
    while size and not _paid(kernel, waiting[:size], shots):  # a job may cost more than its quote
        size = size * 7 // 8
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


def scan(kernel: QuantumKernel, rows: NDArray, score: Scorer, rule: ShotRule, refine: bool) -> None:
    """Give pool rows a quarter of a training row's shots, and the rest if they are uncertain.

    What a row has been given stays with it, so it is measured twice at most in a whole run.
    Without `refine`, every row stops at the quarter. Where jobs are scarce, all the rows get all
    their shots in one job, so that none needs another when it is labelled.
    """
    known = kernel.readings

    def is_uncertain(rows: NDArray) -> NDArray:
        mask = known.shots[rows] < kernel.shots
        short, rng = mask.nonzero()[0], np.random.default_rng([kernel.seed, 3, known.shots.sum()])
        for chunk in row_chunks(len(short), kernel.row_bytes):
            some = rows[short[chunk]]
            mask[short[chunk]] = _uncertain(
                known.values[some], known.variance[some], score, rule, rng
            )
        return mask

    first = min(max(ceil(kernel.shots / 4), _FEWEST_SHOTS), kernel.shots)
    rounds = [first, kernel.shots] if refine and kernel.is_noisy else [first]
    if jobs_are_scarce(kernel.device):
        rounds = [kernel.shots]
    allocate(rows, rounds, kernel.top_up, is_uncertain)


def measure_scores(
    kernel: QuantumKernel,
    X: NDArray,
    score: Scorer,
    rule: ShotRule,
    rng: np.random.Generator,
    with_noise: bool = False,
) -> NDArray:
    """The scores of new rows. Nothing is kept, so a prediction does not depend on earlier ones.

    `with_noise` adds a column for each score: its deviation from shot noise, for a sampled kernel.
    """
    most = kernel.most_shots
    first = max(kernel.shots // 2, min(_FEWEST_SHOTS, kernel.shots))
    if isinstance(kernel.probe, Overlaps):  # so many circuits a row that a budget may cut shots
        paid = affordable_shots(kernel.prices(X), len(X) * kernel.circuits_per_row, first)
        first = max(paid, ceil(first / GROWTH))

    def measured(X: NDArray) -> NDArray:
        if kernel.probe is None:
            return score(kernel.read(X)[0])
        at = measure_adaptively(
            kernel.prices(X),
            len(X),
            lambda rows, shots: kernel.measure(X[rows], shots, rng),
            lambda so_far: _uncertain(so_far.values, so_far.variance, score, rule, rng),
            first=first,
            most=most,
            circuits_per_row=kernel.circuits_per_row,
        )
        if not with_noise:
            return score(at.values)
        return np.hstack(_with_deviations(at.values, at.variance, score, np.random.default_rng(0)))

    parts = (
        kernel.jobs(len(X), most) if kernel.device.shots else row_chunks(len(X), kernel.row_bytes)
    )
    return np.concatenate([measured(X[part]) for part in parts])


def _uncertain(
    values: NDArray, variance: NDArray, score: Scorer, rule: ShotRule, rng: np.random.Generator
) -> NDArray:
    scores, deviations = _with_deviations(values, variance, score, rng)
    return rule(scores, _DEVIATION_SHARE * deviations)


def _with_deviations(
    values: NDArray, variance: NDArray, score: Scorer, rng: np.random.Generator
) -> tuple[NDArray, NDArray]:
    """The scores, and how far they move when the readings move by their own errors."""
    scores, errors = score(values), np.sqrt(variance)
    draws = rng.standard_normal((_N_DRAWS, min(len(values), _DRAWN_ROWS), values.shape[1]))
    moves = [score(values + errors * np.resize(draw, values.shape)) for draw in draws]
    return scores, np.sqrt(np.mean((moves - scores) ** 2, axis=0))


def _paid(kernel: QuantumKernel, rows: NDArray, shots: int) -> bool:
    try:
        kernel.top_up(rows, shots)
    except BudgetExceededError:
        return False
    return True
