"""How many copies of each state are measured, and when."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Cost, Device
from qurious.errors import BudgetExceededError
from qurious.measurement import PauliStrings, Tally, even_bases, jobs_are_scarce, spare_jobs
from qurious.models.quantum._averages import Averages
from qurious.models.quantum._sources import tally_copies

MOST_SETTINGS = 12  # chosen bases; each is a circuit for every state
_USUAL_COPIES, _PRECISE_COPIES = 100, 1000
_SURVEY_SETTINGS = 27  # the fewest that can give every string on three neighbours
_SURVEY_SHARE, _MOST_SURVEY_SHARE = 0.2, 0.5  # of the copies of many states, and of a few
_FEWEST_SURVEYED = 48  # states; fewer may miss a small phase
# A new state gets the first share of the mean number of copies. While it is uncertain it gets the
# next, as far as the other states have left enough.
_ROUNDS = 0.4, 0.6, 2.0, 4.0
_MOST_UNUSED = 0.1  # of the copies, so that all the settings can have equal shots


def usual_copies(device: Device, precise: bool) -> int:
    """For each state. A value needs a more `precise` reading than a class does."""
    usual = _PRECISE_COPIES if precise else _USUAL_COPIES
    return min(usual, device.shots or usual)


class Copies:
    """Measures some `States` on a sampled device, with `share` of what the budgets have left."""

    def __init__(
        self, states: Any, device: Device, rng: np.random.Generator, share: float = 1.0
    ) -> None:
        self.states, self.device, self.rng, self.share = states, device, rng, share
        # Under a limit on circuits, every round has fewer settings, each with more shots.
        usual = Cost(circuits=len(states) * (_SURVEY_SETTINGS + MOST_SETTINGS))
        self._thinning = min(share * device.times_affordable(usual), 1.0)

    def affordable(self, copies: int, n_settings: int = MOST_SETTINGS) -> int:
        """The most copies for each state, up to this number, that the budgets can pay for."""

        def fits(copies: int) -> bool:
            settings = min(copies, self._thinned(n_settings))
            shots = ceil(copies / settings)
            cost = self.device.quote(len(self.states) * settings, shots)
            cost = replace(cost, shots=cost.shots * copies // (settings * shots))
            return self.share * self.device.times_affordable(cost) >= 1

        while copies > 1 and not fits(copies):
            copies -= 1 + copies // 200
        return copies

    def survey(self, copies: int, strings: PauliStrings) -> tuple[Tally, int, int]:
        """Measure every string on some states, as the first part of `copies` for each.

        Also returns the copies that the budgets allow each state, and those that are left. With
        very few, or with no job to spare, the survey takes them all.
        """
        n, few = len(self.states), min(len(self.states), _FEWEST_SURVEYED)
        copies = self.affordable(copies, _SURVEY_SETTINGS + MOST_SETTINGS)
        total = max(_SURVEY_SHARE * n, _MOST_SURVEY_SHARE * few) * copies
        each = int(max(total / n, min(2 * _SURVEY_SETTINGS, total / few)))
        if is_all := each < 3 or not spare_jobs(self.device):
            total, each = n * copies, copies
        used = prod(self._split(each, _SURVEY_SETTINGS))
        rows = np.sort(self.rng.permutation(n)[: int(total // used)])
        tally = Tally(*np.zeros((2, n, len(strings))))
        tally.add(rows, self.tally(rows, strings, even_bases(strings, _SURVEY_SETTINGS), each))
        return tally, copies, 0 if is_all else self.affordable(copies - ceil(len(rows) * used / n))

    def tally(self, rows: Any, strings: PauliStrings, bases: NDArray, copies: int) -> Tally:
        """Share up to `copies` of each of these states equally among the first of the `bases`."""
        n_settings, shots = self._split(copies, len(bases))
        states = self.states[rows]
        return tally_copies(states, strings, self.device, bases[:n_settings], shots, self.rng)

    def spend(
        self,
        copies: int,
        averages: Averages,
        bases: NDArray,
        is_uncertain: Callable[[Tally], NDArray] | None,
    ) -> Tally:
        """The columns' tally from `copies` a state at most, on average. Uncertain ones get more."""
        rows, strings = np.arange(len(self.states)), averages.strings
        copies = self.affordable(copies)
        if is_uncertain is None or jobs_are_scarce(self.device):
            return averages(self.tally(rows, strings, bases, copies))
        first = min(max(int(_ROUNDS[0] * copies), len(bases)), copies)
        columns = averages(self.tally(rows, strings, bases, first))
        left = len(rows) * (copies - prod(self._split(first, len(bases))))
        for share in _ROUNDS[1:]:
            rows = rows[is_uncertain(columns.take(rows))]
            if not len(rows) or not (more := int(min(share * copies, left // len(rows)))):
                break
            try:
                columns.add(rows, averages(self.tally(rows, strings, bases, more)))
            except BudgetExceededError:
                break
            left -= len(rows) * prod(self._split(more, len(bases)))
        return columns

    def _thinned(self, n_settings: int) -> int:
        return max(int(self._thinning * n_settings), 1)

    def _split(self, copies: int, n_settings: int) -> tuple[int, int]:
        """Up to that many settings, and equal shots for each, that come to nearly `copies`."""
        settings = min(self._thinned(n_settings), copies)
        shots = copies // settings
        if settings * shots < (1 - _MOST_UNUSED) * copies:
            return copies // (shots + 1), shots + 1
        return settings, shots
