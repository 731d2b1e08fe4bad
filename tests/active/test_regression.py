import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, PairwiseKernel
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from qurious import (
    ActiveLearner,
    Budget,
    KernelRegressor,
    Simulator,
    VariationalRegressor,
    load,
    save,
)
from qurious.active import REGRESSION_STRATEGIES
from qurious.errors import InputError

rng = np.random.default_rng(0)
ROWS = rng.normal(size=(500, 3))
CLEAN = np.sin(ROWS[:, 0]) + ROWS[:, 1] ** 2 / 2
X, y = ROWS[:200], CLEAN[:200] + rng.normal(0, 0.05, 200)
NEW = ROWS[200:], CLEAN[200:]


def learner(model=None, strategy="auto", seed=0, **options):
    model = KernelRegressor() if model is None else model
    return ActiveLearner(model, strategy, random_state=seed, **options)


@parametrize_with_checks(
    [
        ActiveLearner(model, batch_size=20, budget=Budget(labels=40), random_state=0)
        for model in (Ridge(), KernelRegressor())
    ]
)
def test_scikit_learns_rules(estimator, check):
    check(estimator)


def test_it_is_a_regressor_whose_score_is_r2():
    found = learner().fit(X, y, max_labels=25)
    mean, deviation = found.predict(NEW[0], return_std=True)
    assert is_regressor(found)
    assert not any(hasattr(found, name) for name in ("predict_proba", "classes_"))
    assert found.score(*NEW) == pytest.approx(r2_score(NEW[1], mean))
    assert found.score(*NEW) > 0.95
    assert deviation.shape == mean.shape
    np.testing.assert_array_equal(found.labels_, y[found.queried_])


def test_it_needs_far_fewer_labels_than_random_selection():
    chosen, at_random = (
        np.mean(
            [learner(None, name, s, batch_size=size).fit(X, y, n).score(*NEW) for s in range(3)]
        )
        for name, n, size in [("auto", 20, 1), ("random", 32, 32)]
    )
    assert chosen > at_random


@pytest.mark.parametrize("name", REGRESSION_STRATEGIES)
@pytest.mark.parametrize("model", [KernelRegressor(), KNeighborsRegressor(3)], ids=["ours", "knn"])
@pytest.mark.parametrize("targets", [y, np.ones(200)], ids=["varied", "equal"])
def test_every_strategy_asks_about_each_row_once_even_among_copies(name, model, targets):
    rows = np.arange(24) % 8
    found = learner(model, name, batch_size=5).fit(X[rows], targets[rows], max_labels=99)
    assert sorted(found.queried_) == list(range(24))


@pytest.mark.parametrize("name", ["uncertainty", "error_reduction"])
def test_a_question_is_the_one_that_a_gaussian_process_would_ask(name):
    def variances(rows):
        fidelity = PairwiseKernel(metric=lambda a, b, gamma: np.prod(np.cos((a - b) / 2) ** 2))
        process = GaussianProcessRegressor(
            fidelity + ConstantKernel(1e6), alpha=0.05, optimizer=None
        )
        return process.fit(X[rows], y[rows]).predict(X[:16], return_std=True)[1] ** 2

    known, model = [0, 1, 2, 3], KernelRegressor(scale=False, entangle=False, gamma=20)
    asked = learner(model, name).start(X[:16]).tell(known, y[known]).ask()
    if name == "uncertainty":
        assert asked == 4 + variances(known)[4:].argmax()
    else:
        assert asked == min(range(4, 16), key=lambda row: variances([*known, row]).sum())


def test_a_run_that_is_told_the_same_answers_goes_on_in_the_same_way():
    whole = learner().fit(X, y, max_labels=18)
    resumed = learner().start(X).tell(whole.queried_[:13], whole.labels_[:13])
    list(resumed.steps(y, 18))
    np.testing.assert_array_equal(resumed.queried_, whole.queried_)
    np.testing.assert_allclose(resumed.predict(NEW[0]), whole.predict(NEW[0]), atol=1e-6)


