import numpy as np
import pytest
from scipy.linalg import lapack
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError

from qurious import ActiveLearner, HHLClassifier, KernelClassifier, Simulator
from qurious.models.kernel import QuantumKernel

X, y = load_wine(return_X_y=True)
ORDER, ALL = np.random.default_rng(0).permutation(len(X)), np.arange(len(X))


def taught(rows, labels=y, **options):
    model = KernelClassifier(random_state=0, **options)
    model.start_pool(X)
    model.update_pool(rows, labels[rows])
    return model


def test_the_model_depends_on_the_labels_and_not_on_the_path_to_them():
    model, wrong = taught(ORDER[:1]), (y + 1) % 3
    steps = [(ORDER[:n], y) for n in range(2, 26)]
    for rows, labels in [*steps, (ORDER[:25], wrong), (ORDER[3:20], y), (ORDER[:9], y)]:
        model.update_pool(rows, labels[rows])
        found = model.pool_proba(ALL)
        np.testing.assert_allclose(found, taught(rows, labels).predict_proba(X), atol=1e-8)


def test_a_new_label_costs_one_update_and_only_its_own_entries(monkeypatch):
    model, entries = taught(ORDER[:30]), []
    model.pool_proba(ALL)
    cost, between = model.cost_.circuits, QuantumKernel.between
    sizes, factorise = [], lapack.dpotrf

    def counted(kernel, a, b):
        entries.append(a.shape[1] * b.shape[1])
        return between(kernel, a, b)

    monkeypatch.setattr(QuantumKernel, "between", counted)
    monkeypatch.setattr(lapack, "dpotrf", lambda a, **k: sizes.append(len(a)) or factorise(a, **k))
    model.update_pool(ORDER[:31], y[ORDER[:31]])
    model.pool_proba(ALL)
    assert (entries, sizes, model.cost_.circuits) == ([31, len(X)], [1], cost)


@pytest.mark.parametrize("kernel", ["fidelity", "projected", "linear"])
@pytest.mark.parametrize("rows", [ALL, ALL[:9]])
def test_the_posterior_is_a_gaussian_process_with_a_vague_offset(kernel, rows):
    known, others = ORDER[:20], [3, 100, 7]
    model = taught(known, kernel=kernel)
    mean, variance, covariance, noise = model.pool_posterior(rows, others)
    prior = model.kernel_(X) + 1e5
    gain = np.linalg.solve(prior[known][:, known] + noise * np.eye(20), prior[known]).T
    after = prior - gain @ prior[known]
    assert noise == 1 / model.gamma_
    np.testing.assert_allclose(mean, gain[rows] @ (2 * np.eye(3)[y[known]] - 1), atol=1e-4)
    np.testing.assert_allclose(variance, after.diagonal()[rows], atol=1e-4)
    np.testing.assert_allclose(covariance, after[rows][:, others], atol=1e-4)
    assert model.pool_posterior(rows).covariance.shape == (len(rows), 0)


def test_a_sampled_scan_gives_more_shots_to_uncertain_rows_and_pays_once():
    model = taught(ORDER[:40], device=Simulator(shots=1024), train_shots=200)
    rest = ORDER[40:]
    model.pool_posterior(rest)
    first = model.cost_
    model.pool_posterior(rest, rest)
    assert model.cost_ == first
    model.pool_proba(rest)
    shots = model.kernel_.readings.shots[rest]
    sureness = taught(ORDER[:40]).pool_proba(rest).max(axis=1)
    assert set(shots) == {50, 200}
    assert sureness[shots == 200].mean() < sureness[shots == 50].mean() - 0.05


@pytest.mark.parametrize("options", [{}, {"method": "overlap"}])
def test_active_learning_on_a_sampled_device(options):
    device = Simulator(shots=1024)
    learner = ActiveLearner(
        KernelClassifier(device=device, **options), "uncertainty", random_state=0
    )
    learner.fit(X, y, max_labels=20)
    assert learner.cost_.shots == device.cost.shots == learner.model_.cost_.shots
    assert learner.score(X, y) > 0.85


def test_new_labels_for_the_same_rows_give_the_model_of_a_fresh_start():
    model, noisy = taught(ORDER), np.where(ALL % 3, y, (y + 1) % 3)
    clean_gamma, fresh = model.gamma_, taught(ORDER, noisy)
    model.update_pool(ORDER, noisy[ORDER])
    assert model.gamma_ == fresh.gamma_ != clean_gamma
    np.testing.assert_allclose(model.pool_proba(ORDER), fresh.predict_proba(X[ORDER]), atol=1e-9)


@pytest.mark.parametrize("model", [KernelClassifier(), HHLClassifier()], ids=str)
def test_a_fit_leaves_no_pool(model):
    model.start_pool(X)
    with pytest.raises(NotFittedError, match="start_pool"):
        model.fit(X[::9], y[::9]).update_pool([0, 100], [0, 1])
