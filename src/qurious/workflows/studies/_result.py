"""What a study found, as tables, figures and a page."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qurious.devices import Cost
from qurious.report import R2, Metric
from qurious.workflows.studies._grid import Cell
from qurious.workflows.studies._sources import Source
from qurious.workflows.studies._task import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from qurious.report.study import Findings

_PLACE = ["data", "model", "device", "strategy", "seed"]
_COSTS = [field.name for field in fields(Cost)]
_COUNTS = dict.fromkeys(["labels", "circuits", "shots", "jobs"], "Int64")


@dataclass(frozen=True, repr=False)
class StudyResult:
    """What a study found. `runs`, `curves`, `summary` and `differences` are its four tables.

    Notes
    -----
    A difference is the mean over the seeds that both methods finished. Intervals are 95%
    percentile bootstraps over the seeds, widened to match Student's t. They cover the choice of
    split and labels, not a fresh sample of data, and make no allowance for the number of
    comparisons. With under five seeds there are none.

    The winner has the best mean final score. It is clear only if its paired lead over every other
    method has an interval that excludes zero.

    A mean curve takes each run's latest score at each amount of a cost. The cost to reach the
    target is given for the median run, with runs that never get there as the most costly, and for
    the mean curve. The second is usually higher, since one run can touch the target by luck.
    """

    title: str
    sources: Sequence[Source]
    cells: Sequence[Cell]
    seeds: Sequence[int]
    outcomes: Mapping[tuple[Any, ...], Outcome]  # by `_PLACE`, in the order of the tables
    target: float | None
    notes: Sequence[str]

    @property
    def metric(self) -> Metric:
        """What the runs are scored by, which names the tables' columns."""
        return self.sources[0].split.metric

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with its final score and all that it spent, or its error."""
        rows, main = [], self.metric.main.key
        # The first release saved none of these.
        others = [self.metric.second.key, *["majority_accuracy"] * (self.metric is not R2)]
        for place, outcome in self.outcomes.items():
            row = dict(zip(_PLACE, place, strict=True), error=outcome.error, run=outcome.task.name)
            if value := outcome.value:
                row |= value["cost"] | {f"scoring_{k}": v for k, v in value["scoring_cost"].items()}
                row |= {main: value["curve"][-1][-1], "stop_reason": value["stop_reason"]}
                row |= {score: value.get(score) for score in others}
            rows.append(row)
        scoring = [f"scoring_{cost}" for cost in _COSTS[1:]]
        columns = [*_PLACE, main, *_COSTS, *scoring, "stop_reason", "error", "run", *others]
        kinds = (
            _COUNTS
            | {f"scoring_{c}": "Int64" for c in [*_COUNTS][1:]}
            | dict.fromkeys(others, "float")
        )
        return pd.DataFrame(rows, columns=columns).astype(kinds)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each time that a run was scored, with what it had spent by then."""
        curves = [_curve(outcome.value) for outcome in self.outcomes.values()]
        points = np.vstack([_curve(None), *curves])
        places = self.runs.loc[self.runs.index.repeat(list(map(len, curves))), _PLACE]
        columns = dict(zip([*_COSTS, self.metric.main.key], points.T, strict=True))
        return places.reset_index(drop=True).assign(**columns).astype(_COUNTS)

    @cached_property
    def findings(self) -> "list[Findings]":
        """The statistics of each data set."""
        from qurious.report.study import Findings, Method  # Matplotlib is slow to import

        found = []
        for source in self.sources:
            methods = []
            every: list[tuple[int, dict[str, Any]]] = []
            for cell in self.cells:
                values = {s: self.outcomes[source.title, *cell.key, s].value for s in self.seeds}
                values = {seed: value for seed, value in values.items() if value}
                curves = {seed: _curve(value) for seed, value in values.items()}
                for curve in curves.values():  # a wild early R^2 would swamp every mean
                    curve[:-1, -1] = curve[:-1, -1].clip(0)
                costs = [Cost(**value["cost"]) for value in values.values()]
                second = _by_seed(values.items(), self.metric.second.key)
                methods.append(Method(*cell.key, curves, costs, cell.rivals, second))
                every += values.items()
            ceiling, majority = (
                float(np.mean(figures)) if (figures := _by_seed(every, name)) else None
                for name in ("with_all_labels", "majority_accuracy")
            )
            target = source.target or self.target
            levels = target, ceiling, majority
            found.append(Findings(source.title, source.description, methods, *levels, self.metric))
        return found

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each method: its accuracy, its cost, and its cost to reach the target."""
        rows = [row for findings in self.findings for row in findings.summary_rows()]
        return pd.DataFrame(rows or {name: [] for name in _PLACE[:4]})

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each method and each of its controls or other strategies, paired by seed."""
        rows = [row for findings in self.findings for row in findings.difference_rows()]
        return pd.DataFrame(rows or {name: [] for name in _PLACE[:4]})

    @cached_property
    def failures(self) -> dict[str, int]:
        """How many runs ended in each error, by their method."""
        return Counter(
            f"{', '.join(place[:4])}: {outcome.error}"
            for place, outcome in self.outcomes.items()
            if outcome.error is not None
        )

    def figures(self) -> "dict[tuple[str, str], Figure]":
        """Return Matplotlib figures, by data set and by cost or "difference"."""
        from qurious.report.study import study_figures

        return {
            (findings.title, subject): figure
            for findings in self.findings
            for subject, figure in study_figures(findings, legend=True).items()
        }

    def to_html(self) -> str:
        """Return the report as one self-contained page."""
        from qurious.report import render_page
        from qurious.report.study import study_figures, study_pens

        drawing = {"study_figures": study_figures, "study_pens": study_pens}
        return render_page("study.html", title=self.title, result=self, **drawing)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, for JSON. A cost that was never reached is None."""
        return {
            "title": self.title,
            "runs": len(self.outcomes),
            "resumed": sum(outcome.resumed for outcome in self.outcomes.values()),
            "failed": sum(self.failures.values()),
            "winners": {f.title: f.winner._asdict() for f in self.findings if f.winner},
            "summary": json.loads(self.summary.to_json(orient="records")),
            "differences": json.loads(self.differences.to_json(orient="records")),
            "failures": dict(self.failures),
            "devices": self.devices,
            "notes": list(self.notes),
        }

    @property
    def devices(self) -> dict[str, str]:
        """What each device really is, by its title."""
        return {
            cell.device.title: attachment.value.description
            for cell in self.cells
            for attachment in cell.device.attachments.values()
        }


def _by_seed(values: Iterable[tuple[int, dict[str, Any]]], name: str) -> list[float]:
    """The figure called `name`, once for each seed whose runs give it."""
    return list({seed: value[name] for seed, value in values if name in value}.values())


def _curve(value: dict[str, Any] | None) -> np.ndarray:
    """Points of the fields of `Cost` and the accuracy. The first release counted no jobs."""
    points = value["curve"] if value else []
    whole = [[*costs, *[0] * (len(_COSTS) - len(costs)), accuracy] for *costs, accuracy in points]
    return np.reshape(whole, (-1, len(_COSTS) + 1))
