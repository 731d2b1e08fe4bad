"""All that a study says about one data set."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from math import floor
from statistics import fmean
from typing import Any, NamedTuple

from qurious.report._bootstrap import Interval
from qurious.report._metrics import ACCURACY, Metric
from qurious.report.study._method import COSTS, Difference, Method, Reach
from qurious.report.study._winner import Winner, name_winner


class Pair(NamedTuple):
    """A method against a rival whose `role` is "random", "control", "baseline" or "strategy"."""

    method: Method
    role: str
    rival: Method
    difference: Difference


class Findings:
    """Compares the methods that finished any run.

    With no `target`, it is the final accuracy of the first method under random selection, rounded
    down to a whole percent. `ceiling` is the classical baseline's accuracy with every label,
    and `majority` that of always naming the commonest class. `metric` says what is scored.
    """

    def __init__(
        self,
        title: str,
        description: str,
        methods: Sequence[Method],
        target: float | None = None,
        ceiling: float | None = None,
        majority: float | None = None,
        metric: Metric = ACCURACY,
    ) -> None:
        self.title, self.description = title, description
        self.majority, self.metric = majority, metric
        self.references = (
            {} if ceiling is None else {f"{metric.baseline} with every label": ceiling}
        )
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
        """Return the method that has this role against `method`, or None if none was run."""
        return self._by_key.get(method.rivals[role]) if role in method.rivals else None

    @cached_property
    def ranked(self) -> list[Method]:
        """The methods by their final score, best first. Of equals, the better curve comes first."""

        def standing(method: Method) -> tuple[float, float]:
            curve = fmean(run[:, -1].mean() for run in method.curves.values())
            return -round(method.accuracy.estimate, 9), -round(curve, 9)

        return sorted(self.methods, key=standing)

    @cached_property
    def leads(self) -> dict[Method, Difference]:
        """The best method's paired lead over each of the others, best first."""
        return {m: lead for m in self.ranked[1:] if (lead := self.ranked[0].minus(m))}

    @cached_property
    def winner(self) -> Winner | None:
        """The best method and how sure that is, or None if it has nothing to be compared with."""
        if not self.leads:
            return None
        best, leads = self.ranked[0], {self.name(m): lead for m, lead in self.leads.items()}
        score = self.metric.main.shown(best.accuracy.estimate)
        ending = (
            f"an {self.metric.main.words} of {score} from {best.mean_cost['labels']:,.0f} labels"
        )
        return name_winner(self.name(best), ending, leads)

    @cached_property
    def reaches(self) -> dict[Method, dict[str, Reach]]:
        """The cost of reaching the target, in each thing that a method spent."""
        return {
            method: {c: method.reach(c, self.target) for c in COSTS if method.mean_cost[c]}
            for method in self.methods
        }

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each method against its controls, then each two strategies of a model, better first."""
        matches = [
            (method, role, self.rival(method, role))
            for role in ("random", "control", "baseline")
            for method in self.methods
        ]
        at_random = {self.rival(method, "random") for method in self.methods}
        choosing = [method for method in self.ranked if method not in at_random]
        matches += [
            (a, "strategy", b) for a, b in combinations(choosing, 2) if a.key[:2] == b.key[:2]
        ]
        return [
            Pair(method, role, rival, difference)
            for method, role, rival in matches
            if rival and (difference := method.minus(rival))
        ]

    def summary_rows(self) -> Iterator[dict[str, Any]]:
        """Yield a table's row for each method, with its scores, costs and rank."""
        for method, reaches in self.reaches.items():
            row = self._place(method) | {"seeds": len(method.curves)}
            row |= _columns(self.metric.main.key, method.accuracy)
            row |= method.mean_cost | {"target": self.target, "never": reaches["labels"].never}
            for cost, reach in reaches.items():
                row |= _columns(f"{cost}_to_target_median", reach.median)
                row |= _columns(f"{cost}_to_target_mean_curve", reach.mean_curve)
            if method.second:
                row |= _columns(self.metric.second.key, method.second)
            if self.metric is ACCURACY:
                row["majority_accuracy"] = self.majority
            row["rank"] = self.ranked.index(method) + 1
            lead = self.leads.get(method)
            yield row | (_columns("behind_best", lead.final) if lead else {})

    def difference_rows(self) -> Iterator[dict[str, Any]]:
        """Yield a table's row for each method and rival, with their paired difference."""
        for method, role, rival, gap in self.pairs:
            yield {
                **self._place(method),
                "against": role,
                "seeds": gap.n_seeds,
                **_columns("final", gap.final),
                **_columns("overall", gap.overall),
                "wins": gap.wins,
                "ties": gap.ties,
                "losses": gap.losses,
                "rival": self.name(rival),
            }

    def _place(self, method: Method) -> dict[str, Any]:
        names = "data", "model", "device", "strategy"
        return dict(zip(names, (self.title, *method.key), strict=True))


def _columns(name: str, interval: Interval) -> dict[str, float]:
    # Rounding hides the last bits, which depend on how many threads BLAS used.
    estimate, low, high = (round(figure, 9) + 0.0 for figure in interval)
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}
