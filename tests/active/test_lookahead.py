"""Strategies that look ahead, pseudo-labels, and stopping."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.datasets import load_wine, make_classification
from sklearn.naive_bayes import GaussianNB

from qurious import ActiveLearner, Budget, KernelClassifier, Simulator, VariationalClassifier
from qurious.active import STRATEGIES
from qurious.active._lookahead import SHARPNESS, Belief, expected_confidence, knowledge_gradient

X, y = load_wine(return_X_y=True)
RNG = np.random.default_rng(0)
ROOTS = RNG.normal(size=(5, 5))
COVARIANCE, MEAN, NOISE = ROOTS @ ROOTS.T / 5, RNG.normal(size=5), 0.2
BELIEF = Belief(np.arange(5), np.c_[-MEAN, MEAN], COVARIANCE.diagonal(), None, NOISE)


def means_after(row, answers):
    """The textbook Gaussian update, for each of several answers."""
    gain = COVARIANCE[row] / (COVARIANCE[row, row] + NOISE)
    return MEAN + np.outer(answers - MEAN[row], gain)


def test_the_knowledge_gradient_is_what_simulated_answers_gain():
    draws = np.random.default_rng(1).normal(size=200_000)
    simulated = [
        (
            abs(means_after(i, MEAN[i] + draws * np.sqrt(COVARIANCE[i, i] + NOISE))).mean(0)
            - abs(MEAN)
        ).sum()
        / 2
        for i in range(5)
    ]
    assert_allclose(knowledge_gradient(BELIEF, COVARIANCE, np.arange(5)), simulated, atol=0.004)


def test_expected_confidence_is_that_after_each_answer():
    def confidence(means):
        return softmax(SHARPNESS * np.stack([-means, means]), axis=0).max(axis=0).sum(axis=1)

    chances = softmax(SHARPNESS * BELIEF.mean, axis=1)
    expected = [chances[i] @ confidence(means_after(i, np.array([-1, 1]))) for i in range(5)]
    assert_allclose(expected_confidence(BELIEF, COVARIANCE, np.arange(5)), expected)


@pytest.mark.parametrize("model", [KernelClassifier(), VariationalClassifier()], ids=str)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_teaches_our_models(model, strategy):
    learner = ActiveLearner(model, strategy, batch_size=4, random_state=0).fit(X, y, 20)
    assert len(set(learner.queried_)) == learner.cost_.labels == learner.model_.cost_.labels == 20
    assert learner.score(X, y) > 0.8


@pytest.mark.parametrize("strategy", ["auto", "diverse", "posterior", "error_reduction"])
def test_a_batch_is_not_spent_on_copies_of_one_row(strategy):
    copies, labels = np.repeat(X[::4], 3, axis=0), np.repeat(y[::4], 3)
    told = np.arange(0, len(copies), 12)
    learner = ActiveLearner(KernelClassifier(), strategy, random_state=0).start(copies)
    assert len(set(learner.tell(told, labels[told]).ask(3) // 3)) == 3


def test_guesses_come_from_the_answers_alone():
    learner = ActiveLearner(KernelClassifier(), random_state=0).fit(X, y, 10)
    assert sorted([*learner.guessed_, *learner.queried_]) == list(range(len(X)))
    hidden = np.where(np.isin(np.arange(len(y)), learner.queried_), y, 99)
    again = ActiveLearner(KernelClassifier(), random_state=0).fit(X, hidden, 10)
    assert_allclose(again.predict_proba(X), learner.predict_proba(X))
    plain, taught = (ActiveLearner(None, "random", pseudo_labels=on) for on in (False, True))
    gains = [
        taught.set_params(random_state=seed).fit(X, y, 10).score(X, y)
        - plain.set_params(random_state=seed).fit(X, y, 10).score(X, y)
        for seed in range(5)
    ]
    assert np.mean(gains) > 0.01


@pytest.mark.parametrize("model", [KernelClassifier(), VariationalClassifier()], ids=str)
def test_guesses_do_not_make_the_model_sure_of_noisy_labels(model):
    rows, labels = make_classification(700, 6, class_sep=0.6, flip_y=0.2, random_state=1)
    learner = ActiveLearner(model, random_state=0).fit(rows[:200], labels[:200], 24)
    confidence = learner.predict_proba(rows[200:]).max(axis=1).mean()
    assert confidence == pytest.approx(learner.score(rows[200:], labels[200:]), abs=0.15)


@pytest.mark.parametrize(
    "learner",
    [
        ActiveLearner(KernelClassifier(), pseudo_labels=False),
        ActiveLearner(KernelClassifier(device=Simulator(shots=100))),
        ActiveLearner(KernelClassifier(), budget=Budget(circuits=10**6)),
        ActiveLearner(GaussianNB()),
    ],
    ids=["turned off", "shots", "a limit on circuits", "a foreign model"],
)
def test_nothing_is_guessed_where_more_rows_have_a_price(learner):
    assert not len(learner.set_params(random_state=0).fit(X, y, 8).guessed_)


def test_it_stops_sooner_on_an_easy_problem_and_says_why():
    hard = make_classification(300, 6, n_informative=4, class_sep=0.7, random_state=0)
    easy, harder = (ActiveLearner(random_state=0).fit(*data) for data in [(X, y), hard])
    assert 30 <= easy.cost_.labels < harder.cost_.labels
    assert easy.stop_reason_ == easy.advice_
    assert "no longer help" in easy.stop_reason_
    assert easy.score(X, y) > 0.93
