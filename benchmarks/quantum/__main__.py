"""Accuracy, copies and time for quantum data."""

import argparse
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score

from benchmarks._pages import add_publish, number, publish
from benchmarks.quantum.families import FAMILIES, snapshots, thermal_shadows, wide_circuits
from qurious import (
    ActiveLearner,
    KernelClassifier,
    KernelRegressor,
    PauliReader,
    Shadows,
    Simulator,
    States,
)
from qurious.data import cluster_chain

PAGE, COPIES, GOALS = "quantum-data", (10, 20, 40, 80, 160, 320, 640), (90, 95)


def learners(rows, y, n_pool, n_labels, seeds, shots=None, **options):
    """For each seed, a trained learner, its pool and the held-out rows."""
    for seed in range(seeds):
        pool, test = np.split(np.random.default_rng(seed).permutation(len(y)), [n_pool])
        device, reader = Simulator(shots=shots), PauliReader(copies=shots)
        model = KernelClassifier(device=device, reader=reader, **options)
        yield ActiveLearner(model, random_state=seed).fit(rows[pool], y[pool], n_labels), pool, test


def accuracy(rows, y, *arguments, **options):
    found = learners(rows, y, *arguments, **options)
    return 100 * np.mean([each.score(rows[test], y[test]) for each, _, test in found])


def phases(options):
    """Each family, with a pool of 200 states and 200 held out."""
    found = []
    for name, (make, n_labels) in FAMILIES.items():
        vectors, y = make(400, rng := np.random.default_rng(1))
        states, rest = States(vectors), (y, 200, n_labels, options.seeds)
        cells = accuracy(states, *rest), accuracy(snapshots(vectors, 100, rng), *rest)
        found.append([name, n_labels, *cells, accuracy(states, *rest, 60)])
    columns = ["Family", "Labels", "Exact", "100 random snapshots", "60 chosen shots"]
    publish(PAGE, "phases", pd.DataFrame(found, columns=columns), f"{options.seeds} seeds.")


def copies(options):
    """The cluster ring with 40 labels, from a pool of 140 states with 100 held out."""
    from benchmarks.quantum.peers import best_accuracy, local_observables, shadow_kernel

    vectors, y = FAMILIES["Cluster ring"][0](240, rng := np.random.default_rng(2))
    states, rest, found = States(vectors), (y, 140, 40, options.seeds), {}
    # The peers are given the labels that a learner chose from the exact states.
    splits = [(pool[each.queried_], test) for each, pool, test in learners(states, *rest)]
    peers = {"Shadow kernel": shadow_kernel, "Local observables": local_observables}
    for n in COPIES:
        shadows = snapshots(vectors, n, rng)
        found[n] = {"Chosen bases": accuracy(states, *rest, n)}
        found[n]["Random bases"] = accuracy(shadows, *rest)
        for name, grams in peers.items():
            found[n][name] = 100 * best_accuracy(grams(shadows), y, splits)
    table, sentences = pd.DataFrame(found).T.rename_axis("Copies of a state"), []
    for goal in GOALS:
        needed = table.apply(_copies_needed, goal=goal)
        ours, peer = needed["Chosen bases"], needed[list(peers)].idxmin()
        counts = ", ".join(f"{name.lower()} {number(n)}" for name, n in needed.items())
        sentences.append(
            f"Copies to reach {goal}%: {counts}. The better peer ({peer.lower()}) needs "
            f"{needed[peer] / ours:.1f} times as many as chosen bases."
        )
    publish(PAGE, "copies", table, " ".join([*sentences, f"{options.seeds} seeds."]))


def _copies_needed(accuracies, goal):
    """Interpolated in the logarithm, and never outside the numbers that were tried."""
    return np.exp(np.interp(goal, accuracies.cummax(), np.log(COPIES)))


def heisenberg(options):
    """The entropy of Huang et al.'s lattices, from the folder of their files."""
    paths = sorted(options.folder.glob("*_samples.txt"))
    codes = np.array([np.loadtxt(path, dtype=np.uint8) for path in paths])
    y = [float(path.with_name(path.name.replace("samples", "SvN")).read_text()) for path in paths]
    rows, y = Shadows(codes // 2, codes % 2), np.array(y)
    score = cross_val_score(KernelRegressor(), rows, y, cv=KFold(5, shuffle=True, random_state=0))
    start = process_time()
    model = KernelRegressor().fit(rows, y)
    note = f"R² is {score.mean():.3f} over five folds. A fit takes {process_time() - start:.2f} s."
    publish(PAGE, "heisenberg", model.explain(4).drop(columns="score").round(2), note)


def times(_):
    """The CPU seconds to learn from 80% of some rows, and to predict the rest."""
    rng = np.random.default_rng(0)
    small, large = cluster_chain(10, 300, rng), cluster_chain(14, 100, rng)
    inputs = {
        "300 vectors of 10 qubits, exact": (States(small.vectors), small.phases, None),
        "The same, 100 copies": (States(small.vectors), small.phases, 100),
        "100 vectors of 14 qubits, exact": (States(large.vectors), large.phases, None),
        "The same, 30 copies": (States(large.vectors), large.phases, 30),
        "200 circuits of 60 qubits, 30 copies": (*wide_circuits(200, rng), 30),
        "5,000 shadows of 10 qubits, 100 snapshots": (*thermal_shadows(5000, rng, (100, 10)), None),
        "1,000 shadows of 100 qubits, 1,000 snapshots": (*thermal_shadows(1000, rng), None),
    }
    ActiveLearner().fit(States(small.vectors[:30]), small.phases[:30], 5)  # loads the code
    found = {name: _times(*each) for name, each in inputs.items()}
    publish(PAGE, "times", pd.DataFrame(found).T.rename_axis("Rows").round(2))


def _times(rows, y, shots):
    n, found = len(y) * 4 // 5, {}
    model = KernelClassifier(device=Simulator(shots=shots), random_state=0)
    learner = ActiveLearner(model, random_state=0)
    steps = {
        "Fit": lambda: model.fit(rows[:n], y[:n]),
        "Predict": lambda: model.predict(rows[n:]),
        "Ask for 20 labels": lambda: learner.fit(rows[:n], y[:n], 20),
    }
    for name, step in steps.items():
        start = process_time()
        step()
        found[name] = process_time() - start
    return found | {"Accuracy from those": 100 * learner.score(rows[n:], y[n:])}


parser = argparse.ArgumentParser(description=__doc__)
commands = parser.add_subparsers(required=True)
for study in phases, copies, heisenberg, times:
    command = commands.add_parser(study.__name__, help=study.__doc__)
    command.set_defaults(study=study)
    add_publish(command)
    if study in (phases, copies):
        command.add_argument("--seeds", type=int, default=10)
    if study is heisenberg:
        command.add_argument("folder", type=Path)
chosen = parser.parse_args()
chosen.study(chosen)
