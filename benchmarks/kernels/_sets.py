"""The tables, and their splits."""

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split

from benchmarks._real_tables import real_tables

MOST_TRAINED, MOST_HELD_OUT = 500, 200
# The sets on which the defaults were chosen.
TUNED = ("iris", "wine", "cancer", "digits", "moons")
TUNED += ("banknote_authentication", "glass", "ionosphere", "sonar")
_REPEATS = ("iris.arff", "credit.csv")  # of iris and credit-g


def _digits(*wanted):
    X, y = datasets.load_digits(return_X_y=True)
    return X[np.isin(y, wanted)], y[np.isin(y, wanted)]


def _halved(X, y):
    return X, y > np.median(y)


def load_sets(folder, only):
    """Each set's rows and classes by its name, with the `TUNED` ones first."""
    sets = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "moons": datasets.make_moons(600, noise=0.2, random_state=0),
        "diabetes": _halved(*datasets.load_diabetes(return_X_y=True)),
        "digits-4-7-9": _digits(4, 7, 9),
        "circles": datasets.make_circles(600, noise=0.15, factor=0.5, random_state=0),
        "friedman": _halved(*datasets.make_friedman1(800, noise=1, random_state=0)),
        "hastie": datasets.make_hastie_10_2(800, random_state=0),
    }
    for file, table in (real_tables(folder) if folder else {}).items():
        if file not in _REPEATS:
            sets[file.split(".")[0]] = table.features()[0], table.y
    names = sorted(only or sets, key=lambda name: name not in TUNED)
    return {name: sets[name] for name in names}


def splits(X, y, n_seeds):
    """Training rows and labels, then held-out rows and labels."""
    y, size = np.unique(y, return_inverse=True)[1], min(int(0.6 * len(y)), MOST_TRAINED)
    for seed in range(n_seeds):
        A, B, a, b = train_test_split(X, y, train_size=size, random_state=seed)
        yield A, a, B[:MOST_HELD_OUT], b[:MOST_HELD_OUT]
