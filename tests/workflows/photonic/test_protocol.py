import numpy as np
import pytest

from qurious import Simulator
from qurious.circuits import vqc
from qurious.workflows.photonic._protocol import PaperModel, Trial, run_arm

TRIAL = Trial.draw(pattern=2, seed=3)
ANGLES = np.arctan2(TRIAL.X[:, 1], TRIAL.X[:, 0])


@pytest.mark.parametrize("device", ["twin", "exact"])
@pytest.mark.parametrize(("model", "each"), [("vqc", 2), ("nevqc", 5)])
def test_the_ledger_gives_the_papers_counts(device, model, each):
    def counted(arm):
        return np.array(run_arm(TRIAL, device, model, arm, 0.2)["points"])[:, :2].tolist()

    def training(first, n):
        return 10 * each * sum(range(first, n + 1))

    assert counted("baseline") == [[20, 20 * each * epochs] for epochs in range(5, 36, 5)]
    assert counted("random") == [[n, training(2, n)] for n in range(2, 11)]
    assert counted("qbc") == [[n, training(3, n)] for n in range(3, 11)]
    scans = {n: sum(20 - k for k in range(2, n)) for n in range(2, 11)}
    assert counted("usamp") == [[n, training(2, n) + scan] for n, scan in scans.items()]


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


def test_tests_cost_no_time_or_travel():
    points = np.array(run_arm(TRIAL, "twin", "vqc", "baseline", 0.2)["points"])
    seconds, travel = points[-1, 2:4] / 35
    assert 4 + 39 * 0.03 < seconds < 4 + 42 * 0.03 + travel / 430
    assert 150 < travel < 2 * 90 + 22.5 + 2 * 45
