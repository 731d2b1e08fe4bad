"""The classical yardstick."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.utils.class_weight import compute_sample_weight

from qurious.workflows._split import Split

_RIDGES = np.logspace(-3, 3, 13)


def baseline_model(data: Split, class_weight: Any = None) -> Any:
    """A linear model for `data.scaled`. Its ridge, for a number, is chosen by leave-one-out."""
    if data.numeric:
        return RidgeCV(_RIDGES)
    return LogisticRegression(max_iter=1000, class_weight=class_weight)


def baseline_predictions(data: Split, rows: NDArray[np.intp], class_weight: Any = None) -> NDArray:
    """Predict the held-out rows by logistic or ridge regression, given the labels of `rows`."""
    if data.numeric:
        X, y = data.scaled, data.y[rows]
        if len(rows) < 2:
            return np.full(len(data.held_out), y[0])
        return baseline_model(data).fit(X[rows], y).predict(X[data.held_out])
    codes, classes = pd.factorize(data.y[rows], sort=True)
    guesses = np.zeros(len(data.held_out), dtype=int)
    if len(classes) > 1:
        X, weights = data.scaled, compute_sample_weight(class_weight, data.y[rows])
        with warnings.catch_warnings():  # few labels of many classes are no numeric target
            warnings.filterwarnings("ignore", "The number of unique classes")
            model = baseline_model(data).fit(X[rows], codes, sample_weight=weights)
        guesses = model.predict(X[data.held_out])
    return classes[guesses]
