"""The plots of `learn`'s report, which templates/chart.svg draws.

Importing Matplotlib and drawing with it would take a fifth of a short run.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import ceil, floor, log10
from textwrap import shorten
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qurious.report._lines import (
    COST_LABELS,
    Line,
    drawable,
    is_logarithmic,
    lowest_shown,
)
from qurious.report._metrics import ACCURACY, Metric
from qurious.report._residuals import Residuals

_MARGIN = 0.05  # beyond the data at each end of an axis, as a share of its range
_MOST_STEPS = 8  # between the ticks of an axis
_MOST_CHARACTERS = 40  # of a name, or of all the ticks, that fit along an axis


class Axis(NamedTuple):
    """An axis from `low` to `high`, and the text at each of its `ticks`."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    scale: Callable[[ArrayLike], NDArray] = np.asarray

    def place(self, values: ArrayLike, start: float, end: float) -> NDArray:
        """Where `values` lie, if the axis is drawn from `start` to `end`."""
        low, high = self.scale([self.low, self.high])
        return (start + (end - start) * (self.scale(values) - low) / (high - low)).round(1)


class Chart(NamedTuple):
    """Two axes, with `lines`, straight `references`, and `dots` that are not joined."""

    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    references: Sequence[Line] = ()
    dots: Line | None = None


def cost_chart(
    cost: str, lines: Sequence[Line], references: Mapping[str, float], metric: Metric
) -> Chart:
    """Return the plot of `cost_figure`, for a page that has no need of Matplotlib."""
    spent = np.concatenate([np.ravel(line.x) for line in lines])
    scores = np.concatenate([list(references.values()), *(np.ravel(line.y) for line in lines)])
    if is_logarithmic(spent):
        x = _logarithmic_axis(COST_LABELS[cost], spent)
    else:  # a close-up would make 104 and 105 circuits look far apart
        x = _axis(COST_LABELS[cost], np.append(spent, 0), whole=bool((spent % 1 == 0).all()))
    y = _axis(f"Held-out {metric.main.words}", scores.clip(lowest_shown(lines, references)))
    if metric is ACCURACY:
        y = y._replace(ticks={at: f"{100 * at:g}%" for at in y.ticks if 0 <= at <= 1})
    levels = [Line(name, [x.low, x.high], [level, level]) for name, level in references.items()]
    return Chart(x, y, [replace(line, steps=cost != "labels") for line in lines], levels)


def residual_charts(residuals: Residuals, name: str) -> dict[str, Chart]:
    """Return two plots of the rows of a target called `name`, by their descriptions."""
    truth, predictions = residuals.truth, residuals.predictions
    name = shorten(name, _MOST_CHARACTERS, placeholder="...") or "value"

    def chart(x_label: str, x: NDArray, y_label: str, y: NDArray, slope: int) -> Chart:
        across, up = _axis(x_label, x), _axis(y_label, np.append(y, slope * x[0]))
        ends = np.array([across.low, across.high])
        return Chart(across, up, (), [Line("exact", ends, slope * ends)], Line("rows", x, y))

    return {
        "Predictions against true values": chart(
            f"True {name}", truth, "Predicted", predictions, 1
        ),
        "Errors against predictions": chart(
            f"Predicted {name}", predictions, "True less predicted", truth - predictions, 0
        ),
    }


def _axis(label: str, values: NDArray, whole: bool = False) -> Axis:
    """A linear axis, with as many round ticks as fit."""
    low, high = float(values.min()), float(values.max())
    # Values that differ only by rounding get the axis of one value.
    span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
    low, high = low - _MARGIN * span, high + _MARGIN * span
    least = (high - low) / _MOST_STEPS
    for step in np.multiply([1, 2, 5, 10, 20], 10.0 ** floor(log10(least))).tolist():
        if step >= least:
            step = max(step, 1) if whole else step
            places = [n * step for n in range(ceil(low / step), floor(high / step) + 1)]
            ticks: dict[float, str] = {at: _shown(at, max(-low, high)) for at in places}
            if len("".join(ticks.values())) <= _MOST_CHARACTERS:
                break
    return Axis(drawable(label), low, high, ticks)


def _logarithmic_axis(label: str, values: NDArray) -> Axis:
    low, high = np.log10([values.min(), values.max()])
    low, high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
    powers = range(ceil(low), floor(high) + 1, ceil((high - low) / _MOST_STEPS))
    ticks = {10.0**power: _shown(10.0**power, 10.0 ** (power + 1)) for power in powers}
    return Axis(label, 10**low, 10**high, ticks, np.log10)


def _shown(value: float, largest: float) -> str:
    """A tick's text, such as 1,500, or 20k on an axis that reaches ten thousand."""
    thousands = floor(log10(abs(value)) / 3) if largest >= 10_000 and abs(value) >= 1000 else 0
    if not 0 < thousands <= 4:
        return f"{value:,.12g}"
    return f"{value / 1000**thousands:.12g}{'kMGT'[thousands - 1]}"
