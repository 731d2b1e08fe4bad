"""Circuits out to Qiskit and OpenQASM 3. Qubit k is Qiskit's qubit k."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby
from math import pi, prod
from operator import methodcaller
from typing import Any

import numpy as np

from qurious._lazy import import_extra
from qurious.circuits._angles import Angle, Call
from qurious.circuits._circuit import Circuit
from qurious.circuits._gates import Gate
from qurious.circuits._synthesis import by_gray_code
from qurious.circuits._transforms import defer
from qurious.errors import InputError

#: The widest gate that is made a dense matrix. That takes 16 MiB, and each further qubit 4 times
#: as much.
MOST_DENSE_QUBITS = 10
# The functions that Qiskit's parameters have no method for.
_SPELT_OUT: dict[str, Callable[[Any], Any]] = {
    "reciprocal": lambda t: t**-1,  # Qiskit would print 1 / (-a * b) as 1/-a*b
    "sqrt": lambda t: t**0.5,
    "square": lambda t: t**2,
    "tanh": lambda t: 1 - 2 / ((2 * t).exp() + 1),
}


def to_qiskit(circuit: Circuit) -> Any:
    """Convert a circuit for Qiskit, with its features and weights still free.

    Parameters
    ----------
    circuit
        Any circuit that does not load amplitudes, since their gates depend on the row.

    Returns
    -------
    qiskit.QuantumCircuit
        Its parameters are w0... and x0..., padded with zeros so that they sort by index.
        Post-selected qubits are measured last, into registers named keep0 and keep1, which
        `from_qiskit` reads back.

    Examples
    --------
    >>> from qurious.circuits import vqc
    >>> [parameter.name for parameter in to_qiskit(vqc()).parameters]
    ['w0', 'x0']
    """
    qiskit = import_extra("qiskit", "qiskit")

    def parameters(letter: str, count: int) -> list[Any]:
        digits = len(str(count - 1))
        return [qiskit.circuit.Parameter(f"{letter}{i:0{digits}}") for i in range(count)]

    w, x = parameters("w", circuit.n_weights), parameters("x", circuit.n_features)
    unitary, keep = defer(circuit)
    result = qiskit.QuantumCircuit(unitary.n_qubits)

    def expression(angle: Angle) -> Any:
        return sum(
            prod([*(w[i] for i in weights), *map(factor, factors)], start=coefficient)
            for coefficient, weights, factors in angle.terms
        )

    def factor(one: int | Call) -> Any:
        if not isinstance(one, Call):
            return x[one]
        return _SPELT_OUT.get(one.function, methodcaller(one.function))(expression(one.argument))

    def append(gate: Gate) -> None:
        angle = expression(gate.angle) if gate.angle else None
        pattern = "".join(str(value) for _, value in reversed(gate.controls))
        # Qiskit's matrices have their first qubit as the rightmost bit.
        qubits = [*(q for q, _ in gate.controls), *reversed(gate.qubits)]
        for step in _steps(gate, angle, qiskit.circuit.library):
            whole = step.control(len(pattern), None, pattern, annotated=False) if pattern else step
            result.append(whole, qubits)

    for _, alike in groupby(unitary.gates, _shape):
        run = list(alike)
        if (merged := _multiplexer(run, qiskit.circuit.library)) is not None:
            result.append(merged, run[0].touched[::-1])
        elif (steps := by_gray_code(run)) is not None:
            for gate in steps:
                append(gate)
        else:
            for gate in run:
                append(gate)
    for value in "01":
        if kept := [q for q, letter in enumerate(keep) if letter == value]:
            result.add_register(bits := qiskit.ClassicalRegister(len(kept), f"keep{value}"))
            result.measure(kept, bits)
    return result


def to_qasm(circuit: Circuit) -> str:
    """Write a circuit in OpenQASM 3.

    Parameters
    ----------
    circuit
        Any circuit that `to_qiskit` takes.

    Returns
    -------
    str
        A program in standard gates, with the features and the weights as its inputs.

    Examples
    --------
    >>> from qurious import feature
    >>> print(to_qasm(Circuit(1).ry(0, feature(0))))
    OPENQASM 3.0;
    include "stdgates.inc";
    input float[64] x0;
    qubit[1] q;
    ry(x0) q[0];
    """
    qiskit = import_extra("qiskit", "qiskit")
    standard = [name for name in QISKIT_GATES if name != "rzz"]
    plain = qiskit.transpile(to_qiskit(circuit), basis_gates=standard, optimization_level=0)
    text = import_extra("qiskit.qasm3", "qiskit").dumps(plain, disable_constants=True)
    return re.sub(r"\ba(sin|cos|tan)\(", r"arc\1(", text)  # Qiskit's names are not the standard's


# The gates that Qiskit and `Circuit` call by the same name.
QISKIT_GATES = [
    *("h", "x", "y", "z", "s", "sdg", "t", "tdg", "swap", "rx", "ry", "rz", "p", "rzz"),
    *("cx", "cy", "cz", "ccx", "crx", "cry", "crz", "cp"),
]


def _shape(gate: Gate) -> object:
    return gate.name, gate.qubits, gate.touched, gate.angle is None or gate.angle.constant is None


def _multiplexer(run: list[Gate], library: Any) -> Any:
    """One gate for a run that differs only in its controls' values, where that is cheaper.

    To control a gate, Qiskit takes it apart and controls each piece, which can take minutes.
    """
    first = run[0]
    n_controls, size = len(first.controls), 2 ** len(first.qubits)
    if not n_controls or 4 * len(run) < 2**n_controls:
        return None
    branches = [int("".join(str(int(bit)) for _, bit in gate.controls), 2) for gate in run]
    constants = [gate.angle and gate.angle.constant for gate in run]
    if first.name == "ry" and n_controls > 2 and None not in constants:
        return library.UCRYGate(np.bincount(branches, np.array(constants), 2**n_controls).tolist())
    if first.name != "unitary" or size == 2 or len(first.touched) > MOST_DENSE_QUBITS:
        return None
    matrix = np.eye(size << n_controls, dtype=complex)
    for branch, gate in zip(branches, run, strict=True):
        block = slice(branch * size, (branch + 1) * size)
        matrix[block, block] = gate.matrix() @ matrix[block, block]
    return library.UnitaryGate(matrix, check_input=False)


@cache
def _standard_gates(library: Any) -> dict[str, Any]:
    """Qiskit builds them all anew each time that it is asked."""
    return library.get_standard_gate_name_mapping()


def _steps(gate: Gate, angle: Any, library: Any) -> list[Any]:
    if gate.features:
        raise InputError("Amplitude encoding depends on the row, so it cannot be exported.")
    if gate.name == "unitary":
        return [library.UnitaryGate(gate.matrix())]
    if gate.name == "hwp":
        return [library.PhaseGate(pi), library.RYGate(2 * angle)]
    kind = _standard_gates(library)[gate.name].base_class
    return [kind(angle) if gate.angle else kind()]
