"""Fit a variational classifier and predict held-out rows. `problem.py` describes the jobs."""

from importlib.util import find_spec
from pathlib import Path

from benchmarks.spec import Case, Contender

_CONTENDERS = [
    Contender("qurious", f"{__name__}.with_qurious", threads=1),
    Contender("pennylane", f"{__name__}.with_pennylane", "pennylane", threads=1),
    Contender("tensorcircuit", f"{__name__}.with_tensorcircuit", "tensorcircuit", threads=1),
]


def case(job: str, table: str, qubits: int = 4) -> Case:
    # Not every peer's environment has scikit-learn, so they are all told where ours keeps its data.
    home = Path(found.origin if (found := find_spec("sklearn")) else "").parent
    settings = {"job": job, "table": table, "qubits": qubits, "folder": f"{home}/datasets/data"}
    name = f"{job}-{table}" + f"-{qubits}q" * (job == "same-steps")
    return Case(name, settings, _CONTENDERS, "cpu", tolerance=1e-6, shown=("accuracy",))


CASES = [
    case("same-steps", "wine"),
    case("same-steps", "cancer"),
    case("same-steps", "cancer", qubits=8),
    *(case("same-fit", table) for table in ("wine", "cancer", "iris", "rings")),
    *(case(job, t) for job in ("other-work-usual", "other-work-early") for t in ("wine", "cancer")),
]
