"""The page's tables, from the counts of all the libraries."""

import numpy as np
import pandas as pd

from benchmarks._pages import number, publish
from benchmarks.shots._jobs import HELD_OUT, TUNING

_NAMES = {"pennylane": "PennyLane", "qiskit": "Qiskit ML", "squlearn": "sQUlearn"}
_NEVER = "does not arrive"


def publish_tables(counts):
    counts = {job: known for job, known in counts.items() if "qurious" in known}
    for block, jobs in {"tuning": TUNING, "held-out": HELD_OUT}.items():
        _publish(block, _race, {job: counts[job] for job in jobs if job in counts})
    _publish("shot-adaptive", _shot_adaptive, counts)
    _publish("fits", _fits, counts)


def _publish(block, row, counts):
    table = pd.DataFrame([{"Job": job, **row(known)} for job, known in counts.items()])
    publish("shots", block, table, command="python -m benchmarks.shots [LIBRARY] --publish")


def _arrival(known):
    """Our median shots and circuits; not numbers, unless most of the runs arrive."""
    costs = np.median([known["qurious"]["shots"], known["qurious"]["circuits"]], axis=1)
    return np.where(np.isfinite(costs), costs, np.nan)


def _pair(costs):
    return " / ".join(map(number, costs)) if np.isfinite(costs).all() else _NEVER


def _race(known):
    peers = {
        f"{title}, {name}": costs
        for library, title in _NAMES.items()
        for name, costs in known.get(library, {}).items()
    }
    ours, arrived = _arrival(known), np.isfinite(known["qurious"]["shots"])
    row = {"Ours": _pair(ours), "Arrived": f"{arrived.sum()} of {len(arrived)}"}
    for k, unit in enumerate(["shots", "circuits"]):
        best = min(peers, key=lambda name, k=k: peers[name][k], default=None)
        row[f"Peer with fewest {unit}"] = f"{best}: {_pair(peers[best])}" if best else _NEVER
        row[f"Times our {unit}"] = peers[best][k] / ours[k] if best else None
    return row


def _shot_adaptive(known):
    costs = [cost for name, cost in known["pennylane"].items() if name.startswith("shot-adaptive")]
    if not costs:
        return {"Shot-adaptive": _NEVER}
    shots, circuits = np.divide(min(costs), _arrival(known))
    return {
        "Shot-adaptive": _pair(min(costs)),
        "Times our shots": shots,
        "Times our circuits": circuits,
    }


def _fits(known):
    ours, row = known["qurious"], {"Exact accuracy": f"{np.mean(known['targets']):.3f}"}
    for title, cost, score in (
        ("Default", "fit", "score"),
        ("Simulating", "simulating", "simulating score"),
    ):
        row[title] = _pair(np.median([ours[f"{cost} shots"], ours[f"{cost} circuits"]], axis=1))
        row[f"{title}, points behind"] = (
            f"{100 * np.subtract(known['targets'], ours[score]).mean():z.1f}"
        )
    return row
