"""The same least-squares problem in scikit-learn, with no circuit."""

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler

from benchmarks.suites.hhl.problem import results, split


def prepare(rows, shots):
    X, X_test, y, y_test = split(rows)

    def run():
        scaler = StandardScaler().fit(X)
        train, test = (scaler.transform(part).clip(-4, 4) for part in (X, X_test))
        alpha = np.linalg.norm(train - train.mean(axis=0), 2) ** 2 / 16
        return results(RidgeClassifier(alpha).fit(train, y).decision_function(test), y_test)

    return run
