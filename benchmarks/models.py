"""The accuracy of the variational and HHL classifiers, beside classical models."""

from argparse import ArgumentParser

import numpy as np
import pandas as pd
from qiskit.circuit.library import efficient_su2, pauli_feature_map, real_amplitudes, zz_feature_map
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from benchmarks._pages import add_publish, publish
from benchmarks._real_tables import real_tables
from qurious import HHLClassifier, Simulator, VariationalClassifier
from qurious.circuits import from_qiskit
from qurious.models import Scaler

SEEDS = range(100, 110)  # the defaults were chosen on splits with lower seeds
MOST_TRAINED, MOST_TESTED, HHL_ROWS = 600, 300, 31
# Public tables that were looked at while the defaults were chosen, and others that were not.
TUNED_ON = ["banknote_authentication.csv", "glass.data", "ionosphere.csv", "sonar.csv"]
OTHERS = [
    "breast-cancer.csv",
    "credit-g.arff",
    "ecoli.data",
    "heart_scale",
    "oil-spill.csv",
    "pima-indians-diabetes.csv",
    "vote.arff",
    "winequality-red.csv",
]

_DIGITS = datasets.load_digits(return_X_y=True)
TABLES = {
    "Iris": datasets.load_iris(return_X_y=True),
    "Wine": datasets.load_wine(return_X_y=True),
    "Breast cancer": datasets.load_breast_cancer(return_X_y=True),
    "Digits 3 and 8": [part[np.isin(_DIGITS[1], [3, 8])] for part in _DIGITS],
    "Digits 0 to 4": [part[_DIGITS[1] < 5] for part in _DIGITS],
}
SHAPES = {
    "Moons": datasets.make_moons(300, noise=0.12, random_state=1),
    "Circles": datasets.make_circles(300, noise=0.08, factor=0.5, random_state=1),
}
MODELS = {
    "Variational": lambda seed: VariationalClassifier(random_state=seed),
    "Not entangled": lambda seed: VariationalClassifier(entangle=False, random_state=seed),
    "HHL": lambda _: HHLClassifier(),
    "Logistic regression": lambda _: make_pipeline(StandardScaler(), LogisticRegression()),
    "RBF SVC": lambda _: make_pipeline(StandardScaler(), SVC()),
}
CIRCUITS = {
    "ZZ, EfficientSU2": lambda n: zz_feature_map(n).compose(efficient_su2(n)),
    "ZZ, RealAmplitudes": lambda n: zz_feature_map(n).compose(real_amplitudes(n)),
    "Y and ZZ, EfficientSU2": lambda n: pauli_feature_map(n, 1, paulis=["Y", "ZZ"]).compose(
        efficient_su2(n)
    ),
}


def splits(X, y, n_trained=None):
    n_trained = n_trained or min(int(0.6 * len(y)), MOST_TRAINED)
    for seed in SEEDS:
        A, B, a, b = train_test_split(X, y, train_size=n_trained, stratify=y, random_state=seed)
        yield seed, A, a, B[:MOST_TESTED], b[:MOST_TESTED]


def public(folder, names):
    found = real_tables(folder, names) if folder else {}
    return {name: (dataset.features()[0], dataset.y) for name, dataset in found.items()}


def accuracy(block, sets):
    rows = {}
    for name, data in sets.items():
        scores = [
            [make(seed).fit(X, y).score(X_test, y_test) for make in MODELS.values()]
            for seed, X, y, X_test, y_test in splits(*data)
        ]
        rows[name] = 100 * np.mean(scores, axis=0)
    table = pd.DataFrame.from_dict(rows, "index", columns=list(MODELS)).rename_axis("Table")
    table.loc["Mean"] = table.mean()
    publish("models", block, table.map("{:.1f}".format))


def input_scale():
    sets = SHAPES | {"Iris": TABLES["Iris"]}
    for name, n in ("Breast cancer", 4), ("Wine", 3):
        X, y = TABLES[name]
        sets[f"{name}, {n} components"] = PCA(n).fit_transform(scale(X)), y

    def cell(circuit, data):
        scores = []
        for seed, X, y, X_test, y_test in splits(*data):
            standard, model = Scaler.fit(X), VariationalClassifier(circuit, random_state=seed)
            chosen = model.fit(X, y).score(X_test, y_test)
            model.set_params(scale=False).fit(standard(X), y)
            scores.append([chosen, model.score(standard(X_test), y_test)])
        return "{:.0f} ({:.0f})".format(*100 * np.mean(scores, axis=0))

    columns = {
        title: {name: cell(from_qiskit(build(X.shape[1])), (X, y)) for name, (X, y) in sets.items()}
        for title, build in CIRCUITS.items()
    }
    publish("models", "scale", pd.DataFrame(columns).rename_axis("Table"))


def hhl_shots():
    def figures(seed, X, y, X_test, y_test):
        model, device = HHLClassifier().fit(X, y), Simulator(shots=1024)
        values, found = model.exact_decision_function(X_test), model.predict(X_test)
        solved = model.classes_[values.argmax(axis=1) if values.ndim == 2 else 1 * (values > 0)]
        sampled = HHLClassifier(device=device, random_state=seed).fit(X, y).predict(X_test)
        logistic = MODELS["Logistic regression"](seed).fit(X, y).predict(X_test)
        return {
            "Agrees with the solve": 100 * np.mean(found == solved),
            "Agrees, from shots": 100 * np.mean(sampled == solved),
            "Accuracy": 100 * np.mean(found == y_test),
            "Accuracy, from shots": 100 * np.mean(sampled == y_test),
            "Logistic regression": 100 * np.mean(logistic == y_test),
            "Shots a prediction": device.cost.shots / len(X_test),
        }

    rows = {
        name: pd.DataFrame([figures(*split) for split in splits(*data, HHL_ROWS)]).mean()
        for name, data in TABLES.items()
    }
    publish("models", "shots", pd.DataFrame(rows).T.rename_axis("Table"))


def hhl_sizes():
    rows = []
    for n_rows, width in (7, 3), (31, 3), (31, 15), (31, 63), (127, 15), (300, 15), (1023, 15):
        y = np.arange(n_rows) % 2
        X = np.random.default_rng(0).normal(size=(n_rows, width)) + y[:, None]
        model = HHLClassifier().fit(X, y)
        needs = model.resources_
        figures = needs.qubits, needs.gates, model.success_probability_
        rows.append([n_rows, width, *figures, needs.least_shots, needs.most_shots])
    heads = ["Rows", "Columns", "Qubits", "Gates", "Success", "Fewest shots", "Most shots"]
    publish("models", "sizes", pd.DataFrame(rows, columns=heads))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tables", metavar="FOLDER", help="where the public tables are")
    add_publish(parser)
    folder = parser.parse_args().tables
    accuracy("tuned", TABLES | SHAPES | public(folder, TUNED_ON))
    if folder:
        accuracy("others", public(folder, OTHERS))
    input_scale()
    hhl_shots()
    hhl_sizes()


if __name__ == "__main__":
    main()
