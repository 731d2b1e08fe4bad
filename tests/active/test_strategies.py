"""The contract that every strategy keeps, then what is particular to each."""

import numpy as np
import pytest
from scipy.special import xlogy
from sklearn.datasets import load_iris, make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from qurious import ActiveLearner
from qurious.active import STRATEGIES
from qurious.active._committee import vote_entropy
from qurious.data import spin_chain

X, y = make_blobs(60, centers=3, cluster_std=3, random_state=0)
TOLD = np.arange(12)
INFORMED = [name for name in STRATEGIES if name != "random"]


def started(strategy, seed=0, model=None, pool=X):
    return ActiveLearner(model or GaussianNB(), strategy, random_state=seed).start(pool)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("strategy", STRATEGIES)
class TestContract:
    @pytest.mark.parametrize(
        "told",
        [[], np.flatnonzero(y == 0)[:3], np.unique(y, return_index=True)[1], TOLD],
        ids=["no labels", "one class", "one row a class", "a dozen"],
    )
    def test_asks_distinct_open_rows(self, strategy, told):
        learner = started(strategy).tell(told, y[told]).skip([58, 59])
        rows = learner.ask(20)
        assert len(set(rows) - {*told, 58, 59}) == len(rows) == 20

    @pytest.mark.parametrize("model", [DummyClassifier(), DecisionTreeClassifier()], ids=str)
    def test_the_seed_breaks_ties(self, strategy, model):
        """Identical rows tie under any rule, and a tree's probabilities are exactly 0 and 1."""
        pool = np.repeat([[0.0], [1.0]], 30, axis=0)
        first, again, other = (
            list(started(strategy, seed, model, pool).tell([0, 59], [0, 1]).ask(5))
            for seed in (1, 1, 2)
        )
        assert first == again != other
        assert len(set(first) - {0, 59}) == 5

    def test_numbers_rows_as_the_user_does_while_the_pool_shrinks(self, strategy):
        learner, asked = started(strategy), []
        while len(rows := learner.ask(13)):
            asked.extend(learner.tell(rows, y[rows]).queried_[-len(rows) :])
        assert sorted(asked) == list(range(60))
        assert learner.stop_reason_ == "No row is left to ask about."
        np.testing.assert_allclose(learner.model_.theta_, GaussianNB().fit(X, y).theta_)

    def test_starts_from_the_labels_that_random_selection_gets(self, strategy):
        assert list(started(strategy, 7).ask(2)) == list(started("random", 7).ask(2))

    def test_a_batch_can_be_the_whole_of_a_large_pool(self, strategy):
        pool = np.random.default_rng(0).normal(size=(600, 2))
        assert sorted(started(strategy, pool=pool).ask(1000)) == list(range(600))


@pytest.mark.parametrize("strategy", INFORMED)
def test_finds_a_rare_class(strategy):
    pool, labels = make_blobs([1995, 5], centers=[[0, 0], [25, 25]], random_state=0)
    learner = ActiveLearner(GaussianNB(), strategy, random_state=0).fit(pool, labels, 10)
    assert list(learner.classes_) == [0, 1]


def test_meets_every_class_whatever_the_seed():
    pool, labels = load_iris(return_X_y=True)
    for seed in range(8):
        learner = ActiveLearner(KNeighborsClassifier(1), "uncertainty", random_state=seed)
        assert len(learner.fit(pool, labels, 8).classes_) == 3


@pytest.mark.parametrize(
    ("strategy", "doubt"),
    [
        ("uncertainty", lambda p: -p.max(1)),
        ("margin", lambda p: -np.diff(np.sort(p))[:, -1]),
        ("entropy", lambda p: -xlogy(p, p).sum(1)),
    ],
)
def test_asks_where_the_model_is_least_sure(strategy, doubt):
    scores = doubt(GaussianNB().fit(X[TOLD], y[TOLD]).predict_proba(X[12:]))
    rows = started(strategy).tell(TOLD, y[TOLD]).ask(5)
    assert list(rows) == list(12 + np.argsort(-scores)[:5])


def test_vote_entropy_has_its_closed_form():
    votes = np.array([[0, 0, 0], [0, 0, 0], [0, 1, 0], [0, 1, 2]])
    expected = [0, np.log(2), np.log(4) - 0.75 * np.log(3)]
    np.testing.assert_allclose(vote_entropy(votes), expected)


@pytest.mark.parametrize("units", [[1, 1], [1e6, 1e-3]])
def test_committee_asks_where_the_papers_members_disagree_in_any_units(units):
    learner = started("committee", pool=X * units).tell(TOLD, y[TOLD])
    tree = DecisionTreeClassifier(max_depth=7, random_state=learner._loop.pool.seed)
    members = SVC(), KNeighborsClassifier(3), LinearDiscriminantAnalysis(), tree
    Z = scale(X)
    votes = np.array([member.fit(Z[TOLD], y[TOLD]).predict(Z) for member in members])
    disputed = set(np.flatnonzero(np.ptp(votes, axis=0))) - set(TOLD)
    assert set(learner.ask(len(disputed))) == disputed


def test_a_function_can_be_the_strategy():
    learner = started(lambda pool, n: np.sort(pool.candidates)[-n:])
    assert list(learner.fit(X, y, max_labels=3).queried_) == [59, 58, 57]


def test_exploring_quantum_states_ignores_their_overall_phase():
    states, _ = spin_chain(3, 40, random_state=0)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random((40, 1)))
    plain, turned = (started("auto", pool=pool).ask(6) for pool in (states + 0j, states * phases))
    assert list(plain) == list(turned)


def test_a_strategy_of_your_own_can_read_probabilities_before_any_label():
    def least_sure(pool, n):
        return pool.best(-pool.proba().max(axis=1), n)

    own, random = (ActiveLearner(SVC(), s, random_state=0) for s in (least_sure, "random"))
    assert list(own.fit(X, y, 6).queried_[:2]) == list(random.fit(X, y, 2).queried_)


def test_a_strategy_that_repeats_itself_is_refused():
    with pytest.raises(ValueError, match="row 0 was labelled or skipped"):
        ActiveLearner(GaussianNB(), lambda pool, n: [0]).fit(X, y, 5)
