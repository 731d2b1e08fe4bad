import numpy as np

from qurious.models.kernel import repair_gram


def test_repair_gives_the_nearest_valid_matrix():
    # The eigenvalues are 3, along (1, 1), and -1.
    repaired = repair_gram([[1, 2.5 + 1j], [1.5, 1]])
    assert repaired.dtype == float
    np.testing.assert_allclose(repaired, np.full((2, 2), 1.5))


def test_repair_leaves_a_valid_matrix_alone():
    rows = np.random.default_rng(0).normal(size=(8, 3))
    assert (repair_gram(rows @ rows.T) == rows @ rows.T).all()
