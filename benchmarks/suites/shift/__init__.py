"""The gradient suite's job by parameter shift, from 1,024 shots a circuit.

Every qubit is observed, so that no light cone spares a shift. Samples cannot agree digit for
digit, so results may differ by a quarter of their largest entry.
"""

from benchmarks.spec import Case, Contender

SHOTS = 1024


def case(qubits: int, layers: int, rows: int) -> Case:
    contenders = [
        Contender("qurious", f"{__name__}.with_qurious"),
        Contender("pennylane", f"{__name__}.with_pennylane", "pennylane"),
        Contender("qulacs", f"{__name__}.with_qulacs", "qulacs", threads=1),
    ]
    settings = {"qubits": qubits, "layers": layers, "rows": rows, "ring": False, "all_z": True}
    return Case(f"{qubits}q-{layers}l", settings, contenders, shown=("loss",), tolerance=0.25)


CASES = [case(2, 3, 64), case(4, 4, 64), case(8, 4, 16)]
