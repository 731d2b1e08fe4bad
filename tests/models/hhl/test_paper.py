from functools import reduce

import numpy as np
import pytest
import twin
from numpy.testing import assert_allclose

from qurious import Circuit, Simulator
from qurious.errors import InputError
from qurious.models import hhl

VECTORS = np.array(hhl.HANDWRITTEN_VECTORS)
ANGLES = np.arctan2(VECTORS[:, 1:], VECTORS[:, :1])
# Amplitudes of 1000 and of 0000, computed apart from this project.
MEASURED = [0.2176, -0.2132, 0.2077, 0.2374, -0.1632, 0.1943, -0.1325, -0.2070], 0.5192
IDEAL = [0.2160, -0.2120, 0.2062, 0.2356, -0.1623, 0.1928, -0.1319, -0.2058], 0.5203


@pytest.mark.parametrize(("F", "expected"), [(hhl.MEASURED_F, MEASURED), (hhl.IDEAL_F, IDEAL)])
def test_amplitudes(F, expected):
    states = Simulator().states(hhl.four_qubit_circuit(F), ANGLES)
    assert_allclose(states[:, 0b1000].real, expected[0], atol=6e-5)
    assert_allclose(states[:, 0], expected[1], atol=6e-5)


@pytest.mark.parametrize("shots", [None, 1024])
def test_all_eight_digits(shots):
    device = Simulator(shots=shots, random_state=0)
    line = device.expectation(hhl.four_qubit_circuit(), "X000", ANGLES)
    assert tuple(np.where(line > 0, *hhl.TRAINING_DIGITS)) == hhl.HANDWRITTEN_DIGITS


def test_blocks_make_up_the_circuit_and_only_the_last_reads_the_query():
    blocks = list(hhl.four_qubit_blocks().values())
    assert reduce(Circuit.then, blocks) == hhl.four_qubit_circuit()
    assert [block.n_features for block in blocks] == [0] * (len(blocks) - 1) + [1]


@pytest.mark.parametrize("shape", [(2, 2), (1, 1), (5, 3), (3, 70), (40, 2)])
def test_the_reduced_density_matrix_is_the_kernel(shape):
    rows = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[0] + 1)[:, None]
    rows[1:2] = 0
    size = max(2, 2 ** int(np.ceil(np.log2(len(rows)))))
    state = twin.state(hhl.kernel_circuit(rows)).reshape(size, -1)[: len(rows)]
    assert_allclose(state @ state.conj().T, rows @ rows.T / (rows**2).sum(), atol=1e-12)


def test_the_ideal_matrix_follows_from_the_training_vectors():
    state = twin.state(hhl.kernel_circuit(hhl.TRAINING_VECTORS))
    assert_allclose(state @ state.conj().T + np.eye(2) / hhl.PAPER_GAMMA, hhl.IDEAL_F, atol=5e-5)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="F must be symmetric"):
        hhl.four_qubit_circuit([[1, 0.2], [0.3, 1]])
    with pytest.raises(InputError, match="training must be a finite 2 x 2"):
        hhl.four_qubit_circuit(training=[[1, 0]])
    with pytest.raises(InputError, match="not all zeros"):
        hhl.kernel_circuit(np.zeros((2, 2)))
