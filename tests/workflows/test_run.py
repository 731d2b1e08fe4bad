from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from qurious import ActiveLearner, Ledger, Simulator
from qurious.data import Dataset, load_dataset
from qurious.errors import InputError
from qurious.workflows import make_model, run, split

IRIS = load_dataset("iris")


def toy(labels):
    y = np.array(list(labels))
    return Dataset("toy", "y", y, y != "?", array=np.arange(len(y), dtype=float)[:, None])


@pytest.mark.parametrize(
    ("labels", "held_out"),
    [("a" * 10 + "b" * 20, "aaabbbbbb"), ("aab", "a"), ("aaabbbc????", "ab")],
)
def test_holds_out_a_share_of_each_class_and_never_its_last_row(labels, held_out):
    data = split(toy(labels))
    assert "".join(data.y[data.held_out]) == held_out
    assert sorted([*data.pool, *data.held_out]) == list(range(len(labels)))


def test_labels_that_all_differ_are_refused():
    with pytest.raises(InputError, match="3 labels all differ"):
        split(toy("abc"))


def test_scoring_a_huge_table_stays_cheap():
    assert len(split(toy("ab" * 50_000)).held_out) == 2_000


def test_unlabelled_rows_are_never_asked_about():
    data = split(toy("aaaa????bbbb"))
    assert sorted(data.y[run(data, GaussianNB()).queried]) == list("aaabbb")


def test_runs_with_one_seed_share_their_split_and_first_labels():
    first, second = (run(split(IRIS, 3), GaussianNB(), s, max_labels=6) for s in ("auto", "random"))
    assert list(first.queried[:2]) == list(second.queried[:2])
    assert list(first.queried) != list(second.queried)
    assert list(split(IRIS, 3).held_out) != list(split(IRIS, 4).held_out)


def test_the_curve_is_the_accuracy_of_a_model_fitted_on_the_labels_so_far():
    data = split(IRIS)
    result = run(data, GaussianNB(), "random", max_labels=60)
    assert result.costs[-1].labels == 60 > len(result.costs)
    for accuracy, cost in list(zip(result.accuracies, result.costs, strict=True))[15::9]:
        rows = result.queried[: cost.labels]
        model = GaussianNB().fit(data.X[rows], data.y[rows])
        assert accuracy == model.score(data.X[data.held_out], data.y[data.held_out])


def test_held_out_rows_shape_neither_the_preprocessing_nor_the_model():
    cells = IRIS.table.cells.copy()
    cells.iloc[split(IRIS).held_out, :4] = ["1e6", "", "-7", "0"]
    clean, spoilt = split(IRIS), split(replace(IRIS, table=IRIS.table.of("spoilt", cells)))
    assert clean.preprocessor == spoilt.preprocessor
    model = make_model("variational", clean.X, n_qubits=2)
    first, second = (run(data, model, max_labels=6, batch_size=3) for data in (clean, spoilt))
    np.testing.assert_array_equal(*(r.learner.predict_proba(clean.X) for r in (first, second)))
    assert first.accuracy != second.accuracy


def test_scoring_is_counted_apart_and_does_not_steer_a_sampled_run():
    data, device = split(load_dataset("pattern-1")), Simulator(shots=32)
    model = make_model("vqc", data.X, device=device)
    with Ledger() as outer:
        result = run(data, model, max_labels=3)
    assert outer.cost == result.cost
    assert result.scoring_cost.circuits == 3 * len(data.held_out)
    assert device.cost.shots == result.cost.shots + result.scoring_cost.shots
    alone = ActiveLearner(model, random_state=0).fit(data.X[data.pool], data.y[data.pool], 3)
    np.testing.assert_array_equal(alone.model_.weights_, result.learner.model_.weights_)