def test_with_every_label_it_is_the_plain_fit_and_can_still_go_back():
    weights = np.arange(20) % 4
    whole = learner(batch_size=5).fit(X[:20], y[:20], sample_weight=weights)
    plain = KernelRegressor(random_state=whole.model_.random_state).fit(X[:20], y[:20], weights)
    np.testing.assert_allclose(whole.predict(NEW[0]), plain.predict(NEW[0]))

    whole.forget(whole.queried_[12:])
    part = learner().start(X[:20], weights).tell(whole.queried_, whole.labels_)
    np.testing.assert_allclose(whole.predict(NEW[0]), part.predict(NEW[0]))


def test_it_stops_once_labels_no_longer_help():
    found = learner(batch_size=4).fit(X, y)
    assert found.stop_reason_.startswith("More labels no longer help")
    assert len(found.queried_) < 100
    assert found.score(*NEW) > 0.97


def test_it_does_not_claim_to_have_learnt_noise():
    found = learner(batch_size=10).fit(X[:80], np.random.default_rng(1).normal(size=80))
    assert found.stop_reason_.startswith("Nothing could be learnt")
    assert len(found.queried_) == 80


def test_a_wrong_answer_does_no_harm_and_a_missing_one_is_skipped():
    found = learner(batch_size=3).fit(X, y, max_labels=24)
    wrong, missing = found.ask(2)
    found.tell([wrong, missing], [-9999, np.nan])
    assert found.score(*NEW) > 0.95
    list(found.steps(y, 36))
    assert found.skipped_.tolist() == [missing]
    assert found.score(*NEW) > 0.95


def test_the_variational_regressor_learns_in_the_loop():
    assert learner(VariationalRegressor(), batch_size=10).fit(X, y, 40).score(*NEW) > 0.8


def test_a_sampled_device_measures_only_the_labelled_rows_a_few_times():
    found = learner(KernelRegressor(device=Simulator(shots=500))).fit(X, y, max_labels=30)
    assert found.cost_.circuits <= 2.5 * 30 * found.model_.kernel_.circuits_per_row
    assert found.score(*NEW) > 0.85


def test_where_jobs_are_scarce_the_whole_run_is_one_job():
    model = KernelRegressor(device=Simulator(shots=500))
    found = learner(model, budget=Budget(jobs=2)).fit(X, y, max_labels=25)
    assert found.cost_.jobs == 1
    assert found.score(*NEW) > 0.85


def test_a_saved_learner_predicts_as_it_did(tmp_path):
    save(found := learner().fit(X, y, max_labels=10), tmp_path / "model.qurious")
    assert load(tmp_path / "model.qurious").score(*NEW) == pytest.approx(found.score(*NEW))


def test_rows_of_text_go_to_a_pipeline():
    counts = np.arange(40) % 7
    texts = pd.Series(["good " * n + "film" for n in counts])
    found = learner(make_pipeline(CountVectorizer(), Ridge(1e-6))).fit(texts, counts, max_labels=8)
    np.testing.assert_allclose(found.predict(texts), counts, atol=1e-3)


def test_a_strategy_of_ones_own_can_read_the_predictions():
    def largest(pool, n):
        return pool.best(pool.predictions(), n)

    found = learner(Ridge(), largest).start(X).tell(range(10), X[:10, 0])
    assert X[found.ask()[0], 0] > np.quantile(X[10:, 0], 0.98)


@pytest.mark.parametrize(
    ("options", "answer", "message"),
    [
        ({"strategy": "margin"}, 1.0, "only for classes"),
        ({"pseudo_labels": True}, 1.0, "only for classes"),
        ({}, "high", "must be numbers"),
        ({}, np.inf, "must be finite"),
    ],
)
def test_what_suits_only_classes_is_refused(options, answer, message):
    with pytest.raises(InputError, match=message):
        learner(**options).start(X).tell([0], [answer])
