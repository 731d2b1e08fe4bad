"""The squared loss of a layered circuit and its gradient, in float64. See `problem.py`."""

from benchmarks.spec import Case, Contender


def peer(name: str, threads: int | None = None, **options: str) -> Contender:
    environment = "pennylane" if name == "lightning" else name
    return Contender(name, f"{__name__}.with_{name}", environment, options, threads)


def case(
    qubits: int, layers: int, rows: int, *peers: Contender, ring: bool = False, all_z: bool = False
) -> Case:
    name = f"{qubits}q-{layers}l-{rows}" + "-ring" * ring + "-allz" * all_z
    settings = {"qubits": qubits, "layers": layers, "rows": rows, "ring": ring, "all_z": all_z}
    return Case(name, settings, [Contender("qurious", f"{__name__}.with_qurious"), *peers])


# Each form takes JAX up to a minute to compile, so a case has only those that can be the fastest.
# On tiny states, threads can cost JAX more than they give.
TINY = [peer("pennylane", n, form="unrolled") for n in (None, 1)]
UNROLLED, SCAN, CONE = (peer("tensorcircuit", form=f) for f in ("unrolled", "scan", "light-cone"))
ADJOINT = [peer(name, threads) for name in ("lightning", "qulacs") for threads in (None, 1)]

CASES = [
    case(1, 3, 64, *TINY, UNROLLED, peer("squlearn", 1), peer("qiskit")),
    case(4, 4, 256, *TINY, UNROLLED),
    case(4, 4, 256, *TINY, peer("pennylane", form="scan"), SCAN, ring=True, all_z=True),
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
