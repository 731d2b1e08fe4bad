"""Errors expected in one shot of a chain, on Qiskit's choice of qubits and on ours."""

import pandas as pd
import qiskit

from benchmarks._pages import publish
from benchmarks.mitigation._backends import fake
from qurious.circuits import layered, to_qiskit
from qurious.devices.qiskit._errors import published_error
from qurious.devices.qiskit._native import transpile

WIDTHS = 4, 30, 60, 100


def main():
    rows = []
    for backend in map(fake, ("Sherbrooke", "Torino", "Fez")):
        cells = []
        for n in WIDTHS:
            circuit = layered(n, 3)
            logical = to_qiskit(circuit).measure_all(inplace=False)
            theirs = qiskit.transpile(logical, backend, optimization_level=2, seed_transpiler=0)
            ours = transpile(circuit, tuple(range(n)), backend, None, 2, backend.name).circuit
            cells.append(" / ".join(f"{_errors(each, backend):.2f}" for each in (theirs, ours)))
        rows.append((f"`{backend.name}`", *cells))
    columns = ["Back end", *(f"{n} qubits" for n in WIDTHS)]
    publish("hardware", "layouts", pd.DataFrame(rows, columns=columns))


def _errors(native, backend):
    return sum(
        published_error(backend.target, s.name, tuple(native.find_bit(q).index for q in s.qubits))
        for s in native.data
    )
