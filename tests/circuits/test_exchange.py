import numpy as np
import pytest
import twin
from hypothesis import given, settings
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit.quantum_info import Statevector

from qurious import Circuit, Simulator, weight
from qurious.circuits import amplitude_encoding, from_qasm, from_qiskit, to_qasm, to_qiskit
from qurious.errors import InputError


def overlap(theirs, ours):
    return abs(np.vdot(Statevector(theirs).reverse_qargs().data, ours))


@settings(max_examples=25)
@given(twin.problems(most_qubits=4, most_gates=10))
def test_qiskit_gets_the_same_state(problem):
    circuit, _, X, w = problem
    exported = to_qiskit(circuit)
    values = {p: {"w": w, "x": X[0]}[p.name[0]][int(p.name[1:])] for p in exported.parameters}
    state = Statevector(exported.assign_parameters(values)).reverse_qargs().data
    assert_allclose(state, twin.state(circuit, X[0], w).ravel(), atol=1e-8)


@settings(max_examples=15)
@given(twin.problems(most_qubits=3, most_gates=6, most_checks=1))
def test_round_trips_keep_expectations(problem):
    circuit, observable, X, w = problem
    expected = Simulator().expectation(*problem)
    for back in (from_qiskit(to_qiskit(circuit)), from_qasm(to_qasm(circuit))):
        wider = observable.ljust(back.n_qubits, "I")
        assert_allclose(Simulator().expectation(back, wider, X, w), expected, atol=1e-8)


def test_long_parameter_vectors_keep_their_order_through_qasm():
    theirs = zz_feature_map(3).compose(efficient_su2(3, reps=2))
    values = np.random.default_rng(0).normal(size=3 + 18)
    bound = theirs.assign_parameters(values)
    theirs.measure_all()
    for ours in (from_qiskit(theirs), from_qasm(qasm3.dumps(theirs))):
        assert (ours.n_features, ours.n_weights) == (3, 18)
        assert overlap(bound, Simulator().states(ours, [values[:3]], values[3:])) == pytest.approx(
            1
        )


def test_exported_parameters_sort_by_index():
    circuit = Circuit(1)
    for j in range(12):
        circuit = circuit.ry(0, weight(j)).h(0)
    w = np.arange(12.0)
    bound = to_qiskit(circuit).assign_parameters(w)
    assert overlap(bound, Simulator().states(circuit, w=w)) == pytest.approx(1)


def test_features_can_be_named_and_bit_order_holds():
    inputs, theirs = ParameterVector("input", 2), QuantumCircuit(3)
    theirs.x(0)
    theirs.ry(inputs[1] ** 2 / 2 - inputs[0] * Parameter("a"), 2)
    for ours in (from_qiskit(theirs, inputs), from_qiskit(theirs, ["input[0]", "input[1]"])):
        values = Simulator().measure(ours, ["ZII", "IZI", "IIZ"], [[0.5, 3]], [2]).values
        assert_allclose(values, [[-1, 1, np.cos(3.5)]])


def test_what_cannot_be_converted_is_named():
    curved, reused = QuantumCircuit(1), QuantumCircuit(1, 1)
    curved.ry(Parameter("a").sin(), 0)
    reused.measure(0, 0)
    reused.h(0)
    for attempt, message in [
        (lambda: from_qiskit(curved), "polynomial"),
        (lambda: from_qiskit(curved, ["b"]), "A feature must be one of 'a'"),
        (lambda: from_qiskit(reused), "after a measurement"),
        (lambda: from_qasm("qubit q; oops"), "not OpenQASM 3"),
        (lambda: to_qiskit(amplitude_encoding(2)), "depends on the row"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
