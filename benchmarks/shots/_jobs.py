"""The jobs: a table, and a model with a four-qubit circuit."""

from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split

from qurious import VariationalClassifier


def digits(*wanted):
    X, y = datasets.load_digits(return_X_y=True)
    return X[np.isin(y, wanted)], y[np.isin(y, wanted)]


def _clusters():
    shape = {"n_informative": 3, "n_redundant": 5, "n_clusters_per_class": 1, "class_sep": 1.5}
    return datasets.make_classification(500, 10, n_classes=3, random_state=0, **shape)


_CANCER, WINE, IRIS = (
    partial(getattr(datasets, f"load_{name}"), return_X_y=True)
    for name in ("breast_cancer", "wine", "iris")
)
_SQUARED = partial(VariationalClassifier, loss="squared_error")

# The trainer's constants were chosen with these in view.
TUNING = {
    "Breast cancer, vqc": (_CANCER, _SQUARED("vqc")),
    "Digits 3 5, vqc": (partial(digits, 3, 5), _SQUARED("vqc")),
    "Digits 4 9, angle": (partial(digits, 4, 9), _SQUARED("angle", n_layers=4)),
    "Wine, zz": (WINE, VariationalClassifier("zz")),
}
# It was first run on these after its constants were fixed.
HELD_OUT = {
    "Digits 1 7, zz": (partial(digits, 1, 7), VariationalClassifier("zz")),
    "Digits 4 6 9, angle": (partial(digits, 4, 6, 9), VariationalClassifier("angle")),
    "Three clusters, vqc": (_clusters, VariationalClassifier("vqc")),
}
JOBS = TUNING | HELD_OUT


def split(load, seed):
    """X, X_test, y, y_test."""
    return train_test_split(*load(), test_size=0.4, random_state=seed)
