"""The squared loss of a layered circuit and its gradient, in float64. See `problem.py`."""

from benchmarks.spec import Case, Contender


def _contenders(qubits: int, layers: int, ring: bool) -> list[Contender]:
    def peer(name: str, environment: str, threads: int | None = None, **options: str) -> Contender:
        return Contender(name, f"{__name__}.with_{name}", environment, options, threads)

    # Unrolled, a deep or wide circuit can take JAX minutes to compile. On rings a scan runs faster.
    forms = ["unrolled"] * (layers <= 8) + ["scan"] * (layers > 8 or qubits > 8 or ring)
    # This form never builds the state, which can pay on a shallow chain whatever is observed.
    cone = ["light-cone"] if layers * (3 if ring else 1) + 1 < qubits else []
    # On tiny states, threads can cost JAX more than they give.
    jax_threads = (None, 1) if qubits <= 4 else (None,)
    return [
        Contender("qurious", f"{__name__}.with_qurious"),
        *(
            peer("tensorcircuit", "tensorcircuit", threads, form=form)
            for form in forms + cone
            for threads in jax_threads
        ),
        *(peer("pennylane", "pennylane", n, form=form) for form in forms for n in jax_threads),
        *(peer("lightning", "pennylane", threads) for threads in (None, 1)),
        *(peer("qulacs", "qulacs", threads) for threads in (None, 1)),
        # Both are far behind the rest, and would only sit out the time limit on larger cases.
        *([peer("squlearn", "squlearn", threads=1)] if qubits <= 12 and layers <= 8 else []),
        *([peer("qiskit", "qiskit")] if qubits <= 4 and layers <= 8 else []),
    ]


def case(qubits: int, layers: int, rows: int, *, ring: bool = False, all_z: bool = False) -> Case:
    name = f"{qubits}q-{layers}l" + "-ring" * ring + "-allz" * all_z
    settings = {"qubits": qubits, "layers": layers, "rows": rows, "ring": ring, "all_z": all_z}
    return Case(name, settings, _contenders(qubits, layers, ring))


CASES = [
    case(1, 3, 64),
    case(2, 3, 64),
    case(4, 4, 256),
    case(8, 4, 256),
    case(12, 4, 128),
    case(16, 3, 32),
    case(20, 2, 4),
    case(4, 32, 256),
    case(12, 24, 32),
    case(16, 16, 8, all_z=True),
    case(4, 4, 256, ring=True, all_z=True),
    case(11, 5, 64, ring=True),
    case(8, 4, 256, all_z=True),
    case(12, 4, 128, all_z=True),
    case(16, 3, 32, all_z=True),
    case(20, 2, 4, all_z=True),
    case(20, 6, 4, all_z=True),
    case(18, 2, 16, ring=True, all_z=True),
]
