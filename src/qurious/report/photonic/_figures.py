"""The paper's kinds of plot that are not plain curves: decision arcs and stage routes."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from qurious.devices.photonic import Route
from qurious.report._plots import INK, RULE, blank_axes, line_pen
from qurious.report.photonic._comparison import ARMS


class Arc(NamedTuple):
    """How one run ended: the angles of the test rows that it called +1, and of those labelled."""

    model: str
    pattern: int
    width: float
    arm: str
    positive: NDArray
    labelled: NDArray


class EpochRoutes(NamedTuple):
    """Some epochs of one model, each as its plates' angles, the paper's route, and ours."""

    model: str
    epochs: Sequence[tuple[NDArray, Route, Route]]

    @property
    def means(self) -> dict[str, dict[str, float]]:
        """The mean time and travel of each kind of route."""
        _, u_shaped, shortest = zip(*self.epochs, strict=True)
        return {
            name: {
                unit: fmean(getattr(r, unit) for r in routes) for unit in ("seconds", "travel_deg")
            }
            for name, routes in [("u", u_shaped), ("shortest", shortest)]
        }


def arcs_figure(arcs: Sequence[Arc]) -> Figure:
    """A ring for each arm, coloured where it says +1, over the true arc's wedge."""
    figure, axes = blank_axes(size=(5.0, 2.7))
    half_turn = np.linspace(0, np.pi, 91)

    def around(angles: NDArray, radius: float) -> tuple[NDArray, NDArray]:
        return radius * np.cos(angles), radius * np.sin(angles)

    wedge = around(np.pi / 2 + arcs[0].width * np.linspace(-0.5, 0.5, 46), 1.07)
    axes.fill(*np.pad(wedge, [(0, 0), (1, 1)]), facecolor="#f1f2f7", edgecolor=INK, ls=":", lw=1)
    for arc in arcs:
        place = list(ARMS).index(arc.arm)
        radius, colour = 1 - 0.105 * place, line_pen(place).colour
        axes.plot(*around(half_turn, radius), color=RULE, lw=6)
        axes.plot(*around(arc.positive, radius), "o", color=colour, ms=6, mew=0)
        axes.plot(*around(arc.labelled, radius), "o", color="white", mec=INK, ms=3.5, mew=0.7)
    axes.set(aspect="equal", xlim=(-1.1, 1.1), ylim=(-0.04, 1.1))
    axes.set_axis_off()
    return figure


def route_figure(angles_deg: NDArray, route: Route, pen: int) -> Figure:
    """The way that the stages really turn, so a step past a period leaves the first 90 degrees."""
    turns = np.cumsum(route.turns_deg, axis=0)
    path = (angles_deg[route.order[0]] + turns - turns[0]).T
    axes: Any
    figure, axes = blank_axes("Data plate (degrees)", "Weight plate (degrees)")
    if len(path) == 3:
        axes.remove()
        axes = figure.add_subplot(projection="3d")
        axes.set(xlabel="Data plate", ylabel="Weight plate", zlabel="Filter plate")
        axes.locator_params(nbins=4)
        axes.tick_params(labelcolor=INK, labelsize=8, pad=0)
        axes.set_box_aspect((1.8, 1, 1), zoom=0.92)
    axes.plot(*path, marker="o", ms=3, lw=1.2, color=line_pen(pen).colour)
    axes.plot(*path[:, :1], marker="s", ms=7, color=INK)
    return figure
