"""The kernel classifier's accuracy, and what it spends on a sampled device."""

import resource
import time
import warnings
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks._pages import add_publish, number, publish
from benchmarks.kernels import _peers
from benchmarks.kernels._sets import TUNED, load_sets, splits
from qurious import Budget, KernelClassifier, Simulator
from qurious.circuits import zz_encoding
from qurious.errors import BudgetExceededError, ConcentrationWarning

SHOTS, TOLERANCE, BUDGET_STEP = 1024, 0.02, 3
# From the number of columns to the model's options.
METHODS = {"Tomography": lambda _: {}, "Overlaps": lambda _: {"method": "overlap"}}
CIRCUITS = METHODS | {
    "ZZ on 4": lambda _: {"encoding": "zz"},
    "ZZ on 8": lambda _: {"encoding": "zz", "n_qubits": 8},
    "Deep ZZ": lambda width: {"encoding": zz_encoding(min(width, 4))},
}


def accuracy(sets, n_seeds):
    """Held-out accuracy on the exact simulator."""
    models = {
        "RBF SVC": make_pipeline(StandardScaler(), SVC()),
        "Fidelity": KernelClassifier(),
        "No entanglement": KernelClassifier(entangle=False),
        "Projected": KernelClassifier("projected"),
        "Linear": KernelClassifier("linear"),
    }

    def scores(X, y):
        data = list(splits(X, y, n_seeds))
        return {
            name: 100 * np.mean([model.fit(A, a).score(B, b) for A, a, B, b in data])
            for name, model in models.items()
        }

    table = _by_set(sets, scores)
    means = ", ".join(f"{name} {mean:.1f}" for name, mean in table.mean().items())
    publish("kernels", "accuracy", table, f"Means over the sets: {means}. {n_seeds} splits a set.")


def shots(sets, n_seeds):
    """Every default on a sampled simulator, against the full Gram matrix at 1,024 shots."""

    def figures(X, y):
        data, found = list(splits(X, y, n_seeds)), {}
        n, n_new = len(data[0][0]), len(data[0][2])
        for name, options in CIRCUITS.items():
            score, circuits, to_fit, to_predict = _sampled(data, options(X.shape[1]))
            found["loss", name] = 100 * (_exact(data, options(X.shape[1])) - score)
            found["circuits", name] = n * (n - 1) / 2 / circuits
            found["fit", name] = SHOTS * n * (n - 1) / 2 / to_fit
            found["predict", name] = SHOTS * n * n_new / to_predict
        return found

    table = _by_set(sets, figures)
    loss, fit = table["loss"].round(1) + 0, table["fit"]
    is_met, later = (loss <= 100 * TOLERANCE) & (fit >= 100), ~table.index.str.endswith("(tuned)")
    summary = {
        "Mean points lost": loss.mean().map("{:.1f}".format),
        "Most points lost": loss.max().map("{:.1f}".format),
        "Times fewer shots to fit": fit.apply(_span),
        "Times fewer circuits to fit": table["circuits"].apply(_span),
        "Times fewer shots to predict": table["predict"].apply(_span),
        "Tuned sets on target": is_met[~later].sum().map(f"{{}} of {(~later).sum()}".format),
        "Later sets on target": is_met[later].sum().map(f"{{}} of {later.sum()}".format),
    }
    note = f"A range is over the sets, with its geometric mean first. {n_seeds} splits a set."
    publish("kernels", "shots", pd.DataFrame(summary).T.rename_axis("Figure"), note)
    cells = loss.map("{:.1f}".format) + " / " + fit.map(number) + " / "
    publish("kernels", "shots-by-set", cells + table["predict"].map(number))


def peers(sets, n_seeds):
    """The fewest shots to come within two points of exact, for every method, in hindsight."""

    def fewest(X, y):
        data = list(splits(X, y, n_seeds))
        wanted, problems = _exact(data, {}) - TOLERANCE, []
        for A, a, B, b in data:
            kernel = KernelClassifier().fit(A, a).kernel_
            problems.append((kernel(A), a, kernel(B, A), b))
        found = {"Full Gram": _peers.full_gram(problems, wanted)}
        found["Nystroem"] = _peers.nystroem(problems, wanted, 4 * found["Full Gram"])
        for name, options in METHODS.items():
            found[name], found[f"{name}, default"] = _fewest(data, options(None), wanted)
        return found

    table, sentences = _by_set(sets, fewest), []
    best = table[["Full Gram", "Nystroem"]].min(axis=1)
    for name in METHODS:
        tuned, default = (_span((best / table[c]).dropna()) for c in (name, f"{name}, default"))
        sentences.append(
            f"{name}: the better peer takes {tuned} times our shots in hindsight, and {default} "
            f"times those of our default. We arrive on {table[name].count()} of {len(table)} sets."
        )
    sentences.append(f"A peer arrives on {best.count()}. {n_seeds} splits a set.")
    publish("kernels", "peers", table, " ".join(sentences))


def rows(*_):
    """One exact fit to 100,000 rows."""
    X, y = make_classification(105_000, 30, n_informative=10, random_state=0)
    start = time.process_time()
    model = KernelClassifier().fit(X[:100_000], y[:100_000])
    found = {"Rows": 100_000, "Columns": 30, "CPU seconds": time.process_time() - start}
    found["Accuracy"] = 100 * model.score(X[100_000:], y[100_000:])
    found["Peak GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux gives kB
    publish("kernels", "rows", pd.DataFrame([found]))


def _exact(data, options):
    return np.mean([KernelClassifier(**options).fit(A, a).score(B, b) for A, a, B, b in data])


def _sampled(data, options):
    """The mean accuracy, circuits and shots to fit, and shots to predict."""
    found = []
    for seed, (A, a, B, b) in enumerate(data):
        device = Simulator(shots=SHOTS)
        model = KernelClassifier(device=device, random_state=seed, **options).fit(A, a)
        score, cost = model.score(B, b), model.cost_
        found.append([score, cost.circuits, cost.shots, device.cost.shots - cost.shots])
    return np.mean(found, axis=0)


def _fewest(data, options, wanted):
    """Lower the budget until the accuracy falls short. Also returns the default's shots."""
    score, _, default, _ = _sampled(data, options)
    fewest, spent = np.nan, default
    while score >= wanted:
        fewest, budget = spent, Budget(shots=int(spent / BUDGET_STEP))
        try:
            score, _, spent, _ = _sampled(data, options | {"budget": budget})
        except BudgetExceededError:
            break
    return fewest, default


def _by_set(sets, figures):
    found = {}
    for name, (X, y) in sets.items():
        found[name + " (tuned)" * (name in TUNED)] = pd.Series(figures(X, y))
        print(name, flush=True)
    return pd.DataFrame(found).T.rename_axis("Set")


def _span(ratios):
    return f"{number(gmean(ratios))} ({number(ratios.min())} to {number(ratios.max())})"


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (accuracy, shots, peers, rows)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--tables", type=Path, help="a folder of more tables")
    parser.add_argument("--sets", nargs="+", help="only the sets of these names")
    parser.add_argument("--seeds", type=int, default=10)
    add_publish(parser)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConcentrationWarning)
    jobs[arguments.job](load_sets(arguments.tables, arguments.sets), arguments.seeds)
