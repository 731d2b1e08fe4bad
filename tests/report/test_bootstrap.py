import numpy as np
import pytest
from scipy import stats

from qurious.errors import InputError
from qurious.report import bootstrap


def test_many_seeds_give_scipys_interval():
    values = np.random.default_rng(0).exponential(size=400)
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    assert bootstrap(values) == pytest.approx(
        [values.mean(), *expected.confidence_interval], abs=0.01
    )


@pytest.mark.parametrize("n_seeds", [10, 20])
def test_few_seeds_still_cover_the_true_mean(n_seeds):
    _, low, high = bootstrap(np.random.default_rng(1).normal(size=(n_seeds, 2000)))
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.015)


def test_a_figure_of_the_mean_may_be_infinite():
    interval = bootstrap(np.arange(20), lambda means: np.where(means < 11, 2 * means, np.inf))
    assert interval == (19, pytest.approx(2 * bootstrap(np.arange(20)).low), np.inf)


def test_equal_values_have_no_spread():
    assert bootstrap([0.75] * 7) == bootstrap([0.75]) == (0.75, 0.75, 0.75)


def test_no_values_are_refused():
    with pytest.raises(InputError, match="each seed"):
        bootstrap([])
