import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from qurious import (
    ActiveLearner,
    Budget,
    KernelClassifier,
    Simulator,
    VariationalClassifier,
    load,
    save,
)
from qurious.errors import BudgetExceededError, InputError

X, y = make_blobs(60, centers=[[0, 0], [5, 5]], random_state=0)


def make(**options):
    return ActiveLearner(**{"model": GaussianNB(), "random_state": 0, **options})


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks([make(batch_size=15, budget=Budget(labels=30))])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


class Sealed:
    """Labels that record each look, and cannot be converted wholesale."""

    def __init__(self):
        self.read = []

    def __len__(self):
        return len(y)

    def __getitem__(self, row):
        self.read.append(row)
        return y[row]

    def __array__(self, *_, **__):
        raise AssertionError("Every label was read.")


@pytest.mark.parametrize("strategy", ["auto", "committee", "random"])
def test_reads_each_label_that_it_asked_for_once_and_no_other(strategy):
    labels = Sealed()
    learner = make(strategy=strategy).fit(X, labels, max_labels=9)
    assert labels.read == list(learner.queried_)
    assert learner.cost_.labels == len(labels.read) == 9


def test_every_form_of_labels_gives_one_run():
    expected = make().fit(X, y, 9).queried_
    poisoned = np.full(60, np.inf)
    poisoned[expected] = y[expected]
    frame = pd.DataFrame(X, index=range(60, 0, -1), columns=["a", "b"])
    for labels in list(y), pd.Series(y, index=frame.index), lambda rows: y[rows], poisoned:
        assert list(make().fit(frame, labels, 9).queried_) == list(expected)


@pytest.mark.parametrize("classes", [["no", "yes"], [False, True], np.uint8([2, 9])], ids=str)
def test_labels_keep_their_type(classes):
    labels = np.array(classes)[y]
    predicted = make().fit(X, labels, 12).predict(X)
    assert predicted.dtype == labels.dtype
    assert np.mean(predicted == labels) > 0.9


def test_a_missing_label_skips_its_row_for_free():
    learner = make().fit(X, [label if row % 2 else None for row, label in enumerate(y)], 8)
    assert all(learner.queried_ % 2)
    assert not any(learner.skipped_ % 2)
    assert learner.cost_.labels == 8


def test_a_new_class_in_a_late_round_keeps_the_columns_aligned():
    learner = make().fit(X, np.array(["m", "z"])[y], 7)
    learner.tell(learner.ask(2), ["a", "a"])
    assert list(learner.classes_) == ["a", "m", "z"]
    assert list(learner.classes_[learner.predict_proba(X).argmax(1)]) == list(learner.predict(X))


def test_ask_and_tell_is_the_same_loop_as_fit_and_resumes_after_a_break():
    expected = make().fit(X, y, 12).queried_
    learner = make().start(X)
    for day in range(12):
        rows = learner.ask()
        assert list(learner.ask()) == list(rows)
        learner.tell(rows, y[rows])
        if day == 3:
            learner = pickle.loads(pickle.dumps(learner))
        if day == 8:
            learner = make().start(X).tell(learner.queried_, learner.labels_)
    assert list(learner.queried_) == list(expected)


@pytest.mark.parametrize("pseudo_labels", [True, False])
@pytest.mark.parametrize(("strategy", "n_classes"), [("auto", 2), ("entropy", 2), ("margin", 3)])
def test_training_only_when_needed_gives_the_run_that_a_callback_sees(
    strategy, n_classes, pseudo_labels
):
    rows = np.random.default_rng(0).normal(size=(120, 4))
    labels = np.digitize(rows[:, 0], [0.9, 1.4][: n_classes - 1])
    learner = make(model=None, strategy=strategy, pseudo_labels=pseudo_labels)
    alone, watched = (clone(learner).fit(rows, labels, 27, callback) for callback in (None, id))
    np.testing.assert_array_equal(alone.queried_, watched.queried_)
    np.testing.assert_array_equal(alone.guessed_, watched.guessed_)
    np.testing.assert_allclose(alone.predict_proba(rows), watched.predict_proba(rows), atol=1e-6)
    assert alone.cost_.circuits <= watched.cost_.circuits


def test_an_interrupted_fit_predicts_from_all_the_answers_so_far():
    def tiring(rows):
        if len(learner.queried_) == 9:
            raise KeyboardInterrupt
        return y[rows]

    learner = make(model=None)
    with pytest.raises(KeyboardInterrupt):
        learner.fit(X, tiring)
    expected = make(model=None).fit(X, y, 9).predict_proba(X)
    np.testing.assert_allclose(learner.predict_proba(X), expected)


def test_the_default_strategy_scans_only_part_of_a_large_pool_for_a_question():
    rows = np.random.default_rng(0).normal(size=(40_000, 2))
    learner = make(model=None, pseudo_labels=False).start(rows)
    [question] = learner.tell(range(121), rows[:121, 0] > 0).ask()
    assert 10_000 <= learner.cost_.circuits < 11_000
    confidence = learner.predict_proba(rows).max(axis=1)
    assert confidence[question] < np.quantile(confidence, 0.05)


def test_skip_correct_and_forget():
    learner = make().fit(X, y, 10)
    [skipped], first = learner.ask(), learner.queried_[0]
    assert skipped not in learner.skip(skipped).ask(60)
    assert skipped in learner.forget(skipped).ask(60)

    learner.tell(first, 7)
    assert (list(learner.classes_), learner.cost_.labels) == ([0, 1, 7], 10)
    assert first not in learner.ask(60)
    assert first in learner.forget(first).ask(60)
    assert list(learner.classes_) == [0, 1]

    with pytest.raises(NotFittedError, match="no labels yet"):
        learner.forget(learner.queried_).predict(X)


