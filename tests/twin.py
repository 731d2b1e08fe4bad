"""The engine's slow, obvious twin, and random circuits to compare them on."""

from functools import reduce
from math import prod

import numpy as np
from hypothesis import strategies as st
from scipy.stats import unitary_group

from qurious import Circuit, feature, weight

N_FEATURES, N_WEIGHTS = 3, 4
LETTERS = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
    "0": np.diag([1, 0]),
    "1": np.diag([0, 1]),
}


def angle_value(angle, x, w):
    return sum(c * prod(w[i] for i in ws) * prod(x[i] for i in xs) for c, ws, xs in angle.terms)


def apply(state, matrix, qubits):
    moved = np.moveaxis(state, qubits, range(len(qubits)))
    result = (matrix @ moved.reshape(len(matrix), -1)).reshape(moved.shape)
    return np.moveaxis(result, range(len(qubits)), qubits)


def state(circuit, x=(), w=()):
    psi = np.zeros([2] * circuit.n_qubits, complex)
    psi.flat[0] = 1
    for gate in circuit.gates:
        matrix = gate.matrix(angle_value(gate.angle, x, w) if gate.angle else None)
        on = reduce(np.kron, [LETTERS[str(value)] for _, value in gate.controls], np.eye(1))
        full = np.kron(on, matrix) + np.kron(np.eye(len(on)) - on, np.eye(len(matrix)))
        psi = apply(psi, full, gate.touched)
    return psi


def measure(psi, observable):
    image = psi
    for qubit, letter in enumerate(observable):
        if letter != "I":
            image = apply(image, LETTERS[letter], [qubit])
    return np.vdot(psi, image).real / np.vdot(psi, psi).real


def expectation(circuit, observable, x=(), w=()):
    return measure(state(circuit, x, w), observable)


def gradient(circuit, observable, x, w, step=1e-6):
    def at(weights):
        return expectation(circuit, observable, x, weights)

    return np.array([(at(w + d) - at(w - d)) / (2 * step) for d in step * np.eye(len(w))])


def random_angle(rng):
    x, y = (feature(i) for i in rng.integers(N_FEATURES, size=2))
    v, w = (weight(i) for i in rng.integers(N_WEIGHTS, size=2))
    choices = [rng.normal(), x, w, w * x + v, 2 * (np.pi - x) * (np.pi - y), v * w * x - w / 3]
    return choices[rng.integers(len(choices))]


def random_step(rng, n_qubits):
    """One gate of any kind on two qubits at most, as a circuit."""
    step = Circuit(n_qubits)
    fixed = ["h", "x", "y", "z", "s", "sdg", "t", "tdg"]
    kinds = ["fixed", "angled", "angled", "dense", *(["swap", "rzz"] if n_qubits == 2 else [])]
    match rng.choice(kinds):
        case "fixed":
            return getattr(step, rng.choice(fixed))(0)
        case "angled":
            return getattr(step, rng.choice(["rx", "ry", "rz", "p", "hwp"]))(0, random_angle(rng))
        case "dense":
            return step.unitary(range(n_qubits), unitary_group.rvs(2**n_qubits, random_state=rng))
        case "swap":
            return step.swap(0, 1)
    return step.rzz(0, 1, random_angle(rng))


def random_circuit(rng, n_qubits, n_gates, n_checks=0):
    circuit = Circuit(n_qubits)
    checks = rng.integers(n_gates + 1, size=n_checks)
    for position in range(n_gates + 1):
        for _ in range((checks == position).sum()):
            # A generic turn first, so that the check can pass.
            first, *others = rng.permutation(n_qubits)
            circuit = circuit.ry(first, rng.uniform(1, 2))
            if others and rng.random() < 0.5:
                circuit = circuit.parity_check(first, others[0])
            else:
                circuit = circuit.postselect(first, rng.integers(2))
        if position < n_gates:
            order, width = rng.permutation(n_qubits), min(n_qubits, rng.integers(1, 3))
            controls = {q: int(rng.integers(2)) for q in order[width:][: rng.choice([0, 0, 1, 2])]}
            circuit = circuit.then(random_step(rng, width), order[:width], controls)
    return circuit


@st.composite
def problems(draw, least_qubits=1, most_qubits=5, most_gates=25, most_checks=0):
    """(circuit, observable, X, w)"""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_qubits = draw(st.integers(least_qubits, most_qubits))
    n_gates, n_checks = rng.integers(most_gates + 1), draw(st.integers(0, most_checks))
    observable = "".join(rng.choice(list("IIIXYZZ01"), n_qubits))
    X = rng.normal(size=(rng.choice([1, 3, 9]), N_FEATURES))
    return (
        random_circuit(rng, n_qubits, n_gates, n_checks),
        observable,
        X,
        rng.normal(size=N_WEIGHTS),
    )
