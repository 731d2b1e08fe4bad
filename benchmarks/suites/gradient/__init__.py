"""The squared loss of a layered circuit and its gradient, in float64. See `problem.py`."""

from benchmarks.spec import Case, Contender


def peer(name: str, **options: str) -> Contender:
    environment = "pennylane" if name == "lightning" else name
    return Contender(name, f"{__name__}.with_{name}", environment, options, threads=1)


def case(
    qubits: int, layers: int, rows: int, *peers: Contender, ring: bool = False, all_z: bool = False
) -> Case:
    name = f"{qubits}q-{layers}l-{rows}" + "-ring" * ring + "-allz" * all_z
    settings = {"qubits": qubits, "layers": layers, "rows": rows, "ring": ring, "all_z": all_z}
    ours = Contender("qurious", f"{__name__}.with_qurious", threads=1)
    return Case(name, settings, [ours, *peers], clock="cpu")


# Each form takes JAX up to a minute to compile, so a case has only those that can be the fastest.
PENNYLANE = peer("pennylane", form="unrolled")
UNROLLED, SCAN, CONE = (peer("tensorcircuit", form=f) for f in ("unrolled", "scan", "light-cone"))
ADJOINT = peer("lightning"), peer("qulacs")

CASES = [
    case(1, 3, 64, PENNYLANE, UNROLLED, peer("squlearn"), peer("qiskit")),
    case(2, 3, 64, PENNYLANE, UNROLLED),
    case(4, 4, 256, PENNYLANE, UNROLLED),
    case(4, 4, 256, PENNYLANE, peer("pennylane", form="scan"), SCAN, ring=True, all_z=True),
    case(8, 4, 256, UNROLLED, CONE, all_z=True),
    case(10, 8, 1, SCAN, *ADJOINT, all_z=True),
    case(11, 5, 64, SCAN, *ADJOINT, ring=True),
    case(12, 4, 128, CONE, all_z=True),
    case(12, 24, 32, *ADJOINT),
    case(16, 16, 8, *ADJOINT, all_z=True),
    case(18, 2, 16, CONE, ring=True, all_z=True),
    case(20, 2, 4, CONE),
    case(20, 2, 4, CONE, all_z=True),
]
