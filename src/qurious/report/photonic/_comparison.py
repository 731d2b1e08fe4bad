"""What each arm spent to match the baseline, beside the paper's Table 1."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qurious.report._bootstrap import Interval, over_seeds

#: The methods that are compared: the key of each in `runs.csv`, and its name in the report.
ARMS = {
    "default": "qurious",
    "default-cold": "qurious, no labels given",
    "usamp": "USAMP",
    "qbc": "QBC",
    "random": "Random",
    "baseline": "No active learning",
}
MEASURES = ("first_labels", "first_evaluations", "as_paper", "labels", "evaluations")
# A run matches the baseline if its accuracy is within one point of it.
TOLERANCE = 0.01

# Table 1 of Ding et al., arXiv:2208.02104: (labels, evaluations) in percent, for each pattern.
TABLE_1: dict[tuple[str, str], list[tuple[float, float]]] = {
    ("vqc", "usamp"): [(50, 77.9), (30, 29.6), (15, 8.4)],
    ("vqc", "qbc"): [(inf, inf), (50, 75), (25, 18.2)],
    ("nevqc", "usamp"): [(35, 38.9), (25, 20.4), (30, 29)],
    ("nevqc", "qbc"): [(inf, inf), (25, 17.6), (30, 26.1)],
}

_CELL = ["device", "model", "arm", "pattern"]


class Row(NamedTuple):
    """One arm on one pattern, or on all (None): the mean of the patterns' figures.

    `percent` holds the median share of the baseline's cost, for each of `MEASURES`. Those named
    "first" and "as_paper" run to the first match, and the others to the match that lasts.
    Infinity means that most seeds had no such match. As in the paper, a mean leaves such patterns
    out, and `left_out` counts them. `never` is the share of all runs with no match that lasts, and
    `paper` is Table 1's pair.
    """

    device: str
    model: str
    arm: str
    pattern: int | None
    percent: dict[str, Interval]
    never: float
    accuracy: Interval
    device_seconds: float
    travel_deg: float
    paper: tuple[float, float] | None
    left_out: dict[str, int]


class Comparison:
    """What each method spent to match training without active learning, which is the baseline.

    Parameters
    ----------
    runs
        A row for each test of each run, as in `runs.csv`.
    tolerance
        A test matches if its accuracy is at most this far below the end of its seed's baseline.
    """

    def __init__(self, runs: pd.DataFrame, tolerance: float = TOLERANCE) -> None:
        self.runs, self.tolerance, self.n_seeds = runs, tolerance, runs["seed"].nunique()
        self.patterns = sorted(runs["pattern"].unique().tolist())

    def curves(self, device: str, model: str, arm: str, pattern: int) -> NDArray:
        """Return one method's tests on one pattern, as an array by seed, test and figure.

        The five figures are the labels, evaluations, seconds and travel spent, and the accuracy.
        """
        return self._curves[device, model, arm, pattern]

    @cached_property
    def rows(self) -> list[Row]:
        """A summary of each device, model and method: on each pattern, and then on them all."""
        return list(self._rows())

    def to_dict(self) -> dict[str, Any]:
        """Return the rows as plain data, for JSON. A match that never came is None."""

        def plain(value: Any) -> Any:
            value = value._asdict() if isinstance(value, Row | Interval) else value
            if isinstance(value, dict):
                return {key: plain(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return list(map(plain, value))
            return None if isinstance(value, float) and not isfinite(value) else value

        return {"seeds": self.n_seeds, "tolerance": self.tolerance, "rows": plain(self.rows)}

    @cached_property
    def _curves(self) -> dict[Any, NDArray]:
        return {
            cell: group.loc[:, "labels":].to_numpy(float).reshape(self.n_seeds, -1, 5)
            for cell, group in self.runs.sort_values("seed", kind="stable").groupby(_CELL)
        }

    def _rows(self) -> Iterator[Row]:
        places = (
            self.runs["device"].unique(),
            self.runs["model"].unique(),
            self.runs["arm"].unique(),
        )
        for device, model, arm in product(*places):
            curves = [self.curves(device, model, arm, p) for p in self.patterns]
            baselines = [self.curves(device, model, "baseline", p) for p in self.patterns]
            shares = np.stack(
                [self._shares(arm, *pair) for pair in zip(curves, baselines, strict=True)], axis=1
            )
            ends, paper = np.stack([c[:, -1] for c in curves], axis=1), TABLE_1.get((model, arm))
            for pattern in (*self.patterns, None):
                chosen = slice(None) if pattern is None else [self.patterns.index(pattern)]
                figures = np.moveaxis(shares[:, chosen], -1, 0) if arm != "baseline" else ()
                by_measure = dict(zip(MEASURES, figures, strict=False))
                cells = paper and ([paper[pattern - 1]] if pattern else paper)
                yield Row(
                    device,
                    model,
                    arm,
                    pattern,
                    {name: _mean_of_medians(each) for name, each in by_measure.items()},
                    float(np.isinf(shares[:, chosen, -1]).mean()),
                    over_seeds(ends[:, chosen, 4].mean(axis=1)),
                    float(ends[:, chosen, 2].mean()),
                    float(ends[:, chosen, 3].mean()),
                    tuple(mean_of_matched(np.transpose(cells)).tolist()) if cells else None,
                    {name: int(_never(each).sum()) for name, each in by_measure.items()},
                )

    def _shares(self, arm: str, curves: NDArray, baseline: NDArray) -> NDArray:
        """Each seed's `MEASURES`, in percent."""
        n_pool, n_spent = baseline[:, -1:, 0], baseline[:, -1:, 1]
        labels, evaluations = curves[..., 0], curves[..., 1]
        matches = curves[..., 4] >= baseline[:, -1:, 4] - self.tolerance - 1e-9
        lasts = np.logical_and.accumulate(matches[:, ::-1], axis=1)[:, ::-1]
        as_paper = evaluations
        if arm in ("usamp", "qbc", "random"):
            # The paper charges one scan of what is left of the pool, in place of all that were run.
            left = n_pool - labels
            as_paper = evaluations + left - (np.cumsum(left, axis=1) - left) * (arm == "usamp")
        costs = [labels / n_pool, evaluations / n_spent, as_paper / n_spent]
        firsts = [np.where(matches, cost, inf).min(axis=1) for cost in costs]
        return 100 * np.transpose(firsts + [np.where(lasts, c, inf).min(axis=1) for c in costs[:2]])


def mean_of_matched(costs: ArrayLike) -> Any:
    """The paper's mean, over the last axis: it leaves out the cells that never matched."""
    matched = np.isfinite(costs)
    total, n = np.where(matched, costs, 0).sum(axis=-1), matched.sum(axis=-1)
    return np.where(n, total / np.maximum(n, 1), inf)


def _never(values: NDArray) -> NDArray:
    """For each pattern, whether most seeds had no match. `values` is (seed, pattern)."""
    return np.isinf(values).mean(axis=0) > 0.5


def _mean_of_medians(values: NDArray) -> Interval:
    """Over the patterns that matched. A median is where the share at or below passes a half."""
    never = _never(values)
    values = values if never.all() else values[:, ~never]
    levels = np.unique(values)

    def of_shares(shares: NDArray) -> NDArray:
        lower, upper = (levels[(shares > 0.5 + edge).argmax(axis=-1)] for edge in (-1e-9, 1e-9))
        return np.where(upper < inf, (lower + upper) / 2, lower).mean(axis=-1)

    return over_seeds(values[..., None] <= levels, of_shares)
