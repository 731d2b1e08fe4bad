"""The fidelity Gram matrix of an entangling encoding, in float64. See `problem.py`."""

from benchmarks.spec import Case, Contender


def case(qubits: int, rows: int) -> Case:
    def peer(name: str, threads: int | None = None) -> Contender:
        return Contender(name, f"{__name__}.with_{name}", name, threads=threads)

    contenders = [
        Contender("qurious", f"{__name__}.with_qurious"),
        peer("tensorcircuit"),
        peer("pennylane"),
        peer("qulacs"),
        peer("qulacs", threads=1),
    ]
    # These two visit each pair in Python, and would only sit out the time limit on more rows.
    if rows <= 100:
        contenders += [peer("squlearn"), peer("qiskit")]
    return Case(f"{qubits}q-{rows}", {"qubits": qubits, "rows": rows}, contenders)


CASES = [
    case(4, 100),
    case(4, 1000),
    case(4, 5000),
    case(8, 100),
    case(8, 1000),
    case(8, 5000),
    case(12, 100),
    case(12, 1000),
    case(16, 100),
    case(16, 400),
]
