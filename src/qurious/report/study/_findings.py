"""All that a study says about one data set."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import floor, nan
from typing import Any, NamedTuple

from qurious.report._bootstrap import Interval
from qurious.report.study._method import COSTS, Difference, Method, Reach


class Pair(NamedTuple):
    """A method against the rival that has this `role`: "random", "control" or "baseline"."""

    method: Method
    role: str
    rival: Method
    difference: Difference


class Findings:
    """Compares the methods that finished any run.

    With no `target`, it is the final accuracy of the first method under random selection, rounded
    down to a whole percent. `ceiling` is the classical baseline's accuracy with every label,
    and `majority` that of always naming the commonest class.
    """

    def __init__(
        self,
        title: str,
        description: str,
        methods: Sequence[Method],
        target: float | None = None,
        ceiling: float | None = None,
        majority: float | None = None,
    ) -> None:
        self.title, self.description = title, description
        self.majority = majority
        self.references = {} if ceiling is None else {"logistic with every label": ceiling}
        self._by_key = {method.key: method for method in methods if method.curves}
        self._arms = {method.key[:2] for method in methods}
        self.methods = list(self._by_key.values())
        self.costs = [c for c in COSTS if any(method.mean_cost[c] for method in self.methods)]
        self.target, self.target_from = target or 1.0, None
        if target is None and self.methods:
            self.target_from = self.rival(self.methods[0], "random") or self.methods[0]
            self.target = floor(round(100 * self.target_from.accuracy.estimate, 6)) / 100

    def name(self, method: Method) -> str:
        """The method's name, which gives the device only if the model ran on several."""
        several = any(model == method.model and on != method.device for model, on in self._arms)
        return f"{method.model}{f' on {method.device}' if several else ''}, {method.strategy}"

    def rival(self, method: Method, role: str) -> Method | None:
        return self._by_key.get(method.rivals[role]) if role in method.rivals else None

    @cached_property
    def reaches(self) -> dict[Method, dict[str, Reach]]:
        """The cost of reaching the target, in each thing that a method spent."""
        return {
            method: {c: method.reach(c, self.target) for c in COSTS if method.mean_cost[c]}
            for method in self.methods
        }

    @cached_property
    def pairs(self) -> list[Pair]:
        return [
            Pair(method, role, rival, difference)
            for role in ("random", "control", "baseline")
            for method in self.methods
            if (rival := self.rival(method, role)) and (difference := method.minus(rival))
        ]

    def summary_rows(self) -> Iterator[dict[str, Any]]:
        for method, reaches in self.reaches.items():
            n = len(method.curves)
            row = self._place(method) | {"seeds": n} | _columns("accuracy", method.accuracy, n)
            row |= method.mean_cost | {"target": self.target, "never": reaches["labels"].never}
            for cost, reach in reaches.items():
                row |= _columns(f"{cost}_to_target_median", reach.median, n)
                row |= _columns(f"{cost}_to_target_mean_curve", reach.mean_curve, n)
            if balanced := method.balanced_accuracy:
                row |= _columns("balanced_accuracy", balanced, n)
            yield row | {"majority_accuracy": self.majority}

    def difference_rows(self) -> Iterator[dict[str, Any]]:
        for method, role, _, gap in self.pairs:
            n = gap.wins + gap.ties + gap.losses
            yield {
                **self._place(method),
                "against": role,
                "seeds": n,
                **_columns("final", gap.final, n),
                **_columns("overall", gap.overall, n),
                "wins": gap.wins,
                "ties": gap.ties,
                "losses": gap.losses,
            }

    def _place(self, method: Method) -> dict[str, Any]:
        names = "data", "model", "device", "strategy"
        return dict(zip(names, (self.title, *method.key), strict=True))


def _columns(name: str, interval: Interval, n_seeds: int) -> dict[str, float]:
    # Rounding hides the last bits, which depend on how many threads BLAS used.
    estimate, low, high = (round(figure, 9) + 0.0 for figure in interval)
    low, high = (low, high) if n_seeds > 1 else (nan, nan)
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}
