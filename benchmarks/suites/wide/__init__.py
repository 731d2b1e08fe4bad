"""Wide, shallow chains, against matrix product states from Aer and quimb. See `problem.py`."""

from math import pi

from benchmarks.spec import Case, Contender


def case(
    task: str, qubits: int, layers: int, rows: int, note: str = "", largest: float = pi
) -> Case:
    def contender(name: str, environment: str | None = "quimb", **options: bool) -> Contender:
        return Contender(name, f"{__name__}.with_{name}", environment, options, threads=1)

    contenders = [contender("qurious", None), contender("aer")]
    # LAPACK and quimb only come near Aer's own code on large bonds. quimb draws shots in Python.
    if layers >= 8 and largest == pi and task != "shots":
        contenders += [contender("aer", lapack=True), contender("quimb")]
    settings = {"task": task, "qubits": qubits, "layers": layers, "rows": rows, "largest": largest}
    # Two means of 1,000 shots differ by less than five standard deviations.
    tolerance = 0.25 if task == "shots" else 1e-6
    return Case(
        f"{task}-{qubits}q-{layers}l-{rows}{note}", settings, contenders, "cpu", tolerance=tolerance
    )


CASES = [
    case("paulis", 12, 8, 16),
    case("paulis", 60, 4, 16),
    case("paulis", 150, 2, 16),
    case("paulis", 40, 8, 8),
    case("paulis", 30, 8, 1),
    case("paulis", 30, 8, 16, "-mild", 1.0),
    case("shots", 60, 4, 4),
    case("shots", 30, 8, 1),
    case("shots", 30, 8, 4, "-weak", 0.3),
    case("gram", 60, 4, 100),
    case("gram", 40, 8, 8),
    case("gram", 30, 8, 16, "-mild", 1.0),
    case("gram", 30, 8, 64, "-mild", 1.0),
]
