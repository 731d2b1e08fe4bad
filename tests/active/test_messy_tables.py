"""The default learner on the kinds of table that people really have."""

from functools import cache

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from qurious import (
    ActiveLearner,
    HHLClassifier,
    KernelClassifier,
    Simulator,
    VariationalClassifier,
    load,
    save,
)
from qurious.errors import InputError

MODELS = [KernelClassifier(), VariationalClassifier(), HHLClassifier()]
SAMPLED = KernelClassifier(device=Simulator(shots=1024))
N_POOL = 700


@cache
def table(kind):
    rng = np.random.default_rng(11)
    Z, flat = rng.normal(size=(2700, 40)), rng.uniform(-1, 1, size=(2700, 10))
    sentinels = np.where(rng.random((2700, 4)) < 0.003, -9999, Z[:, :4])
    rare = rng.random(2700) < 0.04
    X, y = {
        "sentinels": (sentinels, Z[:, 0] + Z[:, 1] > 0),
        "log-normal": (np.exp(2.5 * Z[:, :5]), Z[:, :3].sum(axis=1) > 0),
        "rare": (Z[:, :6] + 1.6 * rare[:, None] * (np.arange(6) < 2), rare),
        "xor": (flat, flat[:, 2] * flat[:, 8] > 0),
        "wide": (Z, Z[:, 5:9].sum(axis=1) > 0),
        "checkerboard": (flat[:, :2], np.floor(2 * flat[:, :2]).sum(axis=1) % 2 > 0),
        "coin flips": (Z[:, :5], rng.random(2700) < 0.5),
        "noisy": (Z[:, :4], Z[:, 0] + Z[:, 1] + 1.2 * Z[:, 9] > 0),
    }[kind]
    return X[:N_POOL], y[:N_POOL], X[N_POOL:], y[N_POOL:]


def learnt(kind, model=None, seed=0, **options):
    X, y, X_test, y_test = table(kind)
    return ActiveLearner(model, random_state=seed).fit(X, y, **options), X_test, y_test


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("kind", ["sentinels", "log-normal", "wide"])
def test_outliers_skew_and_irrelevant_columns_do_no_harm(kind, model):
    learner, X_test, y_test = learnt(kind, model)
    assert learner.score(X_test, y_test) > 0.93


@pytest.mark.parametrize("model", [*MODELS[:2], SAMPLED], ids=str)
def test_finds_an_xor_among_ten_columns_and_keeps_it_in_a_file(model, tmp_path):
    learner, X_test, y_test = learnt("xor", model)
    assert list(np.flatnonzero(learner.relevance_)) == [2, 8]
    save(learner, tmp_path / "xor.qurious")
    assert load(tmp_path / "xor.qurious").score(X_test, y_test) > 0.88


@pytest.mark.parametrize("model", [HHLClassifier(), KernelClassifier("linear")], ids=str)
def test_a_linear_model_keeps_its_columns_when_another_holds_a_fine_pattern(model):
    rng = np.random.default_rng(0)
    stripes = rng.integers(4, size=300)
    y = stripes % 2
    X = np.c_[stripes + 0.05 * rng.normal(size=300), rng.normal(size=(300, 4)) + y[:, None]]
    learner = ActiveLearner(model, random_state=0).fit(X, y, 60)
    assert list(np.flatnonzero(learner.relevance_)) == [0]
    assert learner.score(X, y) > 0.8


def test_a_rare_class_is_learnt_as_well_as_from_all_the_labels():
    X, y, X_test, y_test = table("rare")

    def scores(model):
        chances = model.predict_proba(X_test)[:, 1]
        return roc_auc_score(y_test, chances), balanced_accuracy_score(y_test, chances > 0.5)

    learners = [learnt("rare", seed=seed)[0] for seed in range(3)]
    assert max(learner.cost_.labels for learner in learners) <= 300
    found = np.mean([scores(learner) for learner in learners], axis=0)
    assert (found > np.array(scores(LogisticRegression().fit(X, y))) - 0.03).all()


def test_it_looks_for_another_class_before_it_stops():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [495, 495, 10])
    X = rng.normal(size=(1000, 4)) + 6 * np.eye(3, 4)[y]
    assert list(ActiveLearner(random_state=0).fit(X, y).classes_) == [0, 1, 2]


