"""Tally Pauli strings for any quantum rows: from records, by calculation, or on a device."""

import numpy as np
from numpy.typing import NDArray

from qurious.circuits import Circuit, QuantumRows, Shadows, States, feature, per_circuit
from qurious.devices import Device, Estimates, Request
from qurious.engine import row_chunks
from qurious.measurement import (
    PauliStrings,
    Tally,
    covering_bases,
    jobs_are_scarce,
    pauli_values,
    tally_shadows,
)

_MOST_VECTOR_QUBITS = 16  # a wider circuit is left to the simulation methods that hold no vector
_TURNS = np.array([[0, -np.pi / 2], [np.pi / 2, 0], [0, 0]])  # rx and ry that take an axis to Z


def needs_copies(rows: QuantumRows, device: Device) -> bool:
    """Whether the rows can be read only by measuring them."""
    return isinstance(rows, States) and not device.exact


def tally_known(rows: QuantumRows, strings: PauliStrings, device: Device) -> Tally:
    """For rows that need no copies. Only circuits are run, on the exact `device`."""
    if isinstance(rows, Shadows):
        return tally_shadows(rows, strings)
    assert isinstance(rows, States)
    if rows.kind == "circuits" and rows.n_qubits > _MOST_VECTOR_QUBITS:
        return Tally.exact(tally_copies(rows, strings, device, covering_bases(strings)).means)
    size = 2**rows.n_qubits
    chunks = row_chunks(len(rows), 64 * size * (size if rows.kind == "density matrices" else 1))
    values = [pauli_values(_arrays(rows[chunk], device), strings) for chunk in chunks]
    return Tally.exact(np.concatenate(values))


def tally_copies(
    states: States,
    strings: PauliStrings,
    device: Device,
    bases: NDArray,
    shots: int = 1,
    rng: np.random.Generator | None = None,
) -> Tally:
    """Prepare each state `shots` times for each row of `bases`, and measure it on the device.

    The bases are angles of one circuit, so it is compiled once. Where jobs are scarce, all the
    states go in one. A simulator draws a few shots of known amplitudes without any circuit.
    """
    snapshots = device.capabilities.snapshots
    if snapshots and rng and states.kind != "circuits" and shots <= 2**states.n_qubits:
        bits = snapshots(states.preparations()[0].X, bases, shots, rng)
        axes = [bases.repeat(shots, axis=0)] * len(states)
        return tally_shadows(Shadows(axes, bits.reshape(len(states), -1, bits.shape[3])), strings)
    supports, support_of = np.unique(strings.factors // 3, axis=0, return_inverse=True)
    given, turns = strings.measured_by(bases), _TURNS[bases].reshape(len(bases), -1)
    groups = []
    for rows, preparation, X in states.preparations():
        circuit = _rotated(preparation, states.n_qubits)
        parities = _parities(supports, circuit.n_qubits)
        row_bytes = 32 * len(bases) * (circuit.n_features + len(supports))
        chunks = [slice(None)] if jobs_are_scarce(device) else row_chunks(len(X), row_bytes)
        groups += [(rows[chunk], circuit, parities, X[chunk]) for chunk in chunks]
    tally = Tally(*np.zeros((2, len(states), len(strings))))
    for together in [groups] if jobs_are_scarce(device) else [[group] for group in groups]:
        requests = [
            Request(circuit, parities, np.c_[X.repeat(len(bases), 0), np.tile(turns, (len(X), 1))])
            for _, circuit, parities, X in together
        ]
        answers = device.measure_all(requests, shots=shots, rng=rng)
        for (rows, *_), answer in zip(together, answers, strict=True):
            tally.add(rows, _gathered(answer, given, support_of.ravel(), shots))
    return tally


def _gathered(answer: Estimates, given: NDArray, support_of: NDArray, shots: int) -> Tally:
    """From the parity of each support in each setting, to the strings that those were."""
    values = answer.values.reshape(-1, len(given), answer.values.shape[1])
    # Mitigation and post-selection leave a value noisier than its shots would say.
    worth = 1 / np.maximum(answer.variance.mean(axis=0), 1 / shots)[support_of]
    sums = np.zeros((len(values), len(support_of)))
    for setting, mask in enumerate(given):
        sums[:, mask] += values[:, setting, support_of[mask]]
    return Tally(sums * worth, np.broadcast_to(given.sum(axis=0) * worth, sums.shape))


def _arrays(states: States, device: Device) -> NDArray:
    if states.kind != "circuits":
        return states.to_numpy()
    vectors = np.empty((len(states), 2**states.n_qubits), complex)
    for rows, circuit, X in states.preparations():
        vectors[rows] = device.states(circuit, X)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)  # after any post-selection


@per_circuit
def _rotated(circuit: Circuit, n_qubits: int) -> Circuit:
    first = circuit.n_features
    for q in range(n_qubits):
        circuit = circuit.rx(q, feature(first + 2 * q)).ry(q, feature(first + 2 * q + 1))
    return circuit


def _parities(supports: NDArray, n_qubits: int) -> tuple[str, ...]:
    letters = np.full((len(supports), n_qubits + 1), "I")
    np.put_along_axis(letters, supports, "Z", axis=1)  # a -1 falls in the spare column
    return tuple(map("".join, letters[:, :-1].tolist()))
