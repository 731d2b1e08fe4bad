from math import prod

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from qiskit_aer import AerSimulator

from qurious import Circuit, Cost
from qurious.devices import QiskitDevice
from qurious.measurement import Job, Samples, tally

EIGENVALUES = {"I": (1, 1), "Z": (1, -1), "0": (1, 0), "1": (0, 1)}


@given(st.integers(0, 2**32), st.sampled_from([2, 8, 9, 70]), st.sampled_from([1, 30]))
def test_estimates_are_means_over_the_shots_that_were_kept(seed, n_qubits, n_shots):
    rng = np.random.default_rng(seed)
    shots = rng.integers(2, size=(3, n_shots, n_qubits))
    chances = np.array([n_qubits, 3, 1, 1]) / (n_qubits + 5)
    observables = tuple("".join(rng.choice(list("IZ01"), n_qubits, p=chances)) for _ in range(4))
    job = Job(Circuit(n_qubits).postselect(1, 1), np.empty((3, 0)), observables, n_shots)
    packed = np.packbits(np.pad(shots, [(0, 0), (0, 0), (-n_qubits % 8, 0)]), axis=2)
    found = Samples(tally(tuple(range(n_qubits)), packed), Cost()).estimates(job)

    def value(observable, shot):
        return prod(EIGENVALUES[letter][bit] for letter, bit in zip(observable, shot, strict=True))

    sums = [[sum(value(o, shot) for shot in row if shot[1]) for o in observables] for row in shots]
    assert_allclose(found.joint, np.divide(sums, n_shots))
    assert_allclose(found.kept[:, 0], shots[:, :, 1].mean(axis=1))
    assert (found.variance > 0).all()


def test_many_shots_are_counted_in_blocks_of_rows():
    ones = np.arange(9) * 10_000
    packed = (np.arange(100_000) < ones[:, None]).astype(np.uint8)[:, :, None]
    blocks = list(tally((0,), packed))
    assert len(blocks) > 1
    found = Samples(blocks, Cost()).estimates(Job(Circuit(1), np.empty((9, 0)), ("1",), 100_000))
    assert_allclose(found.values[:, 0], ones / 100_000)


def test_forty_measured_qubits_need_no_table_of_their_outcomes():
    circuit = Circuit(40).h(0).x(39)
    for q in range(37):
        circuit = circuit.cx(q, q + 1)
    found = QiskitDevice(AerSimulator(method="matrix_product_state"), shots=50).measure(
        circuit, ["Z" * 40, "I" * 39 + "1"]
    )
    assert_allclose(found.values, [[-1, 1]])
