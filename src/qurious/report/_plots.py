"""Curve plots as Matplotlib figures."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from qurious.report._lines import (
    COST_LABELS,
    INK,
    MOST_MARKED,
    RULE,
    Line,
    Pen,
    drawable,
    is_logarithmic,
    line_pen,
    lowest_shown,
    reference_pen,
)
from qurious.report._metrics import ACCURACY, Metric
from qurious.report._overlaps import show_overlaps

# A legend with more entries would cover the curves.
_MOST_INSIDE = 3
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
}


def blank_axes(
    x_label: str = "", y_label: str = "", size: tuple[float, float] = (5.0, 3.3), points: int = 11
) -> tuple[Figure, Axes]:
    """A figure of `size` inches with one empty plot, whose labels are `points` high."""
    figure = Figure(size, layout="constrained", facecolor="white")
    axes = figure.add_subplot(facecolor="white", axisbelow=True)
    for axis, label in (axes.xaxis, x_label), (axes.yaxis, y_label):
        axis.set_label_text(drawable(label), c=INK, size=points, parse_math=False, usetex=False)
    axes.spines[:].set_visible(False)
    axes.grid(color=RULE)
    axes.tick_params(which="both", length=0, pad=points / 2, labelcolor=INK, labelsize=points - 1)
    return figure, axes


def curve_figure(
    lines: Sequence[Line],
    *,
    x_label: str,
    y_label: str,
    references: Mapping[str, float] | None = None,
    percent: bool = False,
    legend: bool = False,
) -> Figure:
    """Plot some lines with their bands, in the style of qurious's reports.

    Parameters
    ----------
    lines
        The series. One with no points keeps its colour, so a method looks the same in every plot.
    x_label, y_label
        The names of the axes.
    references
        The heights of horizontal lines, by their names.
    percent
        Whether to write the vertical axis in per cent.
    legend
        Whether to draw a legend. A report sets its own in HTML, where names can wrap.

    Returns
    -------
    Figure
        A Matplotlib figure.
    """
    references = references or {}
    figure, axes = blank_axes(x_label, y_label)
    for index, line in enumerate(lines):
        pen = line.pen or line_pen(index)
        marker = "o" if np.size(line.x) <= MOST_MARKED else ""
        style = _style(pen)
        style["drawstyle"] = "steps-post" if line.steps else "default"
        axes.plot(line.x, line.y, marker=marker, ms=4, zorder=3 if index else 4, **style)
        if line.low is not None and line.high is not None:
            band: dict[str, Any] = {"alpha": min(0.15, 0.5 / len(lines)), "color": pen.colour}
            step: Any = "post" if line.steps else None
            axes.fill_between(line.x, line.low, line.high, step=step, lw=0, **band)
    curves = list(axes.lines)
    for index, level in enumerate(references.values()):
        axes.axhline(level, **_style(reference_pen(index)))

    _scale_x(axes, np.concatenate([[], *(np.ravel(line.x) for line in lines)]))
    if percent:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0:g}%")
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, -0.005), min(top, 1.005))
    if legend:
        _add_legend(figure, [*(line.name for line in lines), *references])
    show_overlaps(axes, curves)
    return figure


def cost_figure(
    cost: str,
    lines: Sequence[Line],
    references: Mapping[str, float],
    legend: bool = False,
    metric: Metric = ACCURACY,
) -> Figure:
    """Return a Matplotlib figure of learning curves: the held-out score against a cost.

    `cost` names a field of `Cost`, such as "labels" or "shots", and `metric` says which score it
    is. The other arguments are those of `curve_figure`.
    """
    # Measurements come in large batches, and half of one buys nothing.
    lines = [replace(line, steps=cost != "labels") for line in lines]
    figure = curve_figure(
        lines,
        x_label=COST_LABELS[cost],
        y_label=f"Held-out {metric.main.words}",
        references=references,
        percent=metric is ACCURACY,
        legend=legend,
    )
    (axes,) = figure.axes
    left, right = axes.get_xlim()
    # Where nearly all is spent at once, a close-up would make 104 and 105 circuits look far apart.
    if left > right / 2:
        axes.set_xlim(0, 1.05 * right)
    scores = np.concatenate([list(references.values()), *(np.ravel(line.y) for line in lines)])
    if (scores < (floor := lowest_shown(lines, references))).any():
        margin = 0.05 * (scores.max() - floor) or 0.05
        axes.set_ylim(floor - margin, scores.max() + margin)
    return figure


def figure_bytes(figure: Figure, form: str = "svg") -> bytes:
    """Return a figure as an "svg" or "pdf" file. One figure always gives the same bytes."""
    buffer = BytesIO()
    # Journals refuse the default, Type 3 fonts.
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "qurious"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=form, metadata=_UNDATED[form])
    figure.set_layout_engine("none")  # finding the layout takes most of the time
    return buffer.getvalue()


def _add_legend(figure: Figure, names: Sequence[str]) -> None:
    """A short legend goes inside the plot, and a long one below it."""
    axes, blanks = figure.axes[0], [" "] * len(names)
    names = [fill(drawable(name), 64) for name in names]
    look: dict[str, Any] = {"frameon": False, "labelcolor": INK, "fontsize": 8}
    if len(names) <= _MOST_INSIDE:
        box = axes.legend(axes.lines, blanks, **look)
    else:
        half = ceil(len(names) / 2)
        width = max(map(len, names[:half])) + max(map(len, names[half:]))
        n_columns = 2 if width <= 62 else 1
        n_rows = ceil(sum(1 + name.count("\n") for name in names) / n_columns)
        figure.set_figheight(figure.get_figheight() + 0.2 * n_rows)
        box = figure.legend(axes.lines, blanks, loc="outside lower center", ncols=n_columns, **look)
    # Names go in afterwards: Matplotlib would drop those that begin with an underscore.
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False, usetex=False)


def _style(pen: Pen) -> dict[str, Any]:
    dashes = (0, pen.dashes) if pen.dashes else "-"
    return {"color": pen.colour, "linewidth": pen.width, "linestyle": dashes}


def _scale_x(axes: Axes, x: np.ndarray) -> None:
    if is_logarithmic(x):
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        whole = bool(np.all(x % 1 == 0))
        axes.xaxis.set_major_locator(
            MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        )
    counts = x.size and x.max() >= 10_000
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if counts else "{x:,g}")