@pytest.mark.parametrize("strategy", ["auto", "margin"])
def test_it_goes_on_while_a_fine_pattern_is_still_being_learnt(strategy):
    X, y, X_test, y_test = table("checkerboard")
    assert ActiveLearner(None, strategy, random_state=0).fit(X, y).score(X_test, y_test) > 0.88


def test_it_says_when_nothing_can_be_learnt():
    learner, X_test, _ = learnt("coin flips")
    assert learner.stop_reason_.startswith("Nothing could be learnt")
    assert learner.predict_proba(X_test).max(axis=1).mean() < 0.56


@pytest.mark.parametrize("model", [*MODELS, SAMPLED], ids=str)
def test_confidence_is_near_accuracy_on_noisy_labels(model):
    gaps = []
    for seed in range(6):  # one run of this length is uncertain by about 6 points
        learner, X_test, y_test = learnt("noisy", model, seed, max_labels=90)
        gaps.append(
            learner.predict_proba(X_test).max(axis=1).mean() - learner.score(X_test, y_test)
        )
    assert abs(np.mean(gaps)) < 0.05


@pytest.mark.parametrize(
    "model", [KernelClassifier(), VariationalClassifier(), GaussianNB()], ids=str
)
@pytest.mark.parametrize("wanted", [True, False])
def test_pseudo_labels_are_an_option_for_any_strategy_and_model(model, wanted):
    X, y = load_wine(return_X_y=True)
    learner = ActiveLearner(model, "random", pseudo_labels=wanted, random_state=0).fit(X, y, 10)
    assert learner.pseudo_labels_ is wanted
    assert len(learner.guessed_) == wanted * (len(X) - 10)
    assert learner.cost_.labels == 10


@pytest.mark.parametrize("pseudo_labels", [True, False])
@pytest.mark.parametrize("how", ["class_weight", "sample_weight"])
def test_weights_raise_the_recall_of_the_class_that_they_favour(how, pseudo_labels):
    X, y, X_test, y_test = table("noisy")

    def recall(class_weight=None, sample_weight=None):
        model = KernelClassifier(class_weight=class_weight)
        learner = ActiveLearner(model, pseudo_labels=pseudo_labels, random_state=0)
        return recall_score(y_test, learner.fit(X, y, 60, None, sample_weight).predict(X_test))

    weights = {"class_weight": {True: 8}, "sample_weight": 1 + 7 * y}
    assert recall(**{how: weights[how]}) > recall() + 0.08


def test_rows_of_no_weight_are_never_asked_about_or_trained_on():
    X, y, *_ = table("noisy")
    learner = ActiveLearner(random_state=0).fit(X, y, 30, sample_weight=np.arange(N_POOL) % 2)
    assert (learner.queried_ % 2).all()
    assert (learner.guessed_ % 2).all()
    with pytest.raises(InputError, match="sample_weight is 0"):
        learner.tell([0], [True])


@pytest.mark.parametrize(
    ("options", "weights", "cause"),
    [
        ({"pseudo_labels": "yes"}, None, "pseudo_labels"),
        ({}, -np.ones(N_POOL), "none negative"),
        ({"model": KNeighborsClassifier()}, np.ones(N_POOL), "whose fit takes it"),
    ],
)
def test_a_bad_option_is_named(options, weights, cause):
    with pytest.raises(InputError, match=cause):
        ActiveLearner(**options).fit(*table("noisy")[:2], sample_weight=weights)


def test_a_corrected_or_resumed_run_asks_what_a_clean_one_would():
    X, y, *_ = table("xor")
    clean = ActiveLearner(random_state=0).fit(X, y, 55)
    rows, labels = clean.queried_, clean.labels_
    slipped = ActiveLearner(random_state=0).start(X).tell(rows, labels ^ (np.arange(55) == 33))
    assert list(slipped.tell(rows[33], labels[33]).ask(3)) == list(clean.ask(3))
    np.testing.assert_allclose(slipped.predict_proba(X), clean.predict_proba(X), atol=1e-3)
