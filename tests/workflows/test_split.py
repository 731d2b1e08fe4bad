"""No held-out row may have a copy in the pool, unless new data would have one too."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

from qurious.data import Dataset, load_dataset
from qurious.workflows import split

SEEDS = range(4)


def arrays(X, y):
    return Dataset("toy", "y", np.asarray(y), np.ones(len(y), bool), array=X)


def table(folder, frame):
    frame.to_csv(folder / "t.csv", index=False)
    return load_dataset(folder / "t.csv", "y")


def samples_on_both_sides(data, sample):
    return set(sample[data.held_out]) & set(sample[data.pool])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("n_columns", "noise"), [(1, 0), (8, 0), (8, 1e-9), (3, 0.003), (20, 0.05)]
)
def test_repeated_measurements_of_a_sample_stay_together(seed, n_columns, noise):
    rng = np.random.default_rng(seed)
    sample = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 9, 60)))
    X = rng.normal(size=(60, n_columns))[sample] + noise * rng.normal(size=(len(sample), n_columns))
    y = (np.arange(60) % 4 == 0)[sample]
    data = split(arrays(X * 10.0 ** np.arange(n_columns), y), seed)
    assert not samples_on_both_sides(data, sample)
    for label in False, True:
        assert abs(np.sum(y[data.held_out] == label) - 0.3 * np.sum(y == label)) <= 4
    sizes = np.bincount(sample[data.held_out])[sample[data.held_out]]
    assert data.copies == pytest.approx(sizes.mean(), rel=0.2)
    assert ("nearly" in data.notes[0]) == (noise > 0) or noise < 1e-6


def test_rows_are_equal_once_left_out_columns_are_gone(tmp_path):
    rng, sample = np.random.default_rng(0), np.arange(200) % 40
    frame = pd.DataFrame(rng.choice(list("abc"), (40, 6))[sample]).add_prefix("column ")
    frame = frame.assign(id=[f"S{row}" for row in range(200)], y=sample % 2)
    data = split(table(tmp_path, frame))
    assert not samples_on_both_sides(data, sample)
    assert abs(len(data.held_out) - 60) <= 10


@pytest.mark.parametrize("seed", SEEDS)
def test_copies_with_different_labels_stay_together_and_every_class_is_on_both_sides(seed):
    rng, sample = np.random.default_rng(seed), np.arange(300) % 75
    y = rng.choice(3, 300, p=[0.75, 0.2, 0.05])
    data = split(arrays(rng.normal(size=(75, 4))[sample], y), seed)
    assert not samples_on_both_sides(data, sample)
    assert set(y[data.held_out]) == set(y[data.pool]) == {0, 1, 2}
    assert abs(len(data.held_out) - 90) <= 8


@pytest.mark.parametrize("seed", SEEDS)
def test_one_row_that_fills_half_the_table_stays_in_the_pool(seed):
    X = np.random.default_rng(seed).normal(size=(200, 3)) * (np.arange(200) >= 100)[:, None]
    data = split(arrays(X, np.arange(200) >= 150), seed)
    assert (data.held_out.min() >= 100, len(data.held_out)) == (True, 60)


def test_a_table_of_few_categories_is_split_by_rows_and_says_so(tmp_path):
    frame = pd.DataFrame(list(product("abc", "xyz", ["yes", "no"])) * 15, columns=list("pqr"))
    labels = np.random.default_rng(0).integers(2, size=18)
    data = split(table(tmp_path, frame.assign(y=np.tile(labels, 15))))
    model = KNeighborsClassifier(1).fit(data.X[data.pool], data.y[data.pool])
    assert model.score(data.X[data.held_out], data.y[data.held_out]) == 1
    assert "only 18 different rows" in data.notes[0]


def test_a_table_with_one_row_for_each_class_can_still_be_scored():
    data = split(arrays(np.eye(8)[np.arange(80) % 8], np.arange(80) % 8))
    assert (len(data.held_out), "only 8 different rows" in data.notes[0]) == (24, True)


@pytest.mark.parametrize("name", ["wine", "breast-cancer", "digits", "pattern-1", "spin-chain"])
def test_ordinary_data_has_no_near_copies(name):
    assert split(load_dataset(name)).notes == ()


def test_tight_clusters_of_many_rows_are_structure_and_not_copies():
    X, cluster = make_blobs(400, 4, centers=8, cluster_std=0.01, random_state=0)
    assert split(arrays(X, cluster % 2)).notes == ()


@pytest.mark.parametrize(
    ("name", "code"), [("PatientID", "{}"), ("subject", "S-{}x"), ("Sample No.", "{}")]
)
def test_the_measurements_of_one_subject_stay_together(tmp_path, name, code):
    """Each subject has a look of its own and a label by chance, so nothing can be learnt."""
    rng = np.random.default_rng(0)
    subject = rng.permutation(np.arange(480) % 80)
    X = rng.normal(size=(80, 8))[subject] + 0.35 * rng.normal(size=(480, 8))
    frame = pd.DataFrame(X).add_prefix("x").assign(y=subject % 2)
    frame[name] = [code.format(each) for each in subject]
    frame.loc[:9, name], frame["y"] = "", frame["y"].mask(frame.index >= 470)
    data = split(table(tmp_path, frame))
    named = frame[name].to_numpy()
    assert set(named[data.held_out]) & set(named[data.labelled_pool]) <= {""}
    assert data.notes == (f"Rows with the same {name!r} stay on the same side of the split.",)
    assert len(data.held_out) == pytest.approx(141, abs=8)
    known = data.labelled_pool
    memory = KNeighborsClassifier(1).fit(data.X[known], data.y[known])
    assert memory.score(data.X[data.held_out], data.y[data.held_out]) < 0.75


@pytest.mark.parametrize("name", ["sample size", "patient age", "id"])
def test_other_columns_that_are_left_out_name_no_subject(tmp_path, name):
    X = np.random.default_rng(0).normal(size=(200, 4))
    frame = pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] > 0, **{name: np.arange(200) % 50})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert split(load_dataset(tmp_path / "t.csv", "y", ignore=[name])).notes == ()
