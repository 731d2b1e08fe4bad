"""The accuracy of models that predict with noise, or after the device has drifted."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from qiskit.circuit import library
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from benchmarks._pages import publish
from benchmarks.mitigation._backends import fake
from qurious import KernelClassifier, Simulator, VariationalClassifier
from qurious.circuits import from_qiskit
from qurious.data import arc_pattern
from qurious.devices import PhotonicBench, QiskitDevice

N_TEST = 75


def split(load, seed):
    """Four principal components, from 0 to 1."""
    X, y = load(return_X_y=True)
    X = make_pipeline(StandardScaler(), PCA(4), MinMaxScaler()).fit_transform(X)
    return train_test_split(X, y, train_size=75, test_size=N_TEST, random_state=seed, stratify=y)


def zz_su2(entanglement, seed):
    """Qiskit's defaults with "full", and a much shallower circuit with "linear"."""
    encoding = library.zz_feature_map(4, entanglement=entanglement)
    layers = library.efficient_su2(4, reps=3 if entanglement == "full" else 1)
    return VariationalClassifier(from_qiskit(encoding.compose(layers)), random_state=seed)


def predictions(n_seeds, shots):
    """Trained exactly, and then scored on each device."""
    rows = []
    devices = [
        Simulator(),
        Simulator(shots=shots),
        QiskitDevice("fake_manila", shots=shots, mitigation=None),
        QiskitDevice("fake_manila", shots=shots),
    ]
    for load, entanglement in product(
        (load_breast_cancer, load_iris, load_wine), ("linear", "full")
    ):
        scores = []
        for seed in range(n_seeds):
            X, X_test, y, y_test = split(load, seed)
            model = zz_su2(entanglement, seed).fit(X, y)
            scores.append([model.set_params(device=d).score(X_test, y_test) for d in devices])
        name = load.__name__.removeprefix("load_").replace("_", " ")
        rows.append((name.capitalize(), entanglement, *_cells(scores)))
    columns = ["Data", "Entanglement", "Exact", "Shot noise alone", "Raw", "Mitigated"]
    note = f"Accuracy at {shots:,} shots, over {n_seeds} splits with {N_TEST} test rows."
    publish("hardware", "predictions", pd.DataFrame(rows, columns=columns), note)


def drift(n_seeds):
    """Trained on a device, and then scored before and after its errors change."""
    table = []
    for name, build, load in (
        ("kernel", KernelClassifier, load_iris),
        ("variational", VariationalClassifier, load_breast_cancer),
    ):
        rows = [_drifted_backend(build, load, seed) for seed in range(n_seeds)]
        table.append(("`fake_manila`", name, *_cells(rows)))
    builds = {name: partial(VariationalClassifier, name) for name in ("vqc", "nevqc")}
    for name, build in ({"kernel": KernelClassifier} | builds).items():
        rows = [_moved_plates(build, seed) for seed in range(n_seeds)]
        table.append(("Photonic twin", name, *_cells(rows)))
    columns = ["Device", "Model", "Before", "After, raw", "After, mitigated"]
    note = f"Accuracy, over {n_seeds} seeds."
    publish("hardware", "drift", pd.DataFrame(table, columns=columns), note)


def _drifted_backend(build, load, seed):
    X, X_test, y, y_test = split(load, seed)
    found = {}
    for mitigation in None, "auto":
        before, after = (
            QiskitDevice(fake("ManilaV2", each, relaxes=False), mitigation=mitigation)
            for each in (None, seed)
        )
        model = build(device=before, random_state=seed).fit(X, y)
        found[mitigation] = _scored(model, after, X_test, y_test)
    return _scored(model, before, X_test, y_test), found[None], found["auto"]


def _moved_plates(build, seed):
    """Every plate's zero is drawn again, within 8 degrees of where it should be."""
    X, y = arc_pattern(width=np.pi / 2, n=360, random_state=seed)
    before = PhotonicBench(offset_error_deg=8, random_state=seed)
    after = replace(before, build_seed=1000 + seed)
    model = build(device=before, random_state=seed).fit(X[:60], y[:60])
    benches = before, replace(after, mitigation=None), after
    return [_scored(model, bench, X[60:], y[60:]) for bench in benches]


def _scored(model, device, X, y):
    return model.set_params(device=device).score(X, y)


def _cells(rows):
    return [f"{mean:.3f}" for mean in np.mean(rows, axis=0)]
