"""The paper's gradients and its choice of rows, against closed forms."""

import numpy as np
import pytest

from qurious import Simulator
from qurious.circuits import vqc
from qurious.workflows.photonic._protocol import PaperModel, Trial, run_arm

TRIAL = Trial.draw(pattern=2, seed=3)
ANGLES = np.arctan2(TRIAL.X[:, 1], TRIAL.X[:, 0])


def test_vqc_has_the_true_gradient_and_adams_first_step():
    model = PaperModel("vqc", np.array([0.4, 9]), Simulator())
    values, slopes = Simulator().gradient(vqc(), "Z", ANGLES[:, None], [0.4])
    gradient = 2 * (values - TRIAL.y) @ slopes
    assert model.gradient(TRIAL.X, TRIAL.y) == pytest.approx(gradient)
    model.train(TRIAL.X, TRIAL.y, 1)
    assert model.weights == pytest.approx(0.4 - 0.1 * np.sign(gradient))


def test_nevqc_shifts_its_ratio():
    def z(first, second):
        c, s = np.cos(first - ANGLES) * np.cos(second), np.sin(first - ANGLES) * np.sin(second)
        return (c**2 - s**2) / (c**2 + s**2)

    w = np.array([0.4, 1.0])
    slopes = np.array([z(*(w + step)) - z(*(w - step)) for step in np.eye(2) * np.pi / 4])
    found = PaperModel("nevqc", w, Simulator()).gradient(TRIAL.X, TRIAL.y)
    assert found == pytest.approx(2 * slopes @ (z(*w) - TRIAL.y))


def test_arms_share_their_first_labels_and_usamp_asks_where_it_is_unsure():
    arms = ("usamp", "qbc", "random", "default")
    rows = {arm: run_arm(TRIAL, "exact", "vqc", arm, 0)["rows"] for arm in arms}
    assert all(each[:2] == rows["qbc"][:2] and len(set(each)) == 10 for each in rows.values())
    first = rows["usamp"][:2]
    assert TRIAL.y[first].tolist() == [1, -1]
    model = PaperModel("vqc", TRIAL.weights, Simulator())
    model.train(TRIAL.X[first], TRIAL.y[first], 10)
    margins = np.abs(np.cos(2 * (model.weights[0] - ANGLES)))
    margins[first] = np.inf
    assert rows["usamp"][2] == margins.argmin()
