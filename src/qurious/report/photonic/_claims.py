"""The savings that the paper claims, beside those of its own methods on the twin."""

from collections.abc import Sequence
from math import inf

import numpy as np
from numpy.typing import NDArray

from qurious.report._bootstrap import LEAST_SEEDS
from qurious.report._verdict import Check, Verdict
from qurious.report.photonic._comparison import TABLE_1, Comparison, mean_of_matched

#: What each of the paper's abbreviations stands for.
ABBREVIATIONS = {
    "VQC": "variational quantum classifier, of one qubit",
    "NEVQC": "nonlinearity-enhanced VQC, of two qubits",
    "USAMP": "uncertainty sampling",
    "QBC": "query by committee",
}
_CLAIM = (
    "Ding et al. claim that active learning matches the accuracy of ordinary training with up to "
    "85% fewer labels and 91.6% fewer evaluations."
)
_COSTS = "labels", "evaluations"
_MODELS, _STRATEGIES = ("vqc", "nevqc"), ("usamp", "qbc")
_ONE_LABEL = 5  # in percent of the pool
_SLACK = 2 * _ONE_LABEL  # since each of the paper's cells is a single run


def verdict(comparison: Comparison) -> Verdict:
    """Return the paper's savings beside the twin's, counted to the first match as in the paper."""
    ours = {model: _cells(comparison, model, _STRATEGIES) for model in _MODELS}
    paper = {model: np.vstack([TABLE_1[model, arm] for arm in _STRATEGIES]) for model in _MODELS}
    best = [np.vstack([*side.values()]).min(axis=0) for side in (paper, ours)]
    costs = {"in the best case": best}
    for model in _MODELS:
        means = [mean_of_matched(side[model].T) for side in (paper, ours)]
        costs[f"by {model.upper()}, on average"] = means
    checks = [
        Check(
            f"{name.capitalize()} saved {where}",
            _saved(theirs),
            _saved(own),
            bool(own <= theirs + _SLACK),
        )
        for where, sides in costs.items()
        for name, theirs, own in zip(_COSTS, *sides, strict=True)
    ]
    method = (
        f"A check holds unless our saving is over {_SLACK} points below the paper's. Its figures "
        "come from its Table 1. Ours are medians over seeds of its own methods, counted its way."
    )
    remarks = [_control(comparison), method]
    if comparison.n_seeds < LEAST_SEEDS:
        remarks.append(f"With fewer than {LEAST_SEEDS} seeds, this verdict may be luck.")
    return Verdict(_CLAIM, checks, remarks)


def _control(comparison: Comparison) -> str:
    """What labels drawn at random save, beside those that the paper's strategies choose."""
    chosen, at_random = (
        np.array([mean_of_matched(_cells(comparison, model, arms)[:, 0]) for model in _MODELS])
        for arms in (_STRATEGIES, ["random"])
    )
    savings = (" and ".join(map(_saved, costs)) for costs in (at_random, chosen))
    finding = (
        "The paper has no random control. For VQC and NEVQC, random selection saves {} of the "
        "labels, where its strategies save {}."
    ).format(*savings)
    if np.all(at_random <= chosen + _ONE_LABEL):
        finding += " So by the paper's measure, choosing the labels adds little to using few."
    return finding


def _cells(comparison: Comparison, model: str, arms: Sequence[str]) -> NDArray:
    """The twin's (labels, evaluations) for each of these arms on each pattern."""
    return np.array(
        [
            [row.percent[measure].estimate for measure in ("first_labels", "as_paper")]
            for row in comparison.rows
            if (row.device, row.model) == ("twin", model) and row.arm in arms and row.pattern
        ]
    )


def _saved(percent: float) -> str:
    return "nothing" if percent == inf else f"{100 - percent:.1f}%"
