"""python -m benchmarks.shots [qurious | qiskit | pennylane | squlearn] [--seeds 10]"""

import argparse
import sys
from contextlib import suppress
from functools import partial

import numpy as np
from sklearn.base import clone

from benchmarks._environments import interpreter
from benchmarks.shots._peers import PEERS
from benchmarks.shots._race import JOBS, SHOTS, Finished, Race
from qurious import Simulator, VariationalClassifier
from qurious.devices import Ledger


def ours(race, optimizer):
    def judge(model):
        with Ledger(apart=True):
            race.judge(race.accuracy(model.weights_))

    race.begin()
    X, _, y, _ = race.split
    options = {"optimizer": optimizer, "device": race.device, "random_state": race.seed}
    VariationalClassifier(**race.options, **options, callback=judge).fit(X, y)


def arrival(race, trainer):
    with suppress(Finished):
        trainer(race)
    return race.arrival or (np.inf, np.inf)


def whole_fit(race, model):
    """What `fit` spends when left alone, and the points by which it trails noiseless training."""
    X, X_test, y, y_test = race.split
    model = clone(model).set_params(device=Simulator(shots=SHOTS), random_state=race.seed).fit(X, y)
    gap = race.best - model.set_params(device=None).score(X_test, y_test)
    return model.cost_.shots, model.cost_.circuits, 100 * gap


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", default="qurious", choices=["qurious", *PEERS])
    parser.add_argument("--seeds", type=int, default=10)
    library, n_seeds = vars(parser.parse_args()).values()
    if library in PEERS:
        sys.path += map(str, interpreter(library).parents[1].glob("lib/*/site-packages"))
    own = {name: partial(ours, optimizer=name) for name in ("auto", "rotosolve")}
    for job in JOBS:
        races = [Race(job, seed) for seed in range(n_seeds)]
        print(f"{job}: noiseless accuracy {np.mean([race.best for race in races]):.3f}; medians")
        for name, trainer in PEERS.get(library, own).items():
            costs = np.array([arrival(race, trainer) for race in races])
            shots, circuits = np.median(costs, axis=0)
            arrived = f"{np.isfinite(costs[:, 0]).sum()} of {n_seeds} arrived"
            print(
                f"  {name:36}{shots:13,.0f} shots{circuits:9,.0f} circuits  {arrived}", flush=True
            )
        models = {"whole fit": races[0].options, "whole fit, default circuit": {}}
        for name, options in models.items() if library == "qurious" else ():
            fits = [whole_fit(race, VariationalClassifier(**options)) for race in races]
            shots, circuits, gap = np.median(fits, axis=0)
            print(
                f"  {name:36}{shots:13,.0f} shots{circuits:9,.0f} circuits  {gap:.1f} points behind"
            )


main()
