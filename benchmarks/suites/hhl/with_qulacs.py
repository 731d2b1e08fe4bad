"""Qulacs. The first state is loaded, and the gates that no row changes are built beforehand."""

import numpy as np
from qulacs import QuantumCircuit, QuantumState, gate

from benchmarks.suites.hhl.problem import CLOCK, padded, rotation_angles, timed, window


def controlled(target, controls):
    dense = gate.to_matrix_gate(target)
    for qubit, value in controls:
        dense.add_control_qubit(qubit, value)
    return dense


def inversion(n_qubits, clock, flag):
    """The inverse Fourier transform without its swaps, the rotations, and the transform."""
    fourier = []
    for i, qubit in enumerate(reversed(clock)):
        for j, control in enumerate(clock[::-1][:i]):
            phase = gate.DenseMatrix(qubit, np.diag([1, np.exp(-1j * np.pi / 2 ** (i - j))]))
            fourier.append(controlled(phase, [(control, 1)]))
        fourier.append(gate.H(qubit))
    turns = [
        controlled(gate.RotY(flag, angle), [(q, k >> i & 1) for i, q in enumerate(clock[::-1])])
        for k, angle in enumerate(rotation_angles())
    ]
    circuit = QuantumCircuit(n_qubits)
    for each in (*fourier, *turns, *(g.get_inverse() for g in reversed(fourier))):
        circuit.add_gate(each)
    return circuit


def overlaps(solution, table, queries):
    """Run the data oracle once, and then a Hadamard test for each query."""
    table, solution, queries = padded(table), padded(solution), padded(queries)
    n_data, n_index = (len(part).bit_length() - 1 for part in (table[0], solution))
    data, lengths = list(range(n_data)), np.linalg.norm(table, axis=1)
    state = QuantumState(n_data + n_index)
    state.load(np.kron(solution, np.eye(1, 2**n_data)[0]))
    # The reflection in each row's mirror takes |0> to that row, up to its sign.
    signs, mirrors = np.copysign(1, table[:, 0]), table / lengths[:, None]
    mirrors[:, 0] += signs
    matrices = mirrors[:, :, None] * (mirrors / abs(mirrors[:, :1]))[:, None] - np.eye(2**n_data)
    for i, matrix in enumerate(matrices * (signs + 0j)[:, None, None]):
        write = gate.DenseMatrix(data, matrix)
        for bit in range(n_index):
            write.add_control_qubit(n_data + bit, i >> bit & 1)
        write.update_quantum_state(state)
    kept = lengths @ state.get_vector().reshape(len(solution), -1)[: len(table)]

    test, interfere, zeros = QuantumState(n_data + 1), gate.H(n_data), []
    branches = np.column_stack([queries, np.tile(kept, (len(queries), 1))])
    for both in branches:
        test.load(both)
        interfere.update_quantum_state(test)
        zeros.append(test.get_zero_probability(n_data))
    return np.array(zeros) - (abs(branches) ** 2).sum(axis=1) / 2


def prepare(rows, shots, eigenbasis=False, whole=False):
    n = rows.bit_length()
    index, clock, flag = list(range(n)), list(range(n, n + CLOCK)), n + CLOCK
    middle, sines = inversion(flag + 1, clock, flag), window()
    flagged, passed = QuantumState(flag + 1), QuantumState(flag)

    def apply(state, matrix, control):
        if eigenbasis:
            diagonal = gate.DiagonalMatrix([*index, control], np.r_[np.ones(2**n), matrix])
            diagonal.update_quantum_state(state)
            return
        dense = gate.DenseMatrix(index, matrix)
        dense.add_control_qubit(control, 1)
        dense.update_quantum_state(state)

    def solve(vector, powers):
        # The dense gates need no flag, so they run on a state of half the size.
        passed.load(np.kron(sines, vector))
        for qubit, power in zip(clock, powers, strict=True):
            apply(passed, power, qubit)
        flagged.load(np.r_[passed.get_vector(), np.zeros(2**flag)])
        middle.update_quantum_state(flagged)
        passed.load(flagged.get_vector()[2**flag :])
        for qubit, power in zip(clock, powers, strict=True):
            apply(passed, power.conj(), qubit)
        return sines @ passed.get_vector().reshape(len(sines), -1)

    return timed(rows, solve, eigenbasis, overlaps if whole else None)
