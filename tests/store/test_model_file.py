import json
import pickle
import sys
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

from qurious import ActiveLearner, Budget, Circuit, Simulator, VariationalClassifier, load, save
from qurious.circuits import amplitude_encoding, nevqc, zz_encoding
from qurious.errors import InputError, TooLargeError
from qurious.store import load_bundle

X, y = (array[::5] for array in load_iris(return_X_y=True))


def small(**parameters):
    return VariationalClassifier(**{"n_qubits": 2, "max_iter": 3, "random_state": 0} | parameters)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.qurious"


@pytest.fixture
def saved(path):
    save(small().fit(X, y), path)
    return path


def rewrite(path, name, change):
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


def edit(path, change):
    def edited(content):
        document = json.loads(content)
        change(document)
        return json.dumps(document)

    rewrite(path, "qurious.json", edited)


@pytest.mark.parametrize(
    "labels",
    [y * 3 + 2, y > 0, np.array(["a", "é", "鸢"])[y], np.array(["a", "b", "c"], object)[y]],
)
def test_a_model_predicts_exactly_as_before(path, labels):
    table = pd.DataFrame(X, columns=list("abcd"))
    model = small().fit(table, labels)
    save(model, str(path))
    loaded, preprocessor = load_bundle(path)
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table), strict=True)
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    assert (loaded.cost_, loaded.get_params()) == (model.cost_, model.get_params())
    assert preprocessor is None


def test_only_the_migrations_after_a_stored_version_are_applied(saved):
    def set_version(version):
        def change(document):
            entry = document["instances"][document["model"]["instance"]]
            entry["version"] = version
            entry["fitted"] |= {"loss_": "squared_error", "temperature_": 3.0}

        edit(saved, change)

    set_version(0)  # such a model ignored its temperature
    assert load(saved).temperature_ == 1
    set_version(1)
    assert load(saved).temperature_ == 3
    set_version(99)
    with pytest.raises(InputError, match=r"newer form of 'VariationalClassifier'.*upgrade"):
        load(saved)


def test_a_loaded_model_trains_on(saved):
    model = load(saved)
    assert not np.allclose(model.predict_proba(X), model.partial_fit(X, y).predict_proba(X))


def test_a_device_keeps_its_settings_and_not_its_ledger(path):
    device = Simulator(shots=32)
    model = small(device=device).fit(X, y)
    save(model, path)
    loaded = load(path)
    assert (loaded.device.shots, loaded.device.cost.shots) == (32, 0)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("circuit", [nevqc(), zz_encoding(3), amplitude_encoding(2), Circuit(1)])
def test_circuits_come_back_equal(path, circuit):
    save(circuit, path)
    assert load(path) == circuit


def test_callbacks_are_dropped_and_a_random_state_is_kept(path):
    model = small(callback=lambda *_: None, random_state=np.random.RandomState(1)).fit(X, y)
    save(model, path)
    loaded = load(path)
    assert loaded.callback is None
    assert loaded.random_state.rand() == model.random_state.rand()


def test_a_learner_predicts_after_loading_and_its_pool_is_not_stored(path):
    learner = ActiveLearner(small(), random_state=0).fit(X, y, max_labels=8)
    save(learner, path)
    loaded = load(path)
    np.testing.assert_array_equal(loaded.predict_proba(X), learner.predict_proba(X))
    assert (list(loaded.queried_), loaded.cost_) == (list(learner.queried_), learner.cost_)
    unasked = np.delete(X, learner.queried_, axis=0)
    assert not any(row.tobytes() in path.read_bytes() for row in unasked)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (LogisticRegression(), "model must be .* LogisticRegression"),
        (ActiveLearner(LogisticRegression()), r"model\.model must be .*LogisticRegression"),
        (ActiveLearner(strategy=lambda pool, n: []), r"model\.strategy must be .*function"),
    ],
)
def test_foreign_parts_are_refused_and_the_old_file_stays(saved, model, cause):
    before = saved.read_bytes()
    with pytest.raises(InputError, match=cause):
        save(model, saved)
    assert saved.read_bytes() == before


def test_overwriting_can_be_forbidden(path):
    save(Budget(1), path, overwrite=False)
    with pytest.raises(InputError, match="already exists"):
        save(Budget(2), path, overwrite=False)
    assert load(path) == Budget(1)


def test_one_model_gives_one_file(saved):
    before = saved.read_bytes()
    save(load(saved), saved)
    assert saved.read_bytes() == before


def test_a_file_cut_anywhere_is_called_so(saved):
    content = saved.read_bytes()
    for length in [0, 3, *range(4, len(content), 97), len(content) - 1]:
        saved.write_bytes(content[:length])
        with pytest.raises(InputError, match="cut short"):
            load(saved)


def test_a_changed_bit_in_an_array_is_noticed(saved):
    content = bytearray(saved.read_bytes())
    content[content.index(load(saved).weights_.tobytes())] ^= 1
    saved.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load(saved)


def test_other_files_are_called_foreign(path):
    other_zip = BytesIO()
    np.savez(other_zip, a=X)
    for content in (b"a,b\n1,2\n", pickle.dumps(small()), other_zip.getvalue()):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.qurious.* not a qurious model file"):
            load(path)


def test_a_missing_file_is_named(path):
    with pytest.raises(InputError, match=r"model\.qurious.*No such file"):
        load(path)


def test_a_newer_format_asks_for_an_upgrade(saved):
    edit(saved, lambda document: document.update(format=document["format"] + 1))
    with pytest.raises(InputError, match="Upgrade"):
        load(saved)


@pytest.mark.parametrize("name", ["this.s", "LogisticRegression", "read_table", "Ledger"])
def test_only_exported_classes_can_be_named(saved, name):
    edit(saved, lambda document: document["instances"][-1].update({"class": name}))
    with pytest.raises(InputError, match="does not have"):
        load(saved)
    assert "this" not in sys.modules


@pytest.mark.parametrize("attribute", ["predict", "__class__", "_private_"])
def test_only_fitted_attributes_can_be_set(saved, attribute):
    edit(saved, lambda document: document["instances"][-1]["fitted"].update({attribute: 1}))
    with pytest.raises(InputError, match="not a fitted attribute"):
        load(saved)


def test_a_pickled_array_is_not_read(saved):
    pickled = BytesIO()
    np.save(pickled, np.array([None]))
    rewrite(saved, "arrays/0.npy", lambda _: pickled.getvalue())
    with pytest.raises(InputError, match="allow_pickle"):
        load(saved)


@pytest.mark.parametrize(("member", "size"), [("qurious.json", 2**29), ("arrays/0.npy", 2**33)])
def test_a_file_that_would_unpack_too_far_is_refused(saved, member, size):
    with ZipFile(saved, "a") as archive:
        archive.getinfo(member).file_size = size
        archive.writestr("so that the directory is written again", "")
    with pytest.raises(TooLargeError, match="may hold"):
        load(saved)


def test_a_model_that_could_not_be_loaded_is_not_saved(path):
    with pytest.raises(TooLargeError, match="may hold"):
        save(small(), path, preprocessor=np.broadcast_to(0.0, 2**30))


def test_a_runs_folder_points_to_its_model_file(tmp_path):
    with pytest.raises(InputError, match=r"Did you mean .*model\.qurious"):
        load(tmp_path)
