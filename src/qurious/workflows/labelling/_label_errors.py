"""Find likely label errors: rows that a model trained on the others puts in another class."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

_N_FOLDS = 5
# A class of fewer rows is hardly learnt once one of them is left out.
_MIN_CLASS_SIZE = 3
# How many times likelier another class must be. Chosen rows lie near the decision boundary,
# where the model often disagrees a little with a correct label.
_MIN_ODDS = 3.0


class Doubt(NamedTuple):
    """A row whose `label` may be wrong, the class that the model suggests, and its probability.

    A label is doubted when a model that was trained without it finds another class more likely
    than not, and three times as likely. On a sampled device, or past 1,000 labels, nothing is
    trained again: the kernel model uses its leave-one-out scores, and otherwise the trained model
    judges, which finds fewer errors.
    """

    row: int
    label: str
    suggestion: str
    probability: float


def cross_validated_proba(model: Any, X: NDArray, y: NDArray) -> NDArray:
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


def leave_one_out_proba(model: Any, y: NDArray) -> NDArray | None:
    """The same with no further training, if the model has leave-one-out scores for `y`."""
    scores = np.asarray(getattr(model, "loo_decision_", ()))
    if len(scores) != len(y) or np.isnan(scores).any():
        return None
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    own = np.arange(len(y)), np.unique(y, return_inverse=True)[1]
    # Temperature scaling: the factor that makes the given labels likeliest.
    best = minimize_scalar(lambda k: -log_softmax(k * scores, axis=1)[own].sum(), bounds=(0, 20))
    return softmax(best.x * scores, axis=1)


def find_label_errors(rows: NDArray, y: NDArray, proba: NDArray) -> list[Doubt]:
    """The rows for which another class is far likelier than their own, worst first."""
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    own, best = proba[np.arange(len(y)), codes], proba.max(axis=1)
    doubted = (best > _MIN_ODDS * own) & (best > 0.5) & (counts[codes] >= _MIN_CLASS_SIZE)
    return [
        Doubt(int(rows[i]), str(y[i]), str(classes[proba[i].argmax()]), min(float(best[i]), 0.99))
        for i in np.argsort(own, kind="stable")
        if doubted[i]
    ]
