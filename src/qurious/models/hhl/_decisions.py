"""Measure the decision value of each pair of classes, with more shots for rows in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from qurious.devices import Device
from qurious.errors import BudgetExceededError
from qurious.models.hhl._system import REFERENCE_SHARE, PairSystem

# Decision values aim at -1 and +1, so an error of 0.4 already settles the clearest rows.
_FIRST_ERROR = 0.4
_GROWTH = 4
_CLEAR = 2.5  # standard errors

# The log odds of a decision value of 1. It is a fixed choice, and not calibrated on the data.
LOG_ODDS = 5.0


def shot_schedule(system: PairSystem, precision: float, shots: int | None) -> list[int]:
    """A row's total after each round. The last gives a typical row an error of `precision`."""
    if shots is not None:
        return [shots]
    length = np.average((system.features(system.rows) ** 2).sum(axis=1), weights=system.weights)
    most = REFERENCE_SHARE * length / (system.gain * precision) ** 2
    n_more = max(0, ceil(log((_FIRST_ERROR / precision) ** 2, _GROWTH) - 1e-9))
    return [ceil(most / _GROWTH**i) + n_more - i for i in reversed(range(n_more + 1))]


def class_scores(decisions: NDArray, n_classes: int) -> NDArray:
    """Couple the pairs: a class's chance is 1 / (1 + the sum of the odds against it).

    The scores are the logarithms of those, over `LOG_ODDS`.
    """
    first, second = np.triu_indices(n_classes, 1)
    scores = np.empty((len(decisions), n_classes))
    for c in range(n_classes):
        against = [np.zeros(len(decisions)), decisions[:, first == c], -decisions[:, second == c]]
        scores[:, c] = -logsumexp(LOG_ODDS * np.column_stack(against), axis=1) / LOG_ODDS
    return scores


@dataclass
class Readings:
    """What is known of some rows: arrays with a column for each pair, in `triu_indices` order."""

    values: NDArray
    errors: NDArray
    rounds: NDArray

    @staticmethod
    def blank(n_rows: int, n_pairs: int) -> "Readings":
        shape = n_rows, n_pairs
        return Readings(np.zeros(shape), np.full(shape, np.inf), np.zeros(shape, int))

    def copy_column(self, pair: int, source: "Readings", source_pair: int) -> None:
        for name, array in vars(self).items():
            array[:, pair] = getattr(source, name)[:, source_pair]

    def measure(
        self,
        device: Device,
        systems: Sequence[PairSystem],
        schedules: Sequence[list[int]],
        n_classes: int,
        X: NDArray,
        rows: NDArray,
        rng: np.random.Generator,
    ) -> None:
        """Read `rows` of `X` where they are unread or in doubt. A budget may cut the latter short."""
        for done in range(1 if device.exact else max(map(len, schedules), default=0)):
            due = (self.rounds[rows] == done) & (not done or self._in_doubt(rows, n_classes))
            for pair in np.flatnonzero(due.any(axis=0)):
                try:
                    wanted = rows[due[:, pair]]
                    self._read(device, systems[pair], schedules[pair], done, X, wanted, pair, rng)
                except BudgetExceededError:
                    if not done:
                        raise
                    return

    def _read(
        self,
        device: Device,
        system: PairSystem,
        schedule: list[int],
        done: int,
        X: NDArray,
        rows: NDArray,
        pair: int,
        rng: np.random.Generator,
    ) -> None:
        features, total = system.features(X[rows]), schedule[done]
        shots = total - [0, *schedule][done]
        found = device.measure(system.circuit, [system.observable], features, shots=shots, rng=rng)
        scale = np.linalg.norm(features, axis=1) / system.gain
        change = found.joint[:, 0] * scale - self.values[rows, pair]
        self.values[rows, pair] += change * shots / total
        # Each run that passes counts +1 or -1, almost evenly.
        self.errors[rows, pair] = scale * np.sqrt(found.kept[:, 0].clip(REFERENCE_SHARE) / total)
        self.rounds[rows, pair] += 1

    def _in_doubt(self, rows: NDArray, n_classes: int) -> NDArray:
        """The pairs whose sign is unclear, unless both classes have clearly lost elsewhere."""
        values = self.values[rows]
        clear = abs(values) > _CLEAR * self.errors[rows]
        first, second = np.triu_indices(n_classes, 1)
        lost = np.zeros((len(rows), n_classes), bool)
        lost[np.nonzero(clear)[0], np.where(values > 0, first, second)[clear]] = True
        return ~clear & ~(lost[:, first] & lost[:, second])
