"""Fit a variational classifier and predict held-out rows, to equal accuracy. See `problem.py`."""

from importlib.util import find_spec
from pathlib import Path

from benchmarks.spec import Case, Contender


def case(table: str) -> Case:
    # Not every peer's environment has scikit-learn, so they are all told where ours keeps its data.
    home = found.origin if (found := find_spec("sklearn")) else ""
    path = Path(home).parent / "datasets" / "data" / f"{table}.csv"
    peers = [
        Contender(name, f"{__name__}.with_{name}", name, threads=1)
        for name in ("pennylane", "squlearn", "qiskit")
    ]
    contenders = [Contender("qurious", f"{__name__}.with_qurious"), *peers]
    return Case(table.replace("_", "-"), {"path": str(path)}, contenders, shown=("accuracy",))


CASES = [case("breast_cancer"), case("wine_data")]
