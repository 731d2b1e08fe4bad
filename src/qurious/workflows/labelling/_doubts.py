"""Find labels that the other labels argue against."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

_N_FOLDS = 5
_FEWEST_IN_CLASS = 3
# Chosen questions lie near the boundary, where mild disagreement is the rule.
_ODDS = 3.0


class Doubt(NamedTuple):
    """A row whose `label` the model would replace with `suggestion`, given its probability."""

    row: int
    label: str
    suggestion: str
    probability: float


def held_out_proba(model: Any, X: NDArray, y: NDArray) -> NDArray:
    """Each row's probabilities from a copy of `model` that was not trained on it."""
    from sklearn.base import clone  # slow, and not needed to refuse a mistake

    classes, codes = np.unique(y, return_inverse=True)
    folds = np.empty(len(y), int)
    folds[np.argsort(codes, kind="stable")] = np.arange(len(y)) % _N_FOLDS
    proba = np.zeros((len(y), len(classes)))
    for fold in np.unique(folds):
        out = folds == fold
        if len(set(codes[~out])) > 1:
            fitted = clone(model).fit(X[~out], codes[~out])
            proba[np.ix_(out, fitted.classes_)] = fitted.predict_proba(X[out])
    return proba


def left_out_proba(model: Any, y: NDArray) -> NDArray | None:
    """The same for nothing, from a model that keeps leave-one-out scores of just these labels."""
    scores = np.asarray(getattr(model, "loo_decision_", ()))
    if len(scores) != len(y) or np.isnan(scores).any():
        return None
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    own = np.arange(len(y)), np.unique(y, return_inverse=True)[1]
    best = minimize_scalar(lambda k: -log_softmax(k * scores, axis=1)[own].sum(), bounds=(0, 20))
    return softmax(best.x * scores, axis=1)


def find_doubts(rows: NDArray, y: NDArray, proba: NDArray) -> list[Doubt]:
    """The rows for which another class is far likelier than their own, worst first."""
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    own, best = proba[np.arange(len(y)), codes], proba.max(axis=1)
    doubted = (best > _ODDS * own) & (best > 0.5) & (counts[codes] >= _FEWEST_IN_CLASS)
    return [
        Doubt(int(rows[i]), str(y[i]), str(classes[proba[i].argmax()]), min(float(best[i]), 0.99))
        for i in np.argsort(own, kind="stable")
        if doubted[i]
    ]
