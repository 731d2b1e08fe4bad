"""How an exact simulator holds a register's state: whole, in factors, or as its angles alone.

A wide register has too many amplitudes. If its qubits fall into small groups that no gate joins,
each group's state is held, and fidelities multiply. Otherwise only the angles are kept, and the
engine finds each fidelity from those of its two rows.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qurious import engine
from qurious.circuits import Circuit, entangled_groups, per_circuit, template
from qurious.devices import Device

MOST_WHOLE_QUBITS = 20  # 16 MiB a state
_LEAST_WIDE_QUBITS = 11  # fewer amplitudes multiply more quickly than any other form is made
_TRIAL_ROWS = 64  # for which the engine's methods are compared
_NO_WEIGHTS = np.empty(0)


class Factors(NamedTuple):
    """A part for each of `circuits`: its state, padded with zeros to the size of the largest."""

    circuits: list[Circuit]

    @property
    def size(self) -> int:
        """The numbers held for one register of one row."""
        return len(self.circuits) << max(circuit.n_qubits for circuit in self.circuits)

    def read(self, bindings: NDArray) -> NDArray:
        """From (n_rows, n_registers, n_angles) to (n_rows, n_parts, dimension)."""
        flat, n = bindings.reshape(-1, bindings.shape[2]), len(self.circuits)
        engine.require_memory(16 * len(flat) * self.size, f"Holding {len(flat):,} states")
        states = np.zeros((len(flat), n, self.size // n), complex)
        for k, circuit in enumerate(self.circuits):
            states[:, k, : 2**circuit.n_qubits] = engine.states(circuit, flat, _NO_WEIGHTS)
        return states.reshape(len(bindings), -1, states.shape[2])


class Angles(NamedTuple):
    """A part for each register: the parameter bindings of `circuit`."""

    circuit: Circuit

    @property
    def size(self) -> int:
        return self.circuit.n_features

    def read(self, bindings: NDArray) -> NDArray:
        return bindings

    def fidelities(self, a: NDArray, b: NDArray, device: Device) -> NDArray:
        """The kernel of two sets of embedded rows, by the method that `device` allows."""
        if not a.shape[1] * b.shape[1]:
            return np.empty((a.shape[1], b.shape[1]))
        exact = device.capabilities.adjoint
        options = exact.options if exact else engine.DEFAULTS
        sides = ((p.copy(), None if a is b else q.copy()) for p, q in zip(a, b, strict=True))
        parts = (engine.fidelities(self.circuit, *side, _NO_WEIGHTS, options) for side in sides)
        return reduce(np.multiply, parts)


@per_circuit
def wide_form(register: Circuit) -> Factors | Angles | None:
    """The form that is quickest for this register, or None for its whole state."""
    if register.n_qubits < _LEAST_WIDE_QUBITS or register.loads:
        return None
    circuit = template(register).circuit
    groups = [_restricted(circuit, group) for group in entangled_groups(circuit)]
    largest = max(groups, key=lambda group: group.n_qubits)
    if largest.n_qubits > MOST_WHOLE_QUBITS:
        return Angles(circuit)
    if largest.n_qubits >= _LEAST_WIDE_QUBITS:
        whole = engine.Options("state_vector")
        if _seconds(circuit, engine.DEFAULTS) < _seconds(largest, whole):
            return Angles(circuit)
    return Factors(groups) if groups[1:] and not circuit.post_selects else None


def seconds_a_row(register: Circuit) -> float:
    """Roughly what a row adds to a small exact matrix of fidelities, if its form is wide."""
    form = wide_form(register)
    circuits = form.circuits if isinstance(form, Factors) else [template(register).circuit]
    return sum(_seconds(circuit, engine.DEFAULTS) for circuit in circuits) / _TRIAL_ROWS


def _seconds(circuit: Circuit, options: engine.Options) -> float:
    return engine.seconds_of_fidelities(circuit, _TRIAL_ROWS, options)


def _restricted(circuit: Circuit, qubits: tuple[int, ...]) -> Circuit:
    places = {old: new for new, old in enumerate(qubits)}
    gates = (gate.placed(places) for gate in circuit.gates if gate.qubits[0] in places)
    return Circuit(len(qubits), tuple(gates))
