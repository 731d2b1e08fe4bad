"""Fit a variational classifier and predict held-out rows, to equal accuracy. See `problem.py`."""

from importlib.util import find_spec
from pathlib import Path

from benchmarks.spec import Case, Contender


def case(table: str, stop_early: bool) -> Case:
    # Not every peer's environment has scikit-learn, so they are all told where ours keeps its data.
    home = found.origin if (found := find_spec("sklearn")) else ""
    path = Path(home).parent / "datasets" / "data" / f"{table}.csv"
    ours = Contender("qurious", f"{__name__}.with_qurious", options={"stop_early": stop_early})
    peers = [
        Contender(name, f"{__name__}.with_{name}", name, threads=1)
        for name in ("pennylane", "squlearn", "qiskit")
    ]
    name = table.replace("_", "-") + "-default" * (not stop_early)
    return Case(name, {"path": str(path)}, [ours, *peers], shown=("accuracy",))


CASES = [case(table, early) for table in ("breast_cancer", "wine_data") for early in (True, False)]
