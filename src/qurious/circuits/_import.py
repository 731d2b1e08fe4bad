"""Circuits in from Qiskit, up to a global phase."""

from collections.abc import Iterable, Sequence
from typing import Any

from qurious._lazy import import_extra
from qurious.circuits._circuit import Circuit
from qurious.circuits._gates import Gate
from qurious.circuits._parameters import bind_names, to_angle
from qurious.circuits._unrolling import Unroller
from qurious.errors import InputError


def from_qiskit(circuit: Any, features: Iterable[Any] | None = None) -> Circuit:
    """Convert a Qiskit circuit, with its parameters still free.

    Parameters
    ----------
    circuit
        A `QuantumCircuit`. It may be transpiled.
    features
        The parameters, or their names, that take a row's columns. By default they are those named
        x, input, feature or data, in any case: x[i] or xi takes column i. Of the rest, w[j] or wj
        is weight j, and the others follow in order of name, with θ[2] before θ[10].

    Returns
    -------
    Circuit
        The same circuit up to a global phase. Qubit k is Qiskit's qubit k or, in a transpiled
        circuit, the place where the original qubit k ends. Idle ancillas are dropped, and those
        that routing used come last.

    Raises
    ------
    InputError
        For a branch, a `while` loop, a gate after a measurement, a reset of a qubit in use, or a
        `HamiltonianGate` of a free time.

    Notes
    -----
    A gate is expanded by its own definition, whatever its name. Loops of fixed length are unrolled,
    up to 100,000 repeats. Final measurements, barriers and delays are dropped.

    A `PauliEvolutionGate` is expanded by its `synthesis`, as Qiskit's transpiler would do. If its
    terms do not commute, that differs from the exact exponential, and a warning says so.

    An angle may be any real expression but `sign`. Write `-a / (b * c)` for `a / (-b * c)`, which
    Qiskit prints ambiguously and so is refused.

    Examples
    --------
    >>> from qiskit.circuit.library import real_amplitudes, zz_feature_map
    >>> circuit = from_qiskit(zz_feature_map(2).compose(real_amplitudes(2)))
    >>> circuit.n_features, circuit.n_weights
    (2, 8)
    """
    if not isinstance(circuit, import_extra("qiskit", "qiskit").QuantumCircuit):
        raise InputError(f"circuit must be a QuantumCircuit, not a {type(circuit).__name__}.")
    return convert(circuit, features, circuit.layout and circuit.layout.final_index_layout())


def convert(circuit: Any, features: Iterable[Any] | None, order: Sequence[int] | None) -> Circuit:
    """`from_qiskit`, where `order` lists the qubits that come first. Idle others are left out."""
    unroller, n = Unroller(), circuit.num_qubits
    steps = list(unroller.steps(circuit, range(n), circuit.clbits, ()))
    names = [p.name for p in circuit.parameters if p not in unroller.loop_variables]
    symbols, empty = bind_names(names, features), Circuit(n)
    gates, used, measured = list[Gate](), set[int](), set[int]()
    for name, qubits, arguments, controls in steps:
        touched = [*dict(controls), *qubits]
        if name == "measure":
            measured.update(qubits)
            for register, _ in circuit.find_bit(arguments[0]).registers:
                if register.name in ("keep0", "keep1"):
                    gates.append(Gate(register.name, tuple(qubits)))
        elif measured.intersection(touched) or (name == "reset" and used.intersection(qubits)):
            raise InputError(
                f"The circuit must have only gates and final measurements, but it has {name} on "
                f"qubits {touched} after a {'gate' if name == 'reset' else 'measurement'}."
            )
        elif name != "reset":
            used.update(touched)
            if name == "unitary":
                one = empty.unitary(qubits, *arguments)
            else:
                one = getattr(empty, name)(*qubits, *(to_angle(a, symbols) for a in arguments))
            gates += empty.then(one, controls=dict(controls)).gates
    if order is None:
        return Circuit(n, tuple(gates))
    ancillas = sorted({q for gate in gates for q in gate.touched}.difference(order))
    places = {old: new for new, old in enumerate([*order, *ancillas])}
    return Circuit(len(places), tuple(gate.placed(places) for gate in gates))
