"""The pages of a plate's long sweep and of a search for zeros."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qurious.devices import Cost
from qurious.devices.photonic import Zero
from qurious.report._page import render_page
from qurious.report._plots import line_pen
from qurious.report.photonic._figures import INK, blank_figure, dress

_STEPS_SHOWN = 100


def sweep_report(
    sweep: pd.DataFrame, plate: str, device: str, cost: Cost, travel_deg: float
) -> str:
    """`sweep` has the columns angle_deg, expected, measured and infidelity."""
    figures = {
        "Response at the start": _response(sweep.head(_STEPS_SHOWN)),
        "Response at the end": _response(sweep.tail(_STEPS_SHOWN)),
        "Infidelity of each step": _histogram(100 * sweep["infidelity"].dropna()),
        "Infidelity along the sweep": _drift(sweep),
    }
    return render_page(
        "photonic_calibration.html",
        title=f"Sweep of the plate {plate!r}",
        device=device,
        cost=cost,
        travel_deg=travel_deg,
        zeros=(),
        notes=(),
        fidelity=1 - sweep["infidelity"].mean(),
        figures=figures,
    )


def zeros_report(
    zeros: Sequence[Zero], device: str, cost: Cost, travel_deg: float, notes: Sequence[str]
) -> str:
    return render_page(
        "photonic_calibration.html",
        title="Zeros of the plates",
        device=device,
        cost=cost,
        travel_deg=travel_deg,
        figures={},
        zeros=zeros,
        notes=notes,
    )


def _response(steps: pd.DataFrame) -> Figure:
    axes = (figure := blank_figure()).add_subplot()
    axes.plot(steps["angle_deg"], steps["expected"], ":", color=INK, lw=1.2)
    axes.plot(steps["angle_deg"], steps["measured"], "o", ms=4, mfc="none", c=line_pen(0).colour)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    dress(axes, "Plate angle (degrees)", "Share of H")
    return figure


def _histogram(percent: pd.Series) -> Figure:
    axes = (figure := blank_figure()).add_subplot()
    axes.hist(percent, bins=40, color=line_pen(0).colour, log=True)
    axes.axvline(percent.mean(), color=INK, ls=":", lw=1.2)
    dress(axes, "Infidelity (%)", "Steps")
    return figure


def _drift(sweep: pd.DataFrame) -> Figure:
    axes = (figure := blank_figure()).add_subplot()
    size = _STEPS_SHOWN * max(1, len(sweep) // 100 // _STEPS_SHOWN)
    means = sweep.groupby(np.arange(len(sweep)) // size).mean()
    axes.plot(means["angle_deg"], 100 * means["infidelity"], ".-", color=line_pen(0).colour)
    axes.set_ylim(0, 1.3 * axes.get_ylim()[1])
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    dress(axes, "Plate angle (degrees)", f"Mean of {size:,} steps (%)")
    return figure
