"""A new kernel for each call, since one remembers the rows that it has seen."""

from dataclasses import replace

from benchmarks.suites.gram.problem import encode, results, rows_of
from qurious import Circuit, feature
from qurious.models.kernel import quantum_kernel


def prepare(qubits, layers, rows):
    X, steps = rows_of(qubits, rows), [Circuit(qubits)]

    def adding(name):
        return lambda *arguments: steps.append(getattr(steps[-1], name)(*arguments))

    encode([feature(q) for q in range(qubits)], qubits, layers, *map(adding, ("ry", "rz", "cz")))
    made = quantum_kernel(X, encoding=steps[-1], scale=False)
    return lambda: results(replace(made)(X))
