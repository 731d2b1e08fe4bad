"""The gradient suite's job by parameter shift, from counts.

Every qubit is observed, so that no light cone spares a shift. A count is one draw however many
the shots, so there are enough of them for the results to be compared.
"""

from benchmarks.spec import Case, Contender

SHOTS = 1_000_000


def case(qubits: int, layers: int, rows: int) -> Case:
    contenders = [
        Contender("qurious", f"{__name__}.with_qurious", threads=1),
        Contender("pennylane", f"{__name__}.with_pennylane", "pennylane", threads=1),
        Contender("qulacs", f"{__name__}.with_qulacs", "qulacs", threads=1),
    ]
    settings = {"qubits": qubits, "layers": layers, "rows": rows, "ring": False, "all_z": True}
    return Case(f"{qubits}q-{layers}l-{rows}", settings, contenders, "cpu", tolerance=0.05)


CASES = [case(2, 3, 64), case(4, 4, 64), case(8, 4, 16)]
