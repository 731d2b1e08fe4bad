"""The classical yardstick."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from qurious.models import Scaler
from qurious.workflows._split import Split


def scaled_features(data: Split) -> NDArray:
    """Real features, scaled from the whole pool just as the quantum models scale theirs."""
    X = np.hstack([data.X.real, data.X.imag]) if np.iscomplexobj(data.X) else data.X
    return Scaler.fit(X[data.pool])(X)


def logistic_predictions(data: Split, rows: NDArray[np.intp]) -> NDArray:
    """Predict the held-out rows by logistic regression, given the labels of `rows`."""
    codes, classes = pd.factorize(data.y[rows], sort=True)
    guesses = np.zeros(len(data.held_out), dtype=int)
    if len(classes) > 1:
        X = scaled_features(data)
        guesses = LogisticRegression(max_iter=1000).fit(X[rows], codes).predict(X[data.held_out])
    return classes[guesses]
