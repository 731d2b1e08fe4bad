"""One method's runs, and the statistics over their seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.devices import Cost
from qurious.report._bootstrap import Interval, over_seeds

COSTS = tuple(field.name for field in fields(Cost))
# More points on a curve cannot be seen, and each is bootstrapped.
_MOST_POINTS = 200
_ROUNDING = 1e-9  # a mean that equals the target may fall short of it in the last bits


class Reach(NamedTuple):
    """The cost of first reaching a target. Infinity means never."""

    median: Interval
    mean_curve: Interval
    never: float


class Difference(NamedTuple):
    """One method's accuracy less another's, seed by seed, against `labels`."""

    labels: NDArray
    curve: Interval
    final: Interval
    overall: Interval
    wins: int
    ties: int
    losses: int

    @property
    def n_seeds(self) -> int:
        return self.wins + self.ties + self.losses


@dataclass(frozen=True, eq=False)
class Method:
    """A model, device and strategy, with its finished runs.

    `curves` has an array for each seed, whose rows are the fields of `Cost` and then the accuracy.
    `costs` are the runs' totals. `rivals` names other methods' keys by their role. `others` are
    the final values of the metric's second statistic. For a numeric target, an accuracy is an R^2.
    """

    model: str
    device: str
    strategy: str
    curves: Mapping[int, NDArray]
    costs: Sequence[Cost]
    rivals: Mapping[str, tuple[str, str, str]] = field(default_factory=dict)
    others: Sequence[float] = ()

    @property
    def key(self) -> tuple[str, str, str]:
        """The names of its model, its device and its strategy."""
        return self.model, self.device, self.strategy

    @cached_property
    def accuracy(self) -> Interval:
        """The mean final accuracy."""
        return over_seeds([curve[-1, -1] for curve in self.curves.values()])

    @cached_property
    def second(self) -> Interval | None:
        """The mean final balanced accuracy or RMSE, if the runs recorded it."""
        return over_seeds(self.others) if self.others else None

    @cached_property
    def mean_cost(self) -> dict[str, float]:
        """Each kind of cost, as a mean over the seeds."""
        return {name: float(np.mean([getattr(c, name) for c in self.costs])) for name in COSTS}

    def mean_curve(self, cost: str) -> tuple[NDArray, Interval]:
        """Amounts of `cost`, and the mean accuracy that each has bought."""
        grid, accuracies = _aligned(list(self.curves.values()), cost)
        return grid, over_seeds(accuracies)

    def reach(self, cost: str, target: float) -> Reach:
        """A run that never gets there counts as infinitely costly; leaving it out would flatter."""
        curves, column = list(self.curves.values()), COSTS.index(cost)
        firsts = np.array([_first(curve[:, column], curve[:, -1], target) for curve in curves])
        levels = _thinned(firsts)
        # The median is where the share of runs that have arrived first reaches a half.
        median = over_seeds(firsts[:, None] <= levels, lambda shares: _first(levels, shares, 0.5))
        grid, accuracies = _aligned(curves, cost)
        mean_curve = over_seeds(accuracies, lambda means: _first(grid, means, target))
        return Reach(median, mean_curve, float(np.isinf(firsts).mean()))

    def minus(self, other: "Method") -> Difference | None:
        """The paired difference over the seeds that both finished, if there are any."""
        if not (seeds := [seed for seed in self.curves if seed in other.curves]):
            return None
        curves = [method.curves[seed] for method in (self, other) for seed in seeds]
        labels, accuracies = _aligned(curves, "labels")
        gaps = accuracies[: len(seeds)] - accuracies[len(seeds) :]
        # Long runs are not scored after every label, so a point stands for those up to the next.
        overall = np.average(gaps, axis=1, weights=np.diff(labels, append=labels[-1] + 1))
        signs = np.sign(gaps[:, -1])
        wins, ties, losses = (int(np.sum(signs == sign)) for sign in (1, 0, -1))
        final = over_seeds(gaps[:, -1])
        return Difference(labels, over_seeds(gaps), final, over_seeds(overall), wins, ties, losses)


def _aligned(curves: Sequence[NDArray], cost: str) -> tuple[NDArray, NDArray]:
    """Each run's latest accuracy at shared amounts of `cost`, from when all have been scored."""
    spent = [curve[:, COSTS.index(cost)] for curve in curves]
    amounts = np.concatenate(spent)
    grid = _thinned(amounts[amounts >= max(each[0] for each in spent)])
    rows = (np.searchsorted(each, grid, side="right") - 1 for each in spent)
    return grid, np.array([curve[row, -1] for curve, row in zip(curves, rows, strict=True)])


def _thinned(amounts: NDArray) -> NDArray:
    """The distinct amounts, or evenly ranked ones among them that include both ends."""
    amounts = np.unique(amounts)
    ranks = np.linspace(0, len(amounts) - 1, min(len(amounts), _MOST_POINTS))
    return amounts[np.rint(ranks).astype(int)]


def _first(amounts: NDArray, values: NDArray, level: float) -> NDArray:
    reached = values >= level - _ROUNDING
    return np.where(reached.any(axis=-1), amounts[reached.argmax(axis=-1)], np.inf)
