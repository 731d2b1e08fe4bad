"""Qulacs. The first state is loaded, and the gates that no row changes are built beforehand."""

import numpy as np
from qulacs import QuantumCircuit, QuantumState, gate

from benchmarks.suites.hhl.problem import CLOCK, rotation_angles, timed, window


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


def prepare(rows, shots, eigenbasis=False):
    n = rows.bit_length()
    index, clock, flag = list(range(n)), list(range(n, n + CLOCK)), n + CLOCK
    middle, sines = inversion(flag + 1, clock, flag), window()
    whole, passed = QuantumState(flag + 1), QuantumState(flag)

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
        whole.load(np.r_[passed.get_vector(), np.zeros(2**flag)])
        middle.update_quantum_state(whole)
        passed.load(whole.get_vector()[2**flag :])
        for qubit, power in zip(clock, powers, strict=True):
            apply(passed, power.conj(), qubit)
        return sines @ passed.get_vector().reshape(len(sines), -1)

    return timed(rows, solve, eigenbasis)
