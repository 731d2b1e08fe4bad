import numpy as np
import pytest
import twin
from hypothesis import given
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.quantum_info import DensityMatrix, Kraus, Pauli, Statevector

from qurious import Simulator, engine
from qurious.circuits import template, zz_encoding

GATES = library.get_standard_gate_name_mapping()


def qiskit_gate(gate, x, w):
    """Qiskit's own matrix for the gate; its qubit 0 is the rightmost bit."""
    t = twin.angle_value(gate.angle, x, w) if gate.angle else None
    if gate.name == "unitary":
        plain = library.UnitaryGate(gate.matrix())
    elif gate.name == "hwp":
        plain = library.UGate(2 * t, 0, np.pi)
    else:
        plain = GATES[gate.name].base_class(*([] if t is None else [t]))
    qubits = [*(q for q, _ in gate.controls), *gate.qubits[::-1]]
    if not gate.controls:
        return plain, qubits
    pattern = "".join(str(value) for _, value in reversed(gate.controls))
    return plain.control(len(pattern), ctrl_state=pattern, annotated=True), qubits


@given(twin.problems())
def test_states_and_expectations(problem):
    circuit, observable, X, w = problem
    theirs = QuantumCircuit(circuit.n_qubits)
    for gate in circuit.gates:
        theirs.append(*qiskit_gate(gate, X[0], w))
    state = Statevector(theirs).reverse_qargs()
    pauli = observable.replace("0", "Z").replace("1", "X")
    assert_allclose(Simulator().states(circuit, X, w)[0], state.data, atol=1e-10)
    assert Simulator().expectation(circuit, pauli, X, w)[0] == pytest.approx(
        state.expectation_value(Pauli(pauli)).real, abs=1e-10
    )


@given(twin.problems(most_qubits=4, most_gates=12))
def test_depolarizing_noise(problem):
    circuit, _, X, w = problem
    p = 0.07
    shares = zip("IXYZ", [1 - 3 * p / 4, p / 4, p / 4, p / 4], strict=True)
    channel = Kraus([np.sqrt(share) * twin.LETTERS[letter] for letter, share in shares])
    rho = DensityMatrix.from_label("0" * circuit.n_qubits)
    for gate in circuit.gates:
        step = QuantumCircuit(circuit.n_qubits)
        step.append(*qiskit_gate(gate, X[0], w))
        rho = rho.evolve(step)
        for qubit in gate.touched:
            rho = rho.evolve(channel, [qubit])
    measured = tuple(range(0, circuit.n_qubits, 2))
    plain, angles, _ = template(circuit)
    ours = engine.probabilities(plain, measured, angles.evaluate(X, w).copy(), p)
    assert_allclose(ours[0], rho.probabilities(measured[::-1]), atol=1e-10)


def test_zz_encoding_gives_qiskits_kernel():
    X = np.random.default_rng(0).uniform(0, 2, (4, 3))
    theirs = np.array([Statevector(library.zz_feature_map(3).assign_parameters(x)).data for x in X])
    ours = Simulator().states(zz_encoding(3), X)
    assert_allclose(abs(ours @ ours.conj().T), abs(theirs @ theirs.conj().T), atol=1e-12)
