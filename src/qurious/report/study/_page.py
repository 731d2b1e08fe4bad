"""A study's figures and its page."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from qurious.report._page import render_page
from qurious.report._plots import COST_LABELS, Line, Pen, curve_figure, line_pen
from qurious.report.study._findings import Findings
from qurious.report.study._method import Method

_CEILING = "logistic with every label"


def study_figures(findings: Findings, legend: bool = False) -> dict[str, Figure]:
    """Accuracy against each cost that was spent, and the paired "difference" from random."""
    pens, figures = _pens(findings), {}
    for cost in findings.costs:
        spenders = (method for method in findings.methods if method.mean_cost[cost])
        lines = [_line(findings.name(method), method, cost, pens[method]) for method in spenders]
        figures[cost] = curve_figure(
            lines,
            x_label=COST_LABELS[cost],
            y_label="Held-out accuracy",
            references=_references(findings),
            percent=True,
            legend=legend,
        )
    lines = [
        Line(findings.name(method), gap.labels, 100 * gain, 100 * low, 100 * high, pens[method])
        for method, role, _, gap in findings.pairs
        if role == "random"
        for gain, low, high in [gap.curve]
    ]
    if lines:
        figures["difference"] = figure = curve_figure(
            lines, x_label="Labels", y_label="Gain over random (points)", legend=legend
        )
        figure.axes[0].axhline(0, color="black", linewidth=0.8)
    return figures


def study_report(
    *,
    title: str,
    findings: Sequence[Findings],
    n_runs: int,
    n_seeds: int,
    devices: Mapping[str, str],
    failures: Mapping[str, int],
    notes: Sequence[str] = (),
) -> str:
    """One HTML page. `devices` says what each really is; `failures` counts runs by their error."""
    return render_page(
        "study.html",
        title=title,
        parts_by_data=[
            (each, _pens(each), _references(each), study_figures(each)) for each in findings
        ],
        cost_labels=COST_LABELS,
        n_runs=n_runs,
        n_seeds=n_seeds,
        devices=devices,
        failures=failures,
        notes=notes,
    )


def _line(name: str, method: Method, cost: str, pen: Pen) -> Line:
    amounts, accuracy = method.mean_curve(cost)
    spent = amounts > 0  # a point at zero would rule out a logarithmic axis
    mean, low, high = (each[spent] for each in accuracy)
    return Line(name, amounts[spent], mean, low, high, pen, steps=cost != "labels")


def _references(findings: Findings) -> dict[str, float]:
    return {} if findings.ceiling is None else {_CEILING: findings.ceiling}


def _pens(findings: Findings) -> dict[Method, Pen]:
    """Random selection is a thin, dashed line in the colour of the method that it controls."""
    controls = {method: findings.rival(method, "random") for method in findings.methods}
    leading = [method for method in findings.methods if method not in controls.values()]
    pens = {method: line_pen(index) for index, method in enumerate(leading)}
    for index, method in enumerate(leading):
        if control := controls[method]:
            dashes = (4 - index % 3, 2, *pens[method].dashes)  # so that lines that coincide show
            pens.setdefault(control, Pen(pens[method].colour, dashes, 1.1))
    return pens
