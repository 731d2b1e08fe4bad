"""Measure the decision value of each pair of classes, with more shots where it is uncertain."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise, starmap
from math import ceil, log
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious._blas import few_threads
from qurious.devices import Device, Estimates, Request
from qurious.engine import row_chunks
from qurious.errors import BudgetExceededError
from qurious.measurement import (
    GROWTH,
    affordable_shots,
    allocate,
    jobs_are_scarce,
    single_round,
    times_affordable,
)
from qurious.models.hhl._system import REFERENCE_SHARE, PairSystem

# Decision values aim at -1 and +1, so an error of 0.4 already settles the clearest rows.
_FIRST_ERROR = 0.4
_CLEAR = 2.5  # standard errors; noise gives a value this far from 0 the wrong sign 1 time in 160
_BYTES_PER_FEATURE = 256  # working memory to turn one feature of one row into angles

# The log odds of a decision value of 1. The model's temperature then calibrates it.
LOG_ODDS = 5.0


def shot_schedule(system: PairSystem, precision: float, shots: int | None) -> list[int]:
    """The shots of each round. Together they give a typical row an error of `precision`."""
    if shots is not None:
        return [shots]
    most = REFERENCE_SHARE * system.mean_square_length / (system.gain * precision) ** 2
    n_more = max(0, ceil(log((_FIRST_ERROR / precision) ** 2, GROWTH) - 1e-9))
    totals = [most / GROWTH**k for k in range(n_more, -1, -1)]
    return [ceil(after - before) for before, after in pairwise([0, *totals])]


def class_scores(decisions: NDArray, n_classes: int) -> NDArray:
    """Couple the pairs: a class's chance is 1 / (1 + the sum of the odds against it).

    The scores are the logarithms of those, over `LOG_ODDS`.
    """
    against = np.zeros((n_classes, len(decisions)))
    for (i, j), odds in zip(combinations(range(n_classes), 2), LOG_ODDS * decisions.T, strict=True):
        against[i], against[j] = np.logaddexp(against[i], odds), np.logaddexp(against[j], -odds)
    return -against.T / LOG_ODDS


def measure_together(
    device: Device, requests: Iterable[tuple[Request, int]], rng: np.random.Generator
) -> Iterator[Estimates]:
    """Measure each request with its shots; where jobs are scarce, all at once with the most."""
    if not jobs_are_scarce(device):
        for request, shots in requests:
            yield device.measure(*request, shots=shots, rng=rng)
    elif every := list(requests):
        most = max(shots for _, shots in every)
        yield from device.measure_all([request for request, _ in every], shots=most, rng=rng)


class ShotPlan(NamedTuple):
    """How to measure. With a `share`, no round takes more than that of what a budget has left."""

    device: Device
    systems: Sequence[PairSystem]
    schedules: Sequence[list[int]]
    n_classes: int
    share: float | None = None


class DecisionValues:
    """What is known of the rows `X`, with a column for each pair in `triu_indices` order."""

    def __init__(self, X: NDArray, n_pairs: int) -> None:
        self.X = X
        self.values, self.errors, self.shots, self.rounds = np.zeros((4, len(X), n_pairs))

    def rearranged(self, n_pairs: int, kept: dict[int, int]) -> "DecisionValues":
        """The same for other pairs, of which pair `new` is this one's `kept[new]`."""
        other = DecisionValues(self.X, n_pairs)
        for name in ("values", "errors", "shots", "rounds"):
            getattr(other, name)[:, list(kept)] = getattr(self, name)[:, list(kept.values())]
        return other

    def measure(self, plan: ShotPlan, rows: NDArray, rng: np.random.Generator) -> NDArray:
        """Read these rows where they are unread or uncertain, and return the class scores."""
        n_pairs, sampled = len(plan.systems), plan.device.capabilities.sampler
        if n_pairs and jobs_are_scarce(plan.device):
            plan = _in_one_round(plan, len(rows) * n_pairs)

        def top_up(cells: NDArray, done: int) -> None:
            due = np.zeros((len(rows), n_pairs), bool)
            due.flat[cells] = True
            due &= self.rounds[rows] <= done
            shots = np.array([schedule[done] for schedule in plan.schedules], float)
            if sampled and due.any():
                shots = _within_budget(plan, shots, due.sum(axis=0), first=not done)
            reads, row_bytes = [], _BYTES_PER_FEATURE * (self.X.shape[1] + 1)
            for pair in np.flatnonzero(due.any(axis=0) & (shots > 0)):
                some = rows[due[:, pair]]
                chunks = row_chunks(len(some), row_bytes)
                reads += [(some[chunk], int(pair), int(shots[pair])) for chunk in chunks]
            for some, column in self._read(plan, reads, rng):
                self.rounds[some, column] = done + 1

        def is_uncertain(cells: NDArray) -> NDArray:
            return self._uncertain(rows, plan.n_classes).ravel()[cells]

        rounds = range(max(map(len, plan.schedules), default=0) if sampled else 1)
        allocate(np.arange(len(rows) * n_pairs), rounds, top_up, is_uncertain)
        return class_scores(self.values[rows], plan.n_classes)

    def _read(
        self, plan: ShotPlan, reads: list[tuple[NDArray, int, int]], rng: np.random.Generator
    ) -> Iterator[tuple[NDArray, int]]:
        """Measure each (rows, pair, shots), and yield its rows and pair once they are recorded."""

        lengths = []

        def request(rows: NDArray, pair: int, shots: int) -> tuple[Request, int]:
            system = plan.systems[pair]
            staged, features = system.staged_circuit(), system.features(self.X[rows])
            lengths.append(np.sqrt(np.einsum("ij,ij->i", features, features)))
            # A sampler needs the gates, and what it works out from them stays with `circuit`.
            circuit = system.circuit if plan.device.capabilities.sampler else staged
            return Request(circuit, [staged.observable], features), shots

        with few_threads(max((len(system.rows) for system in plan.systems), default=0)):
            answers = measure_together(plan.device, starmap(request, reads), rng)
            for (rows, pair, shots), found in zip(reads, answers, strict=True):
                self._add(rows, pair, shots, found, lengths.pop(0) / plan.systems[pair].gain)
                yield rows, pair

    def _add(self, rows: NDArray, pair: int, shots: int, found: Estimates, scale: NDArray) -> None:
        """`scale` turns each row's joint weight into its decision value."""
        total = self.shots[rows, pair] = self.shots[rows, pair] + shots
        change = found.joint[:, 0] * scale - self.values[rows, pair]
        self.values[rows, pair] += change * (shots / total)
        # Each run that passes counts +1 or -1, almost evenly.
        self.errors[rows, pair] = scale * np.sqrt(found.kept[:, 0].clip(REFERENCE_SHARE) / total)

    def _uncertain(self, rows: NDArray, n_classes: int) -> NDArray:
        """The pairs whose sign is unclear, unless both classes have clearly lost elsewhere."""
        values = self.values[rows]
        clear = abs(values) > _CLEAR * self.errors[rows]
        first, second = np.triu_indices(n_classes, 1)
        lost = np.zeros((len(rows), n_classes), bool)
        lost[np.nonzero(clear)[0], np.where(values > 0, first, second)[clear]] = True
        return ~clear & ~(lost[:, first] & lost[:, second])


