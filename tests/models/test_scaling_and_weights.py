import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.preprocessing import scale
from sklearn.utils.class_weight import compute_sample_weight

from qurious import HHLClassifier, KernelClassifier, VariationalClassifier
from qurious.errors import InputError
from qurious.models import Scaler

RNG = np.random.default_rng(0)
Z = RNG.normal(size=1000)
MODELS = [KernelClassifier(), VariationalClassifier(random_state=0), HHLClassifier()]


def scaled(column):
    return Scaler.fit(column[:, None])(column[:, None])[:, 0]


@pytest.mark.parametrize(
    "column",
    [Z, RNG.random(1000), Z > 1, RNG.poisson(3, 1000), Z + 30 * (Z > 0.3)],
    ids=["normal", "uniform", "indicator", "counts", "two clusters"],
)
def test_an_ordinary_column_is_just_standardised(column):
    assert_allclose(scaled(column.astype(float)), scale(column.astype(float)).clip(-4, 4))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [30, 100_000])
def test_a_constant_column_is_quietly_ignored(n_rows):
    X = np.column_stack([np.arange(n_rows), np.full(n_rows, 0.1)])
    assert not Scaler.fit(X)(X + 1)[:, 1].any()


@pytest.mark.parametrize(
    "skew",
    [np.exp(2.5 * Z), 1e6 - np.exp(2 * -Z), 1e-9 * np.exp(3 * Z), np.sinh(3 * Z)],
    ids=["log-normal", "to the left of a ceiling", "tiny units", "two long tails"],
)
def test_a_skewed_column_comes_out_as_the_normal_one_behind_it(skew):
    assert np.corrcoef(scaled(skew), Z)[0, 1] > 0.98


@pytest.mark.parametrize(
    "values", [Z, (Z > 0) + 1.0, np.exp(2 * Z)], ids=["real", "coded", "skewed"]
)
@pytest.mark.parametrize("n_sentinels", [1, 20])
@pytest.mark.parametrize("sentinel", [-9999, 1e30])
def test_a_code_for_missing_values_leaves_the_other_rows_their_spread(
    values, n_sentinels, sentinel
):
    found = scaled(np.r_[values, np.full(n_sentinels, sentinel)])[:1000]
    assert found.std() > 0.4
    assert np.corrcoef(found, scaled(values))[0, 1] > 0.97


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 5.0}], ids=str)
def test_class_weights_are_sample_weights_by_class(model, class_weight):
    y = np.where(np.arange(60) < 8, "rare", "usual")
    X = np.random.default_rng(1).normal(size=(60, 2)) + (y == "rare")[:, None]
    # Unscaled, since sample weights also weigh the columns' means.
    plain = clone(model).set_params(scale=False)
    weighted = clone(plain).set_params(class_weight=class_weight).fit(X, y)
    expected = clone(plain).fit(X, y, compute_sample_weight(class_weight, y))
    assert_allclose(weighted.decision_function(X), expected.decision_function(X), atol=1e-6)
    assert (weighted.predict(X) == "rare").sum() > (plain.fit(X, y).predict(X) == "rare").sum()


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize(
    ("class_weight", "cause"),
    [("even", "'balanced' or a dictionary"), ({0: -1}, "class_weight"), ({"1": 2}, "classes are")],
)
def test_a_bad_class_weight_is_named(model, class_weight, cause):
    with pytest.raises(InputError, match=cause):
        clone(model).set_params(class_weight=class_weight).fit(Z[:20, None], np.arange(20) % 2)
