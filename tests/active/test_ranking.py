import numpy as np
import pytest
from sklearn.preprocessing import scale

from qurious.active._geometry import standardise
from qurious.active._ranking import highest, margins

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("n", [0, 1, 7, 48, 50, 60])
def test_the_highest_are_those_of_a_stable_sort(n):
    scores = RNG.integers(9, size=50).astype(float)
    scores[[0, 20, 33]] = np.nan
    assert list(highest(scores, n)) == list(np.argsort(-scores, kind="stable")[:n])


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_margin_is_the_gap_between_the_best_two(n_classes):
    scores = RNG.integers(-4, 4, size=(50, n_classes))
    ranked = np.sort(scores, axis=1)
    assert list(margins(scores)) == list(ranked[:, -1] - ranked[:, -2])


def test_gaps_stand_at_the_median_and_constant_columns_at_zero():
    X = np.column_stack([RNG.normal(5, 3, size=(9, 2)), np.full(9, 0.1), np.full(9, np.nan)])
    expected = np.zeros_like(X)
    expected[:, 0], expected[:, 1] = scale(np.r_[np.median(X[1:, 0]), X[1:, 0]]), scale(X[:, 1])
    X[0, 0] = np.inf
    np.testing.assert_allclose(standardise(X), expected)