def _in_one_round(plan: ShotPlan, n_circuits: int) -> ShotPlan:
    """A job gives all its circuits equal shots, so the pair that needs the most sets them."""
    first, most = (max(map(pick, plan.schedules)) for pick in (itemgetter(0), sum))
    shots = single_round(plan.device, n_circuits, first, most)
    return plan._replace(schedules=[[shots]] * len(plan.systems))


def _within_budget(plan: ShotPlan, shots: NDArray, n_rows: NDArray, first: bool) -> NDArray:
    """Cut one round's shots for each pair to what the budgets allow, which may be none.

    A prediction's first round is refused instead, since with any fewer it would be a guess.
    """
    device, n_circuits = plan.device, int(n_rows.sum())
    mean = ceil(shots @ n_rows / n_circuits)
    if first and plan.share is None:
        if device.times_affordable(cost := device.quote(n_circuits, mean)) < 1:
            raise BudgetExceededError(
                f"These predictions need {cost.circuits:,} circuits and {cost.shots:,} shots at "
                "least, which is more than the budget has left. Predict fewer rows, or raise it."
            )
        return shots
    allowed = affordable_shots(device, n_circuits, mean, plan.share or 1.0)
    if not first and times_affordable(device, n_circuits, allowed) < 1:
        return np.zeros_like(shots)
    return np.maximum(np.floor(shots * (allowed / mean)), first)
