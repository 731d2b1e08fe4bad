"""A new model for each call, so that building and solving the circuit are timed too."""

from benchmarks.suites.hhl.problem import results, split
from qurious import HHLClassifier, Simulator


def prepare(rows, shots):
    X, X_test, y, y_test = split(rows)
    model = HHLClassifier(device=Simulator(shots=shots), random_state=0)
    return lambda: results(model.fit(X, y).decision_function(X_test), y_test)
