"""PennyLane's Lightning, with no QNode. The gates that no row changes are built beforehand."""

import numpy as np
import pennylane as qml

from benchmarks.suites.hhl.problem import CLOCK, rotation_angles, timed, window


def prepare(rows, shots):
    flag, clock = 0, list(range(1, 1 + CLOCK))
    index = list(range(1 + CLOCK, 1 + CLOCK + rows.bit_length()))
    device, sines = qml.device("lightning.qubit", wires=index[-1] + 1), window()
    fourier = qml.QFT(clock).decomposition()
    turns = [
        qml.ctrl(qml.RY(angle, flag), clock, [int(bit) for bit in f"{k:0{CLOCK}b}"])
        for k, angle in enumerate(rotation_angles())
    ]
    middle = [*(qml.adjoint(g, lazy=False) for g in reversed(fourier)), *turns, *fourier]

    def exponentials(powers):
        pairs = zip(reversed(clock), powers, strict=True)
        return [qml.ControlledQubitUnitary(power, [qubit, *index]) for qubit, power in pairs]

    def solve(vector, powers):
        start = qml.StatePrep(np.kron(sines, vector), clock + index)
        gates = [start, *exponentials(powers), *middle, *exponentials(np.conj(powers))]
        state = device.execute(qml.tape.QuantumScript(gates, [qml.state()]))
        return sines @ state.reshape(2, len(sines), -1)[1]

    return timed(rows, solve, eigenbasis=False)
