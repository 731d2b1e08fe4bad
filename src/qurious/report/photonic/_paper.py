"""The page that sets the reproduction beside the paper."""

from collections.abc import Sequence
from itertools import product
from math import inf

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from qurious.report._bootstrap import over_seeds
from qurious.report._page import render_page
from qurious.report._plots import Line, curve_figure
from qurious.report.photonic._claims import ABBREVIATIONS, verdict
from qurious.report.photonic._comparison import ARMS, Comparison
from qurious.report.photonic._figures import Arc, EpochRoutes, arcs_figure, route_figure

_DEVICES = {"twin": "On the twin", "exact": "Without noise"}
_MODELS = ("vqc", "nevqc")


def paper_report(
    comparison: Comparison,
    arcs: Sequence[Arc],
    routes: Sequence[EpochRoutes],
    offset_error_deg: float,
) -> str:
    """Return the report on the photonic paper, as a page of HTML that needs no other file."""
    cells = {f"{m.upper()}, pattern {p}": (m, p) for m, p in product(_MODELS, comparison.patterns)}
    curves = {
        (_DEVICES[device], cost): {
            title: _curves(comparison, device, *cell, cost) for title, cell in cells.items()
        }
        for device, cost in product(_DEVICES, ("evaluations", "labels"))
    }
    route_figures = {}
    for each in routes:
        angles, u_shaped, shortest = each.epochs[0]
        for name, route, pen in (("the paper's", u_shaped, 1), ("ours", shortest, 0)):
            title = f"{each.model.upper()}, {name}: {route.seconds:.2f} s"
            route_figures[title] = route_figure(angles, route, pen)
    return render_page(
        "photonic_paper.html",
        title="Active learning on a photonic processor",
        comparison=comparison,
        verdict=verdict(comparison),
        abbreviations=ABBREVIATIONS,
        strict=Comparison(comparison.runs.query("device == 'twin'"), tolerance=0).rows,
        pattern_names=[f"Pattern {pattern}" for pattern in comparison.patterns],
        devices=_DEVICES,
        arms=ARMS,
        lines=[Line(name, (), ()) for name in ARMS.values()],
        curves=curves,
        arcs={t: arcs_figure([a for a in arcs if a[:2] == cell]) for t, cell in cells.items()},
        routes=routes,
        route_figures=route_figures,
        offset_error_deg=offset_error_deg,
        share=share_text,
    )


def share_text(percent: float, n_left_out: int = 0) -> str:
    """Return a percentage as text: "never" if it is infinite, and starred if it omits patterns."""
    return "never" if percent == inf else f"{percent:.{1 + (percent < 2)}f}{'*' * bool(n_left_out)}"


def _curves(comparison: Comparison, device: str, model: str, pattern: int, cost: str) -> Figure:
    lines = []
    for arm, name in ARMS.items():
        curves = comparison.curves(device, model, arm, pattern)
        if cost == "labels" and arm == "baseline":  # its end, as the level to match
            lines.append(Line(name, [1, 10], np.repeat(curves[:, -1, 4].mean(), 2)))
        else:
            spent = curves[..., int(cost == "evaluations")].mean(axis=0)
            lines.append(Line(name, spent, *over_seeds(curves[..., 4])))
    figure = curve_figure(lines, x_label=cost.capitalize(), y_label="Test accuracy", percent=True)
    figure.set_size_inches(3.9, 3.1)
    (axes,) = figure.axes
    if cost == "evaluations":
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter="{x:,g}", minor_locator=NullLocator())
    return figure
