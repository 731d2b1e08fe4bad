import numpy as np
import pytest

from qurious.models.kernel import repair_gram
from qurious.engine import products


@pytest.mark.parametrize("imaginary", [0, 1j])
@pytest.mark.parametrize(
    ("parts", "n", "m", "size"),
    [(1, 1, 1, 2), (3, 2, 150, 4), (2, 131, 17, 10), (1, 270, 129, 16), (2, 5, 3, 8192)],
)
def test_products_equal_their_definition(parts, n, m, size, imaginary):
    rng = np.random.default_rng(0)
    a, b = (
        (rng.normal(size=(parts, k, size)) + imaginary * rng.normal(size=(parts, k, size)))
        / size**0.5
        for k in (n, m)
    )
    for other in (a, b, b.real):
        overlaps = np.einsum("pik,pjk->pij", a, other.conj()).prod(axis=0)
        np.testing.assert_allclose(products(a, other), overlaps.real, atol=1e-12)
        np.testing.assert_allclose(products(a, other, True), abs(overlaps) ** 2, atol=1e-12)
    gram = products(a, a, True)
    assert (gram == gram.T).all()


def test_repair_gives_the_nearest_valid_matrix():
    # The eigenvalues are 3, along (1, 1), and -1.
    repaired = repair_gram([[1, 2.5 + 1j], [1.5, 1]])
    assert repaired.dtype == float
    np.testing.assert_allclose(repaired, np.full((2, 2), 1.5))


def test_repair_leaves_a_valid_matrix_alone():
    rows = np.random.default_rng(0).normal(size=(8, 3))
    assert (repair_gram(rows @ rows.T) == rows @ rows.T).all()
