"""The plots of a plate's long sweep."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qurious.report._plots import INK, blank_axes, line_pen

_STEPS_SHOWN = 100  # two periods of a half-wave plate's response


def sweep_figures(sweep: pd.DataFrame) -> dict[str, Figure]:
    """Return the plots of a plate's sweep, by their captions.

    `sweep` has the columns angle_deg, expected, measured and infidelity.
    """
    return {
        "Response at the start": _response(sweep.head(_STEPS_SHOWN)),
        "Response at the end": _response(sweep.tail(_STEPS_SHOWN)),
        "Infidelity of each step": _histogram(100 * sweep["infidelity"].dropna()),
        "Infidelity along the sweep": _drift(sweep),
    }


def _response(steps: pd.DataFrame) -> Figure:
    figure, axes = _against_angle("Share of H")
    axes.plot(steps["angle_deg"], steps["expected"], ":", color=INK, lw=1.2)
    axes.plot(steps["angle_deg"], steps["measured"], "o", ms=4, mfc="none", c=line_pen(0).colour)
    return figure


def _histogram(percent: pd.Series) -> Figure:
    figure, axes = blank_axes("Infidelity (%)", "Steps")
    axes.hist(percent, bins=40, color=line_pen(0).colour, log=True)
    axes.axvline(percent.mean(), color=INK, ls=":", lw=1.2)
    return figure


def _drift(sweep: pd.DataFrame) -> Figure:
    size = _STEPS_SHOWN * max(1, len(sweep) // 100 // _STEPS_SHOWN)
    means = sweep.groupby(np.arange(len(sweep)) // size).mean()
    figure, axes = _against_angle(f"Mean of {size:,} steps (%)")
    axes.plot(means["angle_deg"], 100 * means["infidelity"], ".-", color=line_pen(0).colour)
    axes.set_ylim(0, 1.3 * axes.get_ylim()[1])
    return figure


def _against_angle(y_label: str) -> tuple[Figure, Axes]:
    figure, axes = blank_axes("Plate angle (degrees)", y_label)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure, axes
