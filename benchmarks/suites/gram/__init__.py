"""The fidelity Gram matrix of an entangling encoding, in float64. See `problem.py`."""

from benchmarks.spec import Case, Contender


def case(qubits: int, layers: int, rows: int, *peers: str) -> Case:
    contenders = [Contender("qurious", f"{__name__}.with_qurious", threads=1)]
    contenders += [Contender(n, f"{__name__}.with_{n}", n, threads=1) for n in ("qulacs", *peers)]
    settings = {"qubits": qubits, "layers": layers, "rows": rows}
    return Case(f"{qubits}q-{layers}l-{rows}", settings, contenders, clock="cpu")


# A case has the JAX peers that can be the fastest. sQUlearn and Qiskit visit each pair in Python.
CASES = [
    case(4, 2, 100, "pennylane", "squlearn", "qiskit"),
    case(4, 2, 1000, "pennylane", "tensorcircuit"),
    case(4, 2, 5000, "pennylane"),
    case(8, 2, 100, "tensorcircuit"),
    case(8, 2, 1000, "pennylane", "tensorcircuit"),
    case(8, 2, 5000, "pennylane"),
    case(12, 2, 100, "tensorcircuit"),
    case(12, 2, 1000, "tensorcircuit"),
    case(12, 6, 500, "tensorcircuit"),
    case(16, 2, 400, "tensorcircuit"),
]
