"""Print the tables of docs/hhl.md: `python -m benchmarks.suites.hhl.figures`."""

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qurious import HHLClassifier, Simulator

# The default gamma was chosen on other splits of these sets, with seeds below 100.
SEEDS = range(100, 110)
MOST_TESTED = 300


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def one_split(X: np.ndarray, y: np.ndarray, seed: int) -> list[float]:
    X, X_test, y, y_test = train_test_split(X, y, train_size=31, stratify=y, random_state=seed)
    X_test, y_test, device = X_test[:MOST_TESTED], y_test[:MOST_TESTED], Simulator(shots=1024)
    model = HHLClassifier().fit(X, y)
    values, found = model.exact_decision_function(X_test), model.predict(X_test)
    exact = model.classes_[values.argmax(axis=1) if values.ndim == 2 else (values > 0).astype(int)]
    sampled = HHLClassifier(device=device, random_state=seed).fit(X, y).predict(X_test)
    logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y).predict(X_test)
    pairs = (found, exact), (sampled, exact), (found, y_test), (sampled, y_test), (logistic, y_test)
    return [*(np.mean(a == b) for a, b in pairs), device.cost.shots / len(X_test)]


def accuracy() -> None:
    digits = datasets.load_digits(return_X_y=True)
    for name, (X, y) in {
        "Iris": datasets.load_iris(return_X_y=True),
        "Wine": datasets.load_wine(return_X_y=True),
        "Breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "Digits 3 and 8": [part[np.isin(digits[1], [3, 8])] for part in digits],
        "All ten digits": digits,
    }.items():
        *shares, shots = np.mean([one_split(X, y, seed) for seed in SEEDS], axis=0)
        row(name, *(f"{share:.1%}" for share in shares), f"{round(shots, -3):,.0f}")


def growth() -> None:
    sizes = [(7, 3), (31, 3), (31, 15), (31, 63), (127, 15), (300, 15), (1023, 15)]
    for n_rows, width in sizes:
        rng = np.random.default_rng(0)
        y = np.arange(n_rows) % 2
        model = HHLClassifier().fit(rng.normal(size=(n_rows, width)) + y[:, None], y)
        needs = model.resources_
        shots = f"{needs.least_shots:,} to {needs.most_shots:,}"
        row(n_rows, width, needs.qubits, needs.gates, f"{model.success_probability_:.2f}", shots)


if __name__ == "__main__":
    accuracy()
    print()
    growth()