def test_a_refit_keeps_nothing_and_leaves_the_model_alone():
    learner = make().fit(X, y + 5, 9).fit(X[:20], y[:20], 6)
    assert list(learner.queried_) == list(make().fit(X[:20], y[:20], 6).queried_)
    assert (list(learner.classes_), learner.cost_.labels) == ([0, 1], 6)
    assert not hasattr(learner.model, "classes_")


@pytest.mark.parametrize(
    ("budget", "max_labels", "rounds", "reason"),
    [
        (None, 7, [5, 7], "limit of 7 labels"),
        (Budget(labels=6), 50, [5, 6], "budget of 6 labels"),
        (None, None, [5, 10, 15, 20, 25], "no longer help"),
        (None, 99, list(range(5, 61, 5)), "No row is left"),
    ],
)
def test_stops_at_the_limit_and_says_why(budget, max_labels, rounds, reason):
    seen = []
    learner = make(batch_size=5, budget=budget)
    learner.fit(X, y, max_labels, callback=lambda so_far: seen.append(so_far.cost_.labels))
    assert seen == rounds
    assert reason in learner.stop_reason_


def test_tell_cannot_pass_the_budget_either():
    learner = make(budget=Budget(labels=3)).start(X)
    with pytest.raises(BudgetExceededError):
        learner.tell(range(4), y[:4])
    assert len(learner.tell([0, 1], y[:2]).ask(5)) == 1


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        ([60], [0], "from 0 to 59"),
        ([-1], [0], "from 0 to 59"),
        (y == 1, y, "flatnonzero"),
        ([5, 6], [0], "one label per row"),
        ([5, 6], [0, "1"], "all text or all numbers"),
        ([5], [0.5], "must name classes"),
    ],
)
def test_a_bad_answer_is_refused_and_changes_nothing(rows, labels, cause):
    learner = make().start(X).tell([0, 1], [0, 1])
    with pytest.raises(InputError, match=cause):
        learner.tell(rows, labels)
    assert (list(learner.ask(99)).count(5), learner.cost_.labels) == (1, 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strategy": "comittee"}, "Did you mean 'committee'"),
        ({"batch_size": 0}, "batch_size"),
        ({"budget": 30}, "must be a Budget"),
        ({"model": KMeans()}, "must be a scikit-learn classifier"),
    ],
)
def test_a_bad_setting_is_named_before_any_label_is_read(options, cause):
    labels = Sealed()
    with pytest.raises(InputError, match=cause):
        make(**options).fit(X, labels)
    assert not labels.read


def test_the_default_model_learns_repeatably_and_survives_a_file(tmp_path):
    learner = make(model=None).fit(X, y, 8)
    assert isinstance(learner.model_, KernelClassifier)
    assert learner.score(X, y) > 0.9
    save(learner, tmp_path / "learner.qurious")
    for twin in clone(learner).fit(X, y, 8), load(tmp_path / "learner.qurious"):
        np.testing.assert_array_equal(twin.predict_proba(X), learner.predict_proba(X))


def test_cost_is_what_the_device_ran_and_a_scan_is_paid_for_once():
    device = Simulator()
    learner = make(model=VariationalClassifier(device=device, n_qubits=2), strategy="margin").start(
        X
    )
    trained = learner.tell(range(8), y[:8]).cost_.circuits
    learner.skip(learner.ask(3)).ask(3)
    assert learner.cost_.circuits == device.cost.circuits == trained + 52
    assert learner.cost_.labels == 8


@pytest.mark.parametrize("strategy", ["auto", "random"])
@pytest.mark.parametrize("holder", ["learner", "model"])
def test_a_shot_budget_ends_the_loop_with_a_usable_model(strategy, holder):
    device, budget = Simulator(shots=16), {holder: Budget(shots=30_000)}
    model = VariationalClassifier(
        "vqc", optimizer="adam", device=device, budget=budget.get("model")
    )
    learner = make(model=model, strategy=strategy, budget=budget.get("learner")).fit(X, y, 60)
    assert 0 < learner.cost_.shots == device.cost.shots <= 30_000
    assert "budget" in learner.stop_reason_
    assert learner.cost_.labels < 60
    assert set(learner.predict(X)) <= {0, 1}


def test_a_limit_on_circuits_goes_to_labelled_rows_and_not_to_a_scan():
    learner = make(model=None, budget=Budget(circuits=20)).fit(X, y, 10)
    assert (learner.cost_.labels, learner.cost_.circuits) == (10, 10)


def test_the_models_own_limit_on_labels_holds_too():
    learner = make(model=VariationalClassifier(budget=Budget(labels=4))).fit(X, y, 9)
    assert (learner.cost_.labels, learner.model_.cost_.labels) == (4, 4)


def test_a_fitted_default_learner_survives_pickling():
    learner = ActiveLearner(random_state=0).fit(X, y, max_labels=12)
    assert pickle.loads(pickle.dumps(learner)).ask(3).tolist() == learner.ask(3).tolist()


def test_many_alternating_answers_at_once_keep_both_classes():
    classes = np.arange(1500) % 2
    rows = np.random.default_rng(0).normal(size=(1500, 2)) + 4 * classes[:, None]
    learner = ActiveLearner(random_state=0).start(rows).tell(np.arange(1100), classes[:1100])
    assert learner.predict_proba(rows).max(axis=1).mean() > 0.95
    assert learner.advice_.startswith("More labels no longer help")
