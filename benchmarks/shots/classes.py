"""How far a default fit on shots ends behind an exact one, with three classes.

python -m benchmarks.shots.classes [--seeds 10] [--publish]
"""

import argparse
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks._pages import add_publish, publish
from benchmarks.shots._jobs import IRIS, WINE, digits, split
from benchmarks.shots._race import SHOTS
from qurious import Simulator, VariationalClassifier

_TABLES = {"Iris": IRIS, "Wine": WINE, "Digits 0 1 2": partial(digits, 0, 1, 2)}


def run(load, circuit, seed):
    """The exact accuracy, that of training and predicting on shots, and what training cost."""
    X, X_test, y, y_test = split(load, seed)
    exact, sampled = (
        VariationalClassifier(circuit, device=Simulator(shots=shots), random_state=seed).fit(X, y)
        for shots in (None, SHOTS)
    )
    scores = exact.score(X_test, y_test), sampled.score(X_test, y_test)
    return *scores, sampled.cost_.shots, sampled.cost_.circuits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    add_publish(parser)
    seeds, rows = range(parser.parse_args().seeds), []
    for (name, load), circuit in product(_TABLES.items(), ["zz", "amplitude", "vqc"]):
        runs = np.array([run(load, circuit, seed) for seed in seeds])
        exact, sampled = 100 * runs[:, :2].mean(axis=0)
        costs = np.median(runs[:, 2:], axis=0)
        rows.append([f"{name}, {circuit}", exact, sampled, round(exact - sampled, 1), *costs])
    columns = ["Job", "Exact, %", "On shots, %", "Points behind", "Shots", "Circuits"]
    table = pd.DataFrame(rows, columns=columns)
    gaps = table["Points behind"]
    note = (
        f"Over {len(seeds)} splits, the mean gap is {gaps.mean():.1f} points, and "
        f"{(gaps <= 2).sum()} of the {len(gaps)} jobs end within 2."
    )
    publish("shots", "classes", table, note)


main()
