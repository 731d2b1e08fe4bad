"""Run a library on a job. The counts do not depend on the machine, so they are kept in a file."""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.base import clone

from benchmarks.shots._peers import PEERS
from benchmarks.shots._race import SHOTS, Finished, Race
from qurious import Budget, Simulator

N_SEEDS = 10
_FILE = Path(__file__).with_name("counts.json")
_BEATEN = 1.5  # times the best medians: a run that is past both cannot change which is best
_FEW_JOBS = Budget(jobs=5)


def load():
    return json.loads(_FILE.read_text()) if _FILE.exists() else {}


def save(counts):
    """With each list on one line."""
    text = json.dumps(counts, indent=1)
    _FILE.write_text(re.sub(r"\[[^\]]*\]", lambda m: json.dumps(json.loads(m[0])), text) + "\n")


def count(job, library, known):
    """Add the library's counts to what is `known` of the job. All race to the same targets."""
    targets = known.get("targets", [None] * N_SEEDS)
    races = [Race(job, seed, target) for seed, target in enumerate(targets)]
    known["targets"] = [race.target for race in races]
    if library == "qurious":
        runs = [_ours(race) for race in races]
        known[library] = {name: [run[name] for run in runs] for name in runs[0]}
    else:
        rivals = [] if library == "pennylane" else known.get("pennylane", {}).values()
        known[library] = _medians(races, PEERS[library], [*rivals])


def _medians(races, trainers, rivals):
    """The median shots and circuits of each trainer that arrives and is not far behind."""
    found = {}
    for name, trainer in trainers.items():
        best, costs = np.min([(np.inf, np.inf), *rivals, *found.values()], axis=0), []
        while len(costs) < len(races) and 2 * costs.count((np.inf, np.inf)) < len(races):
            costs.append(races[len(costs)].run(trainer, _BEATEN * best))
        if np.isfinite(median := np.median(costs, axis=0)).all():
            found[name] = median.tolist()
        print(f"  {name}: {found.get(name, 'behind')}", file=sys.stderr)
    return found


def _ours(race):
    """One default fit, watched by the race until it arrives, and one that may simulate."""
    model, is_over = clone(race.model), False

    def judge(model):
        nonlocal is_over
        if not is_over:
            is_over = True
            with suppress(Finished):
                race.judge(race.objective.pack(model.weights_, model.readout_))
                is_over = False

    def fit(race):
        model.set_params(device=race.device, callback=judge).fit(race.X, race.y)

    shots, circuits = race.run(fit)
    assert not model.simulated_circuits_
    simulating = clone(race.model).set_params(device=Simulator(shots=SHOTS), budget=_FEW_JOBS)
    simulating.fit(race.X, race.y)
    return {
        "shots": shots,
        "circuits": circuits,
        "fit shots": model.cost_.shots,
        "fit circuits": model.cost_.circuits,
        "score": model.set_params(device=None).score(race.X_test, race.y_test),
        "simulating shots": simulating.cost_.shots,
        "simulating circuits": simulating.cost_.circuits,
        "simulating score": simulating.set_params(device=None).score(race.X_test, race.y_test),
    }
