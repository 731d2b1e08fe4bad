"""Model files that the release wrote open whole, and predict as they did."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from qurious import load, save
from qurious.workflows import predict

FILES = Path(__file__).parent / "files"
SAID = json.loads((FILES / "said.json").read_text())["models"]
ROWS = dict(np.load(FILES / "rows.npz"))


def path(name):
    return FILES / "models" / f"{name}.qurious"


@pytest.mark.parametrize("name", ROWS)
def test_a_model_predicts_as_it_did(name, tmp_path):
    said, model = SAID[name], load(path(name))
    save(model, tmp_path / "again.qurious")
    # The release measured each sampled row 16 times, which gave its mean and its scatter.
    allowed = 1e-8 if said["scatter"] is None else 0.02 + 5 * np.array(said["scatter"])
    for each in model, load(tmp_path / "again.qurious"):
        assert (abs(each.predict_proba(ROWS[name]) - said["probabilities"]) < allowed).all()
    assert model.classes_.tolist() == said["classes"]
    assert asdict(model.cost_).items() >= said["cost"].items()
    if said["queried"]:
        assert model.queried_.tolist() == said["queried"]


@pytest.mark.parametrize("name", [name for name in SAID if name not in ROWS])
def test_a_preprocessor_reads_its_files_as_it_did(name):
    said = SAID[name]
    found = predict(path(name), FILES / said["source"]).to_frame()
    probabilities = np.array(said["probabilities"])
    assert found["prediction"].tolist() == [said["classes"][c] for c in probabilities.argmax(1)]
    np.testing.assert_allclose(found["confidence"], probabilities.max(axis=1), atol=1e-4)


@pytest.mark.parametrize(
    "name", ["kernel-fidelity-angle", "variational-angle", "hhl", "learner-kernel"]
)
def test_a_model_has_every_attribute_that_a_new_one_has(name):
    """If this fails, append `added(...)` to the class's entry in store/_catalogue.py."""
    old = load(path(name))
    new = clone(old).fit(ROWS[name], old.predict(ROWS[name]))
    assert [key for key in vars(new) if not (key.startswith("_") or hasattr(old, key))] == []
