"""The CAR T-cell experiment over repeated splits: python -m benchmarks.car_t FOLDER

Every row is measured once, without its label, and each split then trains on those readings.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

from benchmarks._pages import add_publish, publish
from examples.car_t import projected_kernel, read
from qurious import ActiveLearner, Simulator
from qurious.devices import QiskitDevice

LABELS = (10, 20, 40, 80)


def measured(X, device, seed, shots):
    """A model that has read every row in one request."""
    model = projected_kernel(X.shape[1], device=device, train_shots=shots, random_state=seed)
    model.start_pool(X)
    model.update_pool(range(len(X)), np.arange(len(X)) % 2)  # placeholders, replaced in each split
    return model


def accuracies(model, y, splits):
    for train, test in splits:
        model.update_pool(train, y[train])
        yield np.mean(model.classes_[model.pool_proba(test).argmax(axis=1)] == y[test])


def compare(X, y, splits, options):
    classical = cross_val_score(SVC(C=3), X, y, cv=splits).mean()
    exact = np.mean([*accuracies(measured(X, None, 0, None), y, splits)])
    rows = [("Classical SVC", f"{classical:.3f}"), ("Projected kernel, exact", f"{exact:.3f}")]
    devices = {
        "With shot noise alone": lambda: Simulator(shots=options.shots),
        f"On `{options.backend}`": lambda: QiskitDevice(options.backend, shots=options.shots),
    }
    for name, make in devices.items():
        found = []
        for seed in range(options.seeds):
            model = measured(X, device := make(), seed, options.shots)
            found.append(np.mean([*accuracies(model, y, splits)]))
        cost = device.cost
        shown = f"{np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})"
        rows.append((name, shown, cost.shots, cost.jobs, cost.device_seconds / 60 or None))
    note = (
        f"Each sampled line is the mean and the range of {options.seeds} measurements of all the "
        f"rows. The circuit that is sent has a two-qubit depth of "
        f"{device.largest_circuit.two_qubit_depth}."
    )
    table = pd.DataFrame(rows, columns=["Model", "Accuracy", "Shots", "Jobs", "Minutes"])
    publish("hardware", "car-t", table, note)


def learning_curves(X, y, splits):
    """Held-out accuracy against labels, on the exact simulator, and for the SVC on random rows."""
    curves = {name: np.zeros((len(splits), len(LABELS))) for name in ("auto", "random", "SVC")}
    for k, (train, test) in enumerate(splits):
        for strategy in "auto", "random":
            learner = ActiveLearner(
                projected_kernel(X.shape[1]), strategy, batch_size=5, random_state=k
            )
            for _ in learner.start(X[train]).steps(y[train], max(LABELS)):
                later = np.array(LABELS) >= len(learner.queried_)
                curves[strategy][k, later] = learner.score(X[test], y[test])
        shuffled = np.random.default_rng(k).permutation(train)
        fits = (SVC(C=3).fit(X[shuffled[:n]], y[shuffled[:n]]) for n in LABELS)
        curves["SVC"][k] = [fit.score(X[test], y[test]) for fit in fits]
    names = "Projected kernel, active", "Projected kernel, random", "Classical SVC, random"
    means = [curve.mean(axis=0) for curve in curves.values()]
    table = pd.DataFrame(means, pd.Index(names, name="Labels"), LABELS).map("{:.3f}".format)
    publish("hardware", "car-t-labels", table, f"Held-out accuracy, over {len(splits)} splits.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--backend", default="fake_fez")
    parser.add_argument("--shots", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3, help="times that all the rows are measured")
    parser.add_argument("--labels", action="store_true", help="give the learning curves instead")
    add_publish(parser)
    options = parser.parse_args()
    X, X_test, y, y_test = read(options.folder)
    X, y = np.vstack([X, X_test]), np.r_[y, y_test]
    splits = [*RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0).split(X, y)]
    if options.labels:
        learning_curves(X, y, splits)
    else:
        compare(X, y, splits, options)


if __name__ == "__main__":
    main()
