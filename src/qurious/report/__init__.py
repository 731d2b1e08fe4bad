"""Scores, intervals and plots, and the self-contained pages that show them."""

from typing import TYPE_CHECKING

from qurious._lazy import lazy_names
from qurious.report._metrics import ACCURACY, R2, Metric
from qurious.report._residuals import Residuals
from qurious.report._scores import Confusion, wilson_interval
from qurious.report._verdict import Verdict

if TYPE_CHECKING:
    from qurious.report._bootstrap import Interval, bootstrap
    from qurious.report._charts import cost_chart, residual_charts
    from qurious.report._diagram import phase_diagram
    from qurious.report._lines import Line
    from qurious.report._page import render_page
    from qurious.report._plots import cost_figure, curve_figure, figure_bytes

__all__ = [
    "ACCURACY",
    "R2",
    "Confusion",
    "Interval",
    "Line",
    "Metric",
    "Residuals",
    "Verdict",
    "bootstrap",
    "cost_chart",
    "cost_figure",
    "curve_figure",
    "figure_bytes",
    "phase_diagram",
    "render_page",
    "residual_charts",
    "wilson_interval",
]

__getattr__ = lazy_names(__name__)
