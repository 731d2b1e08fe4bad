"""Pauli expectations at Clifford points, in time linear in the gates, at any width and depth.

Where every angle is a whole number of its gate's steps, each gate takes a Pauli string to one
other, up to a sign. So an observable is carried back through the circuit to |0...0>.
"""

from dataclasses import replace
from functools import lru_cache, reduce
from itertools import product
from math import pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, Gate, per_circuit, weight

_PAULIS = np.array([np.eye(2), np.diag([1, -1]), [[0, 1], [1, 0]], [[0, -1j], [1j, 0]]])  # I Z X Y
_STEPS = (pi / 4, pi / 2, pi)  # of a half-wave plate, a rotation, and a controlled rotation
_N_STEPS = 4  # after which each of those gates repeats, up to a phase


class _Rule(NamedTuple):
    """At k `step`s, a gate takes the Pauli string s on its qubits to signs[k, s] images[k, s]."""

    step: float
    images: NDArray
    signs: NDArray


def clifford_steps(circuit: Circuit) -> NDArray | None:
    """Return, for each column, the step between the angles that make its gate a Clifford gate.

    Returns None if the circuit post-selects, or has a gate that is Clifford at no such angles.
    """
    if circuit.post_selects or len(rules := _rules(circuit)) < len(circuit.gates):
        return None
    steps = np.ones(circuit.n_features)
    for gate, rule in zip(circuit.gates, rules, strict=True):
        steps[[*gate.angle.features] if gate.angle else []] = rule.step
    return steps


def clifford_expectations(circuit: Circuit, parities: tuple[str, ...], X: NDArray) -> NDArray:
    """Return the values of strings of I and Z, as (n_rows, n_parities), at any width and depth.

    `X` holds whole multiples of `clifford_steps`.
    """
    start = np.array([[letter == "Z" for letter in parity] for parity in parities], np.intp)
    letters = start.T[:, None].repeat(len(X), axis=1)
    signs = np.ones(letters.shape[1:])
    for gate, rule in zip(circuit.gates[::-1], _rules(circuit)[::-1], strict=True):
        columns = [*gate.angle.features] if gate.angle else []
        k = np.rint(X[:, columns] / rule.step).astype(int) % _N_STEPS if columns else 0
        string = reduce(lambda high, low: 4 * high + low, letters[[*gate.touched]])
        signs *= rule.signs[k, string]
        image = rule.images[k, string]
        for place, qubit in enumerate(gate.touched[::-1]):
            letters[qubit] = image >> 2 * place & 3
    return signs * (letters < 2).all(axis=0)


@per_circuit
def _rules(circuit: Circuit) -> list[_Rule]:
    """The rule of each gate that has one."""
    rules = []
    for gate in circuit.gates:
        alone = gate.placed({qubit: place for place, qubit in enumerate(gate.touched)})
        if gate.angle and gate.angle.features:
            alone = replace(alone, angle=weight(0))
        if len(gate.touched) <= 2 and (rule := _rule(alone)):
            rules.append(rule)
    return rules


@lru_cache(maxsize=256)
def _rule(gate: Gate) -> _Rule | None:
    strings = np.array([reduce(np.kron, s) for s in product(_PAULIS, repeat=len(gate.touched))])
    varies = bool(gate.angle and gate.angle.weights)
    for step in _STEPS:
        angles = [k * step for k in range(_N_STEPS)] if varies else [None]
        gates = np.array([_whole_matrix(gate, angle) for angle in angles])[:, None]
        moved = gates.conj().swapaxes(2, 3) @ strings @ gates
        parts = np.einsum("ksij,tji->kst", moved, strings).real / len(strings[0])
        if np.allclose(abs(parts).max(axis=2), 1, rtol=0, atol=1e-12):
            return _Rule(step, abs(parts).argmax(axis=2), parts.sum(axis=2).round())
    return None


def _whole_matrix(gate: Gate, angle: float | None) -> NDArray:
    """The matrix on the control, if there is one, and then the targets."""
    if not gate.controls:
        return gate.matrix(angle)
    on = np.diag(np.eye(2)[gate.controls[0][1]])
    return np.kron(on, gate.matrix(angle)) + np.kron(np.eye(2) - on, np.eye(2))
