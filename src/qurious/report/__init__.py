"""Plots and self-contained HTML pages from results."""

from qurious.report._bootstrap import Interval, bootstrap
from qurious.report._learn import Curve, learn_report
from qurious.report._page import render_page
from qurious.report._plots import Line, curve_figure, figure_bytes

__all__ = [
    "Curve",
    "Interval",
    "Line",
    "bootstrap",
    "curve_figure",
    "figure_bytes",
    "learn_report",
    "render_page",
]
