from math import pi

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from qurious import (
    ActiveLearner,
    Budget,
    Circuit,
    Simulator,
    VariationalClassifier,
    feature,
    load,
    save,
    weight,
)
from qurious.data import arc_pattern


class Misaligned(Simulator):
    """Every plate's zero is off, by an amount that the model is not told."""

    def _run(self, job, rng):
        offsets = np.array([0.5, -0.3, 0.25])[: job.settings.shape[1]]
        return super()._run(job._replace(settings=job.settings + offsets), rng)


def model(circuit="nevqc", **options):
    return VariationalClassifier(circuit, random_state=0, **options)


@pytest.mark.parametrize(
    ("circuit", "width", "centre", "n_circuits"),
    [("vqc", pi / 2, 0.2, 9), ("nevqc", 0.9, 2.9, 27), ("nevqc", 2.2, 1.0, 27)],
)
def test_any_arc_is_learnt_through_hidden_offsets_for_one_grid(circuit, width, centre, n_circuits):
    device, pool = Misaligned(shots=2000), arc_pattern(width, 100, 0, centre)
    learner = ActiveLearner(model(circuit, device=device), random_state=0).fit(*pool, 10)
    assert learner.cost_.circuits == device.cost.circuits == n_circuits
    assert learner.score(*arc_pattern(width, 500, 1, centre)) > 0.93
    assert device.cost.circuits >= n_circuits + 500


def test_a_few_wrong_labels_are_forgiven():
    X, y = arc_pattern(1.0, 60, 2, 0.7)
    y[:5] *= -1
    assert model().fit(X, y).score(*arc_pattern(1.0, 1000, 3, 0.7)) > 0.92


def test_the_pool_has_two_columns_before_both_classes_are_met():
    x, fitted = np.array([0.0, 0.05, pi / 4, pi / 2]), model("vqc")
    assert not fitted.pool_is_bayesian
    fitted.start_pool(np.transpose([np.cos(x), np.sin(x)]))
    assert fitted.pool_is_bayesian
    assert_allclose(fitted.pool_proba(range(4)), 0.5, atol=0.03)
    fitted.update_pool([0], ["zebra"])
    near, between, far = fitted.pool_proba([1, 2, 3])[:, 0]
    assert near > 0.85 > between > 0.4 > far
    fitted.update_pool([0, 3], ["zebra", "ant"])
    assert fitted.pool_proba([1])[0, list(fitted.classes_).index("zebra")] > 0.85


def test_a_small_circuit_of_your_own_has_a_posterior_and_is_saved(tmp_path):
    X = np.random.default_rng(0).normal(5, 3, (200, 2))
    y = X[:, 0] - X[:, 1] > 2
    circuit = Circuit(1).ry(0, weight(0) * feature(0) + weight(1) * feature(1) + weight(2))
    fitted = model(circuit, device=Simulator(shots=1024)).fit(X[:100], y[:100])
    assert (fitted.cost_.circuits, fitted.n_iter_) == (3, 1)
    assert fitted.score(X[100:], y[100:]) > 0.92
    save(fitted, tmp_path / "model.qurious")
    assert_array_equal(load(tmp_path / "model.qurious").predict(X), fitted.predict(X))


def test_a_named_loss_or_optimiser_or_a_third_class_turns_the_posterior_off():
    X, _ = arc_pattern(1.0, 30, 0)
    for other in (model(loss="squared_error"), model(optimizer="adam"), model("reuploading")):
        other.start_pool(X)
        assert not other.pool_is_bayesian
    three = model()
    three.start_pool(X)
    three.update_pool([0, 1, 2], [0, 1, 2])
    assert (three.pool_is_bayesian, three.pool_proba([5]).shape) == (False, (1, 3))


def test_a_budget_below_the_grid_is_kept():
    fitted = model(device=Simulator(shots=100), budget=Budget(circuits=20))
    with pytest.warns(ConvergenceWarning, match="learnt nothing"):
        fitted.fit(*arc_pattern(1.0, 30, 0))
    assert (fitted.stop_reason_, fitted.cost_.circuits) == ("budget", 0)
